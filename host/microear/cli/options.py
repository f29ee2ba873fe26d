"""Arguments and output that several commands share."""

import argparse
import json
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from microear.recognition import Result

TARGET_HELP = "host, micropython, a board's name (emulated) or a serial port"


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", type=Path, metavar="MODEL", help="a file that `train` wrote, or digits or commands"
    )


def add_audio(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", type=Path, nargs="+", metavar="AUDIO", help="files or folders")


def add_targets(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--on",
        action="append",
        metavar="TARGET",
        help=f"{TARGET_HELP}; may be repeated (default: the main boards that can run here)",
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def add_sensitivity(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sensitivity", type=int, metavar="N", help="0 accepts least, 100 most (default: 50)"
    )


def add_words(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder to add takes to")
    words = parser.add_argument(
        "words", nargs="+", default=[], metavar="WORD", help="quote phrases"
    )
    words.required = False  # with nargs="*", argparse would refuse words that follow an option
    parser.add_argument(
        "--words", dest="word_list", type=Path, metavar="FILE", help="a list, one on each line"
    )


def words_of(args: argparse.Namespace) -> list[str]:
    from microear.words import clean_words, read_words

    listed = read_words(args.word_list) if args.word_list else []
    return clean_words([*args.words, *listed], "The command line")


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, as in pin=A0, not {text!r}")
    return name.strip(), value.strip()


def add_settings(parser: argparse.ArgumentParser) -> None:
    """`dict(args.settings)` is what a board family takes."""
    parser.add_argument(
        "--set",
        dest="settings",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting of the board, such as pin=A0; may be repeated",
    )


def print_json(values: dict[str, Any]) -> None:
    print(json.dumps(values), flush=True)


def describe(result: "Result") -> str:
    closest = f"; closest: {result.best}" if result.best is not None else ""
    verdict = result.word if result.word is not None else f"(rejected: {result.reason}{closest})"
    return f"{result.start:.2f}-{result.end:.2f} s  {verdict}  score {result.score}"


def _width(text: str) -> int:
    """Columns on a terminal: two for a Chinese character, none for an accent."""
    visible = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in visible)


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """The first column is aligned left and the others right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        pads = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        rest = (pad + cell for pad, cell in zip(pads[1:], row[1:], strict=True))
        print("  ".join([row[0] + pads[0], *rest]).rstrip())
