import argparse
import contextlib
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from microear.cli.options import add_json, add_sensitivity, describe, print_json
from microear.errors import MicroearError
from microear.progress import note

if TYPE_CHECKING:
    from microear.live import Health

METER_WIDTH = 20


def add_source(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port",
        metavar="P",
        help="a board's port, or `computer` (default: the board on USB, or else the computer)",
    )


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        type=Path,
        nargs="?",
        metavar="MODEL",
        help="optional with a board, which holds one",
    )
    add_source(parser)
    parser.add_argument("--count", type=int, metavar="N", help="stop after N accepted words")
    add_sensitivity(parser)
    add_json(parser)


def gauge(health: "Health") -> str:
    swing = max(health.highest - health.lowest, 0)
    bar = "#" * round(METER_WIDTH * math.log2(1 + swing) / 10)
    cpu = "" if health.cpu_percent is None else f"  CPU {health.cpu_percent:4.1f}%"
    return f"level [{bar:{METER_WIDTH}}] {swing:4}{cpu}  overruns {health.overruns}"


class Screen:
    """A terminal gets a gauge that redraws itself; a log gets it after each utterance."""

    def __init__(self) -> None:
        self.gauge = ""
        self.last_note: str | None = None
        self.live = sys.stderr.isatty()

    def clear(self) -> None:
        if self.live:
            print(" " * len(self.gauge), end="\r", file=sys.stderr, flush=True)

    def show(self, health: "Health") -> None:
        self.clear()
        self.gauge = gauge(health)
        if self.live:
            print(self.gauge, end="\r", file=sys.stderr, flush=True)

    def note_once(self, text: str | None) -> None:
        if text and text != self.last_note:
            self.clear()
            note(text)
            self.last_note = text


def run(args: argparse.Namespace) -> None:
    from microear.live import Frame, Health, Notice, listen

    if args.count is not None and args.count < 1:
        raise MicroearError(f"--count must be 1 or more, not {args.count}.")
    screen, accepted = Screen(), 0
    updates = listen(args.model, args.port, sensitivity=args.sensitivity)
    with contextlib.closing(updates):
        for update in updates:
            if isinstance(update, Health):
                screen.note_once(update.advice)
                screen.show(update)
            elif isinstance(update, Notice):
                screen.note_once(update.text)
            elif not isinstance(update, Frame):
                screen.clear()
                if args.json:
                    print_json(update.as_json())
                else:
                    print(describe(update), flush=True)
                if screen.gauge and not screen.live:
                    note(screen.gauge)
                accepted += update.word is not None
                if accepted == args.count:
                    return
