"""Writing the code for a board."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from microear import files
from microear.audio import AnyPath
from microear.boards import Board, find_board
from microear.model import Model, as_model


@dataclass(frozen=True)
class Size:
    board: Board
    flash_bytes: int | None
    ram_bytes: int | None
    how: str

    def __str__(self) -> str:
        def part(name: str, used: int | None, room: int | None) -> str:
            if used is None:
                return f"{name} unknown"
            return f"{name} {used:,} B" + (f" of {room:,} ({used / room:.0%})" if room else "")

        flash = part("flash", self.flash_bytes, self.board.flash_bytes)
        return f"{flash}, {part('RAM', self.ram_bytes, self.board.ram_bytes)}"


@dataclass(frozen=True)
class Build:
    folder: Path
    files: list[Path]
    size: Size


def family_of(board: Board) -> ModuleType:
    return importlib.import_module(f"microear.families.{board.family}")


def size_on(model: Model, board: Board) -> Size:
    """Raises `MicroearError` when the model does not fit."""
    return Size(board, *family_of(board).size(model, board))


def board_files(
    model: Model, board: Board, settings: Mapping[str, str] | None = None
) -> dict[str, str | bytes]:
    contents = family_of(board).files(model, board, dict(settings or {}))
    if model.kind == "classic":
        from microear.classic.headers import headers

        contents |= headers(model)
    return contents


def build(
    model: Model | AnyPath, board: str, folder: AnyPath, settings: Mapping[str, str] | None = None
) -> Build:
    """Write a board's code into `folder`. Nothing is written for a model that does not fit."""
    model, chosen = as_model(model), find_board(board)
    contents = board_files(model, chosen, settings)
    size = size_on(model, chosen)
    return Build(Path(folder), files.write_folder(folder, contents), size)
