"""`microear demo`."""

import argparse
from pathlib import Path

from microear.cli import options
from microear.cli.compare import print_performances


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, default=Path("demo-output"), metavar="DIR")
    options.add_targets(parser)


def run(args: argparse.Namespace) -> int:
    from microear.demo.tour import QUICK_TARGETS, run_tour
    from microear.errors import MissingToolError

    tour = run_tour(args.output, tuple(args.on or QUICK_TARGETS))
    if args.on and tour.left_out:
        raise MissingToolError("\n".join(tour.left_out.values()))
    closest, right, wrong = tour.evaluation.tally.shares()
    print(f"\nTrained {tour.model_path} on synthesised takes of ten words.")
    print(f"On other synthesised takes: closest {closest}, right {right}, wrong {wrong}.")
    print("Synthesised speech is easier than the real thing: the README has real figures.\n")
    for built in tour.builds:
        print(f"{built.size.board.title}: {built.folder}, {built.size}")
    if tour.performances:
        print()
        print_performances(tour.performances)
    print()
    for name, reason in tour.left_out.items():
        print(f"Left out {name}: {reason}")
    if not args.on:
        print("Left out the emulated Pico, whose firmware takes minutes to build. To run it:")
        print("    microear demo --on pico")
    print("To teach it your own words:\n    microear studio")
    return int(any(performance.agreement.mismatches for performance in tour.performances))
