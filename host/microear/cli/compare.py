"""`microear compare`."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from microear.cli import options

if TYPE_CHECKING:
    from microear.comparison import Performance

COLUMNS = (  # two lines of heading, the JSON key, and its format
    ("", "target", "target", ""),
    ("", "method", "method", ""),
    ("", "MHz", "mhz", "g"),
    ("cycles a", "band-sample", "cycles_per_band_sample", ".1f"),
    ("CPU", "%", "cpu_percent", ".1f"),
    ("latency", "ms", "latency_ms", ".0f"),
    ("RAM", "B", "ram_bytes", ","),
    ("flash", "B", "flash_bytes", ","),
    ("over-", "runs", "overruns", ""),
    ("words", "that fit", "words_fit", ""),
    ("frames that", "differ", "differing", ""),
)


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    options.add_audio(parser)
    options.add_targets(parser)
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw a .png or .svg")
    options.add_json(parser)


def print_performances(performances: Sequence["Performance"]) -> None:
    rows = [[column[line] for column in COLUMNS] for line in (0, 1)]
    for performance in performances:
        values = performance.as_json()
        values["mhz"] = values["clock_hz"] and values["clock_hz"] / 1e6
        values["differing"] = f"{values['mismatches']} of {values['frames']}"
        rows.append(
            ["-" if values[key] is None else format(values[key], form) for *_, key, form in COLUMNS]
        )
    options.print_table(rows)
    print()
    for performance in performances:
        print(f"{performance.target}: {performance.cost.how}")
        if performance.agreement.mismatches:
            print(performance.agreement)
    print("Latency is the median from a word's end. The words that fit are a cautious estimate.")


def run(args: argparse.Namespace) -> int:
    from microear.comparison import compare

    if args.chart:
        from microear import charts

        charts.check_destination(args.chart)
    performances = compare(args.model, args.audio, args.on)
    if args.json:
        for performance in performances:
            options.print_json(performance.as_json())
    else:
        print_performances(performances)
    if args.chart:
        charts.save(charts.boards(performances), args.chart)
    return int(any(performance.agreement.mismatches for performance in performances))
