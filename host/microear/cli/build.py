"""`microear build`."""

import argparse
from pathlib import Path

from microear.boards import BOARDS
from microear.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("--board", default="nano", help=f"one of {', '.join(BOARDS)}")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    options.add_settings(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from microear.building import build

    built = build(args.model, args.board, args.output, dict(args.settings))
    size = built.size
    if args.json:
        options.print_json(
            {
                "board": size.board.name,
                "files": [str(path) for path in built.files],
                "flash_bytes": size.flash_bytes,
                "ram_bytes": size.ram_bytes,
                "how": size.how,
            }
        )
    else:
        print(f"Wrote {len(built.files)} files to {built.folder}")
        print(f"{size.board.title}: {size} ({size.how})")
