"""`microear check`."""

import argparse
from pathlib import Path

from microear.cli import options
from microear.progress import note


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    options.add_audio(parser)
    options.add_targets(parser)
    parser.add_argument(
        "--code", type=Path, metavar="DIR", help="run this built folder as it stands"
    )
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    from microear.checking import stream_agreements

    status = 0
    for agreement in stream_agreements(args.model, args.audio, args.on, args.code):
        if args.json:
            options.print_json(agreement.as_json())
        else:
            print(agreement, flush=True)
        if agreement.mismatches:
            status = 1
            if args.json:
                note(str(agreement))
    return status
