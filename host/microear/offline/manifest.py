"""Manifests: a row for each trial, naming its files, its stretch of them, its label and group."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from microear import datasets, tables
from microear.audio import AnyPath
from microear.errors import MicroearError
from microear.offline.settings import INPUTS

T = TypeVar("T")
R = TypeVar("R")

TIMES = tuple(
    prefix + edge for prefix in ("", *(f"{name}_" for name in INPUTS)) for edge in ("start", "end")
)
COLUMNS = (*INPUTS, *TIMES, "label", "group")
MAX_ROWS = 100_000
THOUSANDS = re.compile(r"[1-9]\d{0,2}[,.]\d{3}")  # or three decimals
GROUPED = re.compile(r"\d{1,3}([,. ])\d{3}(?:(?!\1)[,.]\d+|(?<= \d{3}))")


@dataclass(frozen=True)
class Source:
    path: Path
    start: float = 0.0
    end: float | None = None


@dataclass(frozen=True)
class Row:
    where: str  # for messages
    sources: dict[str, Source] = field(default_factory=dict)
    label: str = ""
    group: str = ""


@dataclass(frozen=True)
class Manifest:
    path: Path
    rows: list[Row]

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(name for name in INPUTS if any(name in row.sources for row in self.rows))

    def require(self, inputs: Sequence[str], labelled: bool) -> None:
        """Name every row that lacks a cell or a file."""
        for name in inputs:
            if name not in self.inputs:
                raise MicroearError(f"{self.path} names no {name}. Add a column called {name!r}.")
        if labelled and not any(row.label for row in self.rows):
            raise MicroearError(f"{self.path} has no labels. Add a column called 'label'.")

        def check(row: Row) -> None:
            if labelled and not row.label:
                raise MicroearError("the label is empty. Fill it in or remove the row.")
            for name in inputs:
                if name not in row.sources:
                    raise MicroearError(f"the {name} cell is empty. Fill it in or remove the row.")
                if not row.sources[name].path.is_file():
                    raise MicroearError(
                        f"the {name} file {row.sources[name].path} does not exist. "
                        "Paths are absolute, or start from the manifest's folder."
                    )

        for_each(((row.where, row) for row in self.rows), check)


def for_each(items: Iterable[tuple[str, T]], work: Callable[[T], R]) -> list[R]:
    """Carry on past a faulty row, so that one message names several."""
    results, faults = [], []
    for where, item in items:
        try:
            results.append(work(item))
        except MicroearError as error:
            faults.append(f"{where}: {error}")
            if len(faults) == datasets.FAULTS_SHOWN:
                faults.append("Later rows were not checked.")
                break
    if faults:
        raise MicroearError("\n".join(faults))
    return results


def _text(cell: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", cell).split())
    if any(unicodedata.category(letter) == "Cc" for letter in text):
        raise MicroearError(f"{text!r} holds a control character. Type the cell again.")
    return text


def _seconds(name: str, cell: str, decimal_commas: bool) -> float:
    number = unicodedata.normalize("NFKC", cell)
    if THOUSANDS.fullmatch(number) and ("," in number) != decimal_commas:
        raise MicroearError(
            f"{name} {cell!r} could mean two things. Write every time with a decimal point "
            "and no thousands separator."
        )
    if grouped := GROUPED.fullmatch(number):
        number = number.replace(grouped[1], "")
    try:
        seconds = float(number.replace(",", "."))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < 1e7:
        raise MicroearError(f"{name} is {cell!r}. Give it as a number of seconds, such as 1.5.")
    return seconds


def _source(folder: Path, name: str, cell: str, times: dict[str, float]) -> Source:
    start = times.get(f"{name}_start", times.get("start", 0.0))
    end = times.get(f"{name}_end", times.get("end"))
    if end is not None and end <= start:
        raise MicroearError(f"end ({end:g}) is not after start ({start:g}). It is not a duration.")
    return Source(folder / cell.replace("\\", "/"), start, end)


def _read_word_folders(folder: Path) -> list[Row]:
    return [
        Row(str(entry.path), {"audio": Source(entry.path)}, entry.word, entry.speaker)
        for entry in datasets.scan(folder)
        if entry.word not in (datasets.UNKNOWN, datasets.NOISE)
    ]


def _read_table(path: Path) -> list[Row]:
    table = tables.read_table(path, COLUMNS)
    if len(table) > MAX_ROWS:
        raise MicroearError(f"{path} has {len(table)} rows; the limit is {MAX_ROWS}. Split it.")
    written = (row.cells.get(name, "") for row in table for name in TIMES)
    decimal_commas = any(re.search(r",\d+$", c) and not THOUSANDS.fullmatch(c) for c in written)

    def parse(item: tuple[str, dict[str, str]]) -> Row:
        where, cells = item
        times = {
            name: _seconds(name, cells[name], decimal_commas) for name in TIMES if name in cells
        }
        sources = {
            name: _source(path.parent, name, cells[name], times) for name in INPUTS if name in cells
        }
        return Row(where, sources, _text(cells.get("label", "")), _text(cells.get("group", "")))

    placed = [(f"{path}, row {row.line}", row.cells) for row in table]
    return for_each(((item[0], item) for item in placed), parse)


def read_manifest(source: AnyPath | Manifest, word_folders: bool = False) -> Manifest:
    """Rows are numbered as a spreadsheet shows them, so the first under the header is row 2."""
    if isinstance(source, Manifest):
        return source
    path = Path(source)
    if path.is_dir() and not word_folders:
        raise MicroearError(f"{path} is a folder. Name a manifest: a TSV or CSV file.")
    manifest = Manifest(path, _read_word_folders(path) if path.is_dir() else _read_table(path))
    if not manifest.inputs:
        raise MicroearError(
            f"{path} names no recordings. A manifest needs a row for each trial, "
            f"and a column called {' or '.join(INPUTS)}."
        )
    return manifest
