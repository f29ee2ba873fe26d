"""Which models can use each other's enrolled words."""

import json
import zlib
from dataclasses import asdict

from microear.model import Model
from microear_codegen.spec.chains import SLOT_BYTES


def slot_format(model: Model) -> int:
    """Differs between two models when one cannot use the words that the other enrolled."""
    front = [asdict(model.blueprint.bank), model.blueprint.parameters.get("embedding"), SLOT_BYTES]
    return zlib.crc32(json.dumps(front, sort_keys=True).encode())
