"""An evaluation as one HTML page that needs no other file and no network."""

import base64

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from microear import charts, files
from microear.audio import AnyPath
from microear.evaluation.outcome import Evaluation

SIGNATURE = b'<meta name="generator" content="microear">'


def check_destination(path: AnyPath) -> None:
    files.check_replaceable(path, SIGNATURE, "report")


def _embedded(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(charts.render(figure, "svg")).decode()


def write_report(evaluation: Evaluation, path: AnyPath) -> None:
    environment = Environment(
        loader=PackageLoader("microear.evaluation", "."), autoescape=True, undefined=StrictUndefined
    )
    page = environment.get_template("report.html").render(
        found=evaluation,
        conditions=evaluation.conditions and _embedded(charts.conditions(evaluation)),
        trade_off=evaluation.curve and _embedded(charts.trade_off(evaluation)),
    )
    files.write_output(path, page.encode(errors="replace"), SIGNATURE, "report")
