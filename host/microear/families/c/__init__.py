"""Portable C99, for any chip or computer with a C compiler."""

from importlib.resources import files as package_files
from typing import NoReturn

from microear.boards import Board
from microear.errors import MicroearError
from microear.families.footprint import footprint
from microear.model import Model
from microear_codegen import generate

SETTINGS: dict[str, str] = {}


def files(model: Model, board: Board, settings: dict[str, str]) -> dict[str, str | bytes]:
    if settings:
        raise MicroearError(f"Portable C has no settings. Leave out --set {next(iter(settings))}.")
    example = package_files(__name__).joinpath("example.c").read_bytes()
    return {**generate(model.blueprint, "c"), "example.c": example}


def size(model: Model, board: Board) -> tuple[int, int, str]:
    memory = footprint(model.blueprint)
    how = "constant tables and static data only; code and stack depend on your compiler"
    return memory.table_bytes, memory.ram_bytes, how


def deploy(model: Model, board: Board, port: str | None, settings: dict[str, str]) -> NoReturn:
    raise MicroearError(
        "Portable C goes into your own program, so there is nothing to deploy to. "
        "Run: microear build MODEL --board c -o FOLDER"
    )


def emulate(board: Board, samples: object) -> NoReturn:
    raise MicroearError("Portable C is no board to emulate. Choose nano, uno or pico.")
