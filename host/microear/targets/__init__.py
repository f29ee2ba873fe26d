"""Places where a model can run."""

import importlib
from pathlib import Path

from microear.boards import BOARDS
from microear.model import Model
from microear.targets.base import Target

# The module that runs each board without hardware, by instruction set or else by family.
RUNNERS = {
    "avr": "avr",
    "armv6m": "rp2040",
    "armv7emsp": "machine_code",
    "xtensawin": "machine_code",
    "rv32imc": "machine_code",
    "circuitpython": "circuitpython",
    "blinka": "blinka",
    "c": "portable_c",
}


def open_target(name: str, model: Model, code: Path | None = None) -> Target:
    """`name` is `host`, `micropython`, a board or a port.

    `code` is a folder that `build` wrote, to run as it stands instead of newly generated code.
    """
    if name.lower() in BOARDS:
        name = name.lower()
        runner = RUNNERS[BOARDS[name].arch or BOARDS[name].family]
    else:
        runner = {"host": "host", "micropython": "unix_micropython"}.get(name, "port")
    return importlib.import_module(f"microear.targets.{runner}").create(name, model, code)
