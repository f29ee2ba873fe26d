"""Balch's takes file: a grid of words by takes, each take 13 segments of a few counts."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from microear import files
from microear.datasets import MAX_TAKES
from microear.errors import MicroearError
from microear.tables import read_text
from microear.words import check_word_count, clean_word
from microear_codegen.design import MAX_CLASSIC_BANDS
from microear_codegen.spec.classic import COUNT, SEGMENTS

Utterance = NDArray[np.int64]  # segment by segment: zero crossings, then bands from low to high


@dataclass
class Takes:
    bands: int
    by_word: dict[str, list[Utterance]] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return SEGMENTS * (self.bands + 1)

    def in_order(self) -> list[tuple[str, Utterance]]:
        return [(word, take) for word, takes in self.by_word.items() for take in takes]


class _Lines:
    def __init__(self, path: Path) -> None:
        self.path = path
        numbered = enumerate(read_text(path).split("\n"), 1)
        self.lines = ((number, line.strip()) for number, line in numbered if line.strip())
        self.where = str(path)

    def fault(self, cause: str) -> MicroearError:
        return MicroearError(
            f"{self.where}: {cause}. Is it a takes file of Balch's program, and whole?"
        )

    def text(self, what: str) -> str:
        for number, line in self.lines:
            self.where = f"{self.path}, line {number}"
            return line
        raise self.fault(f"the file ends before {what}")

    def numbers(self, what: str, count: int, low: int, high: int) -> list[int]:
        try:
            values = [int(part) for part in self.text(what).split()]
        except ValueError:
            raise self.fault(f"expected {what}, in whole numbers") from None
        if len(values) != count:
            raise self.fault(f"expected {count} numbers for {what}, not {len(values)}")
        if outside := [value for value in values if not low <= value <= high]:
            raise self.fault(f"{what} must be within {low} to {high}, not {outside[0]}")
        return values


def read_takes(path: str | Path) -> Takes:
    """Cells of the grid that were never recorded are left out, and so are the stored templates."""
    lines = _Lines(Path(path))
    (words,) = lines.numbers("the number of words", 1, 1, MAX_TAKES)
    check_word_count(words, path)
    (each,) = lines.numbers("the number of takes", 1, 1, MAX_TAKES // words)
    lines.numbers("the number of segments", 1, SEGMENTS, SEGMENTS)
    (columns,) = lines.numbers("the number of bands", 1, 3, MAX_CLASSIC_BANDS + 1)
    takes = Takes(columns - 1)
    for _ in range(words):
        word = clean_word(lines.text("a word"), lines.where)
        found = takes.by_word.setdefault(word, [])
        for _ in range(each):
            (recorded,) = lines.numbers(f"the flag of a take of {word!r}", 1, -1, 1)
            counts = lines.numbers(f"a take of {word!r}", takes.size, COUNT.low, COUNT.high)
            if recorded and any(counts):
                found.append(np.array(counts))
        lines.numbers(f"the template of {word!r}", 2 * takes.size, -(2**31), 2**31)
    if next(lines.lines, None):
        raise lines.fault(f"more follows the {words} words that the first line announces")
    return takes


def write_takes(path: str | Path, takes: Takes) -> None:
    """With each word's template, as his program stores it. It replaces only another takes file."""
    from microear.classic.trainer import fit_template

    if Path(path).exists():
        read_takes(path)
    each = max(1, *map(len, takes.by_word.values()))
    lines: list[object] = [len(takes.by_word), each, SEGMENTS, takes.bands + 1]
    blank = np.zeros(takes.size, int)

    def row(values: NDArray[np.int64]) -> str:
        return "".join(f"{value} " for value in values)

    for word, found in takes.by_word.items():
        lines.append(word)
        for number in range(each):
            lines += [1, row(found[number])] if number < len(found) else [0, row(blank)]
        template = fit_template(found, takes.bands) if found else (blank, blank)
        lines.append(row(np.column_stack(template).ravel()))
    files.write_file(path, "".join(f"{line}\r\n" for line in lines).encode())
