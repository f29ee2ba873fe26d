"""Tables and word lists as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from microear.errors import MicroearError

MAX_TEXT_BYTES = 64 << 20
MAX_TITLE_LINES = 30
SEPARATORS = "\t,;|"
FORMULA = re.compile(r"'*[=+\-@]")  # a spreadsheet would run a cell that starts like this


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by lower-case column name; empty cells are left out


def read_text(path: Path) -> str:
    """UTF-8, with or without a byte-order mark, with any line ends."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise MicroearError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MB. Split it.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise MicroearError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except OSError as error:
        raise MicroearError(f"{path} cannot be read: {error.strerror}.") from error


def _find_header(path: Path, lines: list[str], columns: Collection[str]) -> tuple[int, str]:
    """The index and separator of the first line that names the most of `columns`."""
    best, most = None, 0
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        for separator in SEPARATORS:
            names = {cell.strip().strip('"').strip().lower() for cell in line.split(separator)}
            if len(known := names.intersection(columns)) > most:
                best, most = (index, separator), len(known)
    if best is None:
        raise MicroearError(
            f"{path} has no header. Save it as UTF-8, with a first row that names its columns "
            f"({', '.join(columns)}) between tabs or commas."
        )
    return best


def _require_columns(path: Path, names: list[str], required: Collection[str]) -> None:
    for name in required:
        if name not in names:
            raise MicroearError(f"{path} has no column called {name!r}. Add it to the header.")


def _plain(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def read_table(path: Path, columns: Collection[str], required: Collection[str] = ()) -> list[Row]:
    """The rows under the header that names some of `columns`, and all of `required`.

    Tabs, commas or semicolons may separate cells. Titles above the header, empty rows, a
    repeated header, and the letter case and order of columns make no difference.
    """
    lines = io.StringIO(read_text(path)).readlines()
    first, separator = _find_header(path, lines, columns)
    reader = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True, strict=True)
    rows = []
    try:
        names = [name.strip().lower() for name in next(reader)]
        for name in columns:
            if names.count(name) > 1:
                raise MicroearError(f"{path} has two columns called {name!r}. Remove one.")
        _require_columns(path, names, required)
        for record in reader:
            cells, line = [_plain(cell) for cell in record], first + reader.line_num
            if any(cells[len(names) :]):
                raise MicroearError(
                    f"{path}, line {line}, has more cells than the header. "
                    f"Put quotes around a cell that contains {separator!r}."
                )
            if any(cells) and [cell.lower() for cell in cells] != names:
                rows.append(Row(line, {n: c for n, c in zip(names, cells, strict=False) if c}))
    except csv.Error as error:
        raise MicroearError(
            f"{path}, line {first + reader.line_num}, cannot be read ({error}). Check its quotes."
        ) from error
    return rows


def with_row(path: Path, cells: Mapping[str, str]) -> str:
    """The table's text with one more row, in its own layout, that no spreadsheet will run."""
    text = read_text(path) if path.exists() else "\t".join(cells) + "\n"
    lines = io.StringIO(text).readlines()
    first, separator = _find_header(path, lines, cells)
    header = next(csv.reader(lines[first:], delimiter=separator, skipinitialspace=True))
    names = [name.strip().lower() for name in header]
    _require_columns(path, names, cells)
    row = io.StringIO()
    values = (cells.get(name, "") for name in names)
    csv.writer(row, delimiter=separator, lineterminator="\n").writerow(
        f"'{value}" if FORMULA.match(value) else value for value in values
    )
    return text.rstrip("\n") + "\n" + row.getvalue()
