import argparse
from dataclasses import asdict

from microear.cli.listen import add_source
from microear.cli.options import add_json, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    parser.add_argument(
        "--seconds", type=float, default=4, metavar="S", help="how long to listen (default: 4)"
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from microear.doctor import diagnose

    faults = 0
    for finding in diagnose(args.port, args.seconds):
        faults += finding.verdict == "fault"
        if args.json:
            print_json(asdict(finding))
        else:
            print(f"{finding.verdict:5}  {finding.check:10}  {finding.detail}", flush=True)
    return 1 if faults else 0
