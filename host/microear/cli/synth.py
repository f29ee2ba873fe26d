"""`microear synth`."""

import argparse
from pathlib import Path

from microear.cli import options
from microear.errors import MicroearError


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_words(parser)
    parser.add_argument("--takes", type=int, default=34, help="of each word (default: 34)")
    parser.add_argument("--language", default="en", help="as `espeak-ng --voices` names it")
    parser.add_argument(
        "--piper",
        type=Path,
        action="append",
        default=[],
        metavar="VOICE.onnx",
        help="also use this Piper voice; may be repeated",
    )
    parser.add_argument(
        "--unknown",
        action="append",
        default=[],
        metavar="TEXT",
        help="add this to _unknown_/, to be rejected; may be repeated",
    )
    parser.add_argument(
        "--near-misses",
        action="store_true",
        help="add rhymes and parts of phrases to _unknown_/; with no WORD, of the words in DATA",
    )
    parser.add_argument("--seed", type=int, default=0)


def run(args: argparse.Namespace) -> None:
    from microear.recording.prompts import words_in
    from microear.recording.synthesis import near_misses, synthesise

    words, unknown = options.words_of(args), args.unknown
    if args.near_misses:
        unknown = unknown + near_misses([*words, *words_in(args.data)], args.language)
    if not words and not unknown:
        raise MicroearError(f"Name the words to say, as in: microear synth {args.data} on off")
    paths = synthesise(args.data, words, args.takes, args.language, args.piper, unknown, args.seed)
    print(f"Added {len(paths)} synthesised takes to {args.data}.")
    if unknown:
        print(f"To be rejected: {', '.join(unknown)}")
    if words:
        print("They are a start. A few takes of your own voice work much better.")
