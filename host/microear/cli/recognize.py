"""`microear recognize`."""

import argparse

from microear.cli import options
from microear.progress import note


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    options.add_audio(parser)
    parser.add_argument("--on", default="host", metavar="TARGET", help=options.TARGET_HELP)
    options.add_sensitivity(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from microear.recognition import stream_results

    result = None
    for result in stream_results(args.model, args.audio, args.on, args.sensitivity):
        if args.json:
            options.print_json(result.as_json())
        else:
            print(f"{result.file}  {options.describe(result)}", flush=True)
    if result is None:
        note("Nothing was heard.")
