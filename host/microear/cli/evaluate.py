"""`microear evaluate`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from microear.cli import options
from microear.progress import note

if TYPE_CHECKING:
    from microear.evaluation import Evaluation
    from microear.evaluation.scoring import Tally

CONFUSIONS_SHOWN = 8


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("data", type=Path, metavar="DATA", help="takes that were not trained on")
    parser.add_argument(
        "--negatives",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="recordings with no command in them, to count false triggers; may be repeated",
    )
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="write a page with plots")
    parser.add_argument("--on", default="host", metavar="TARGET", help=options.TARGET_HELP)
    parser.add_argument(
        "--quick", action="store_true", help="leave out noise, levels and the other microphone"
    )
    options.add_sensitivity(parser)
    options.add_json(parser)


def _print_tallies(heading: str, tallies: dict[str, "Tally"]) -> None:
    print()
    rows = [[name, *tally.shares()] for name, tally in tallies.items()]
    options.print_table([[heading, "closest", "right", "wrong"], *rows])


def _print(found: "Evaluation") -> None:
    for name, value in found.summary().items():
        print(f"{name:<24}{value}")
    confusions = [f"{said} as {heard} ({n})" for said, heard, n in found.confusions]
    rejections = [f"{reason} ({n})" for reason, n in found.rejections.items()]
    print(f"{'most confused':<24}{', '.join(confusions[:CONFUSIONS_SHOWN]) or 'none'}")
    print(f"{'rejections':<24}{', '.join(rejections) or 'none'}")
    _print_tallies("word", found.by_word)
    if found.conditions:
        _print_tallies("condition", found.conditions)


def run(args: argparse.Namespace) -> None:
    from microear.evaluation import evaluate

    if args.report:
        from microear.evaluation import report

        report.check_destination(args.report)
    found = evaluate(
        args.model,
        args.data,
        args.negatives,
        on=args.on,
        sensitivity=args.sensitivity,
        conditions=not args.quick,
        curve=bool(args.report),
    )
    if args.json:
        options.print_json(found.as_json())
    else:
        _print(found)
    if args.report:
        report.write_report(found, args.report)
        note(f"Wrote {args.report}")
