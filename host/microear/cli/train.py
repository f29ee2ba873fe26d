"""`microear train`."""

import argparse
from pathlib import Path

from microear.boards import BOARDS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a folder of takes")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
    parser.add_argument("--kind", choices=("auto", "template", "net", "classic"), default="auto")
    parser.add_argument("--board", default="nano", help=f"one of {', '.join(BOARDS)}")
    parser.add_argument("--seed", type=int, default=0)


def run(args: argparse.Namespace) -> None:
    from microear.training import train

    train(args.data, args.kind, args.board, args.seed).save(args.output)
    print(f"Wrote {args.output}")
