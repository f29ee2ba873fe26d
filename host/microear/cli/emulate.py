import argparse
import signal
import time
from pathlib import Path

from microear.progress import note


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--board", required=True, metavar="B", help="nano, uno or pico")
    parser.add_argument(
        "--audio", type=Path, metavar="FILE", help="what its microphone hears, over and over"
    )


def run(args: argparse.Namespace) -> None:
    from microear.deployment import emulate

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop the emulator too
    with emulate(args.board, args.audio) as board:
        print(board.port, flush=True)
        note(
            "Running until Ctrl-C. In another terminal:\n"
            f"  microear deploy MODEL --board {args.board} --port {board.port}\n"
            f"  microear listen --port {board.port}"
        )
        while True:
            time.sleep(1)
