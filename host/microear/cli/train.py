"""`microear train`."""

import argparse
from pathlib import Path

from microear.boards import BOARDS
from microear.errors import MicroearError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "data",
        type=Path,
        nargs="?",
        metavar="DATA",
        help="a folder of takes; optional with --slots",
    )
    add("-o", "--output", type=Path, required=True, metavar="MODEL", help="the file to write")
    add("--kind", choices=("auto", "template", "net", "classic"), default="auto")
    add("--board", default="nano", help=f"what it must fit: {', '.join(BOARDS)} (default: nano)")
    add("--seed", type=int, default=0, metavar="N", help="the same seed gives the same model")
    add("--wake", metavar="WORD", help="one of the words, which must come before the others")
    add("--wake-seconds", type=float, default=5, metavar="S", help="how long it lasts (default: 5)")
    add("--slots", type=int, default=0, metavar="N", help="room for words enrolled on the board")
    add("--bands", type=int, metavar="N", help="filters in the bank (default: 12; classic: 4)")
    add("--sample-rate", type=int, default=8000, metavar="HZ", help="(default: 8000)")
    add("--frame-ms", type=float, default=20, metavar="MS", help="(default: 20)")


def run(args: argparse.Namespace) -> None:
    from microear import training
    from microear.model import Model

    Model.check_destination(args.output)
    names = ("wake", "wake_seconds", "slots", "bands", "sample_rate", "frame_ms")
    if args.data is not None:
        options = {name: getattr(args, name) for name in names}
        model = training.train(args.data, args.kind, args.board, args.seed, **options)
    elif args.slots and args.kind in ("auto", "template") and not args.wake:
        bank = training.bank_for(args.bands, args.sample_rate, args.frame_ms)
        model = training.blank_model(args.slots, args.board, bank)
    else:
        raise MicroearError(
            "Name a folder of takes, or give only --slots for a model with no words."
        )
    model.save(args.output)
    print(f"Wrote {args.output}: a {model.kind} model of {len(model.words)} words.")
    print(*model.info["notes"], sep="\n")
