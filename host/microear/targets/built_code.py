"""Reading back a folder that `build` wrote, to run it as it stands."""

from collections.abc import Iterable
from pathlib import Path

from microear.errors import MicroearError


def read_code(folder: Path, names: Iterable[str], board: str) -> dict[str, str]:
    try:
        return {name: (folder / name).read_text("utf-8", "replace") for name in names}
    except OSError as error:
        raise MicroearError(
            f"{error.filename} cannot be read: {error.strerror}. "
            f"Name a folder that `microear build --board {board}` wrote."
        ) from error
