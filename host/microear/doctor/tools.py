"""Which outside programs are there. Nobody needs all of them, so a missing one is only a note."""

import shutil
from collections.abc import Iterator

from microear.doctor.finding import Finding
from microear.errors import MissingToolError
from microear.targets.portable_c import find_compiler
from microear.tools.avr.locate import AVRDUDE, GCC, REMEDY, installed


def _tool(name: str, path: object, purpose: str, remedy: str) -> Finding:
    if path:
        return Finding(name, "ok", str(path))
    return Finding(name, "note", f"Not found. It is needed {purpose}. {remedy}")


def examine_tools() -> Iterator[Finding]:
    for tool in (GCC, AVRDUDE):
        yield _tool(tool.title, installed(tool), "for a Nano or an Uno", REMEDY)
    for program in ("node", "npm"):
        remedy = "Install Node.js from https://nodejs.org."
        yield _tool(program, shutil.which(program), "for emulated boards", remedy)
    try:
        yield Finding("cc", "ok", find_compiler())
    except MissingToolError as error:
        yield _tool("cc", None, "for `--on c`", str(error))
