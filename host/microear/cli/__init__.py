"""The `microear` command. Each subcommand is a module with `configure(parser)` and `run(args)`."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from microear.errors import MicroearError
from microear_codegen.language import SpecError

COMMANDS = {
    "studio": "record, inspect, train and deploy on a local web page",
    "record": "record prompted takes in the terminal",
    "synth": "make takes of typed words with a text-to-speech engine",
    "train": "train a model on a folder of takes",
    "recognize": "run the recogniser over audio files",
    "evaluate": "measure accuracy, rejections and false triggers",
    "build": "write the code for a board",
    "check": "prove that targets agree with the host bit for bit",
    "compare": "compare the speed and memory of boards",
    "deploy": "install a model on a board",
    "listen": "show live results from a board or this computer's microphone",
    "enrol": "teach a board a new word, or read its words back into a model",
    "emulate": "run an emulated board behind a port",
    "doctor": "check the tools, the port and the microphone",
    "demo": "train, generate and cross-check on synthesised takes",
    "letters": "offline model: spoken letters",
    "speaker": "offline model: who is it, from voice or EEG",
    "transcribe": "offline model: text from audio, video or EEG",
}


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    """Only the chosen command's module is imported, so that `--help` starts at once."""
    parser = argparse.ArgumentParser(
        prog="microear", description="Teach a cheap board your own spoken words."
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = importlib.import_module(f"microear.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # words are in any language, on any console
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        args = build_parser(arguments[0] if arguments else None).parse_args(arguments)
        return args.run(args) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (MicroearError, SpecError, OSError) as error:
        print(f"microear: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
