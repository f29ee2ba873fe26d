"""The two headers that Balch's own sketches include."""

import jinja2
import numpy as np

from microear.model import Model
from microear_codegen.design import Biquad
from microear_codegen.names import c_string
from microear_codegen.spec import classic

# His sketch copies a word into a buffer of 30 bytes, and adds 50 to a deviation in an `int`.
LONGEST_WORD = 29
LARGEST_DEVIATION = 32_000


def headers(model: Model) -> dict[str, str]:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("microear.classic"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    parameters = model.blueprint.parameters
    pairs = np.column_stack(
        [parameters["means"], np.minimum(parameters["deviations"], LARGEST_DEVIATION)]
    )
    context = {
        "spec": classic,
        "bands": model.blueprint.bank.of(Biquad),
        "templates": pairs.reshape(len(model.words), classic.SEGMENTS, -1, 2).tolist(),
        "words": [
            c_string(word.encode()[:LONGEST_WORD].decode(errors="ignore")) for word in model.words
        ],
    }
    return {
        name: environment.get_template(f"{name}.j2").render(context)
        for name in ("Coeffs.h", "Templates.h")
    }
