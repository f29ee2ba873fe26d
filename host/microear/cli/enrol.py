import argparse
import contextlib
from pathlib import Path

from microear.errors import MicroearError
from microear.progress import note


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no word and no option, it lists the board's slots."
    job = parser.add_mutually_exclusive_group()
    job.add_argument("word", nargs="?", metavar="WORD", help="the word to teach")
    job.add_argument("--forget", metavar="WORD", help="free this word's slot")
    job.add_argument(
        "--read", type=Path, metavar="MODEL", help="add the enrolled words to the board's model"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="NEW", help="where --read writes")
    parser.add_argument("--port", metavar="P", help="default: the only board on USB")


def run(args: argparse.Namespace) -> None:
    from microear import enrolment
    from microear.model import Model

    if (args.read is None) != (args.output is None):
        raise MicroearError("--read and -o go together: microear enrol --read MODEL -o NEW")
    if args.word is not None:
        with contextlib.closing(enrolment.enrol(args.word, args.port)) as prompts:
            for prompt in prompts:
                note(prompt)
        print(f"Enrolled {args.word}.")
    elif args.forget is not None:
        enrolment.forget(args.forget, args.port)
        print(f"Forgot {args.forget}.")
    elif args.read is not None:
        Model.check_destination(args.output)
        model = enrolment.read_back(args.read, args.port)
        model.save(args.output)
        print(f"Wrote {args.output}, with: {', '.join(model.words)}")
    else:
        for index, word in enumerate(enrolment.enrolled_words(args.port)):
            print(f"slot {index}: {'(free)' if word is None else word}")
