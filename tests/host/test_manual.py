"""The examples in the manual: `sh` and `python` blocks run, and `console` ones parse."""

import re
import shlex
from pathlib import Path

import pytest

import microear
from microear.cli import build_parser

DOCS = Path(__file__).parents[2] / "docs"
PAGES = ("getting-started", "commands", "python-api", "model-format", "recordings", "studio")


def blocks(page):
    text = (DOCS / f"{page}.md").read_text(encoding="utf-8")
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(code):
    lines = (shlex.split(line)[1:] for line in code.splitlines() if line.startswith("microear "))
    return [build_parser(arguments[0]).parse_args(arguments) for arguments in lines]


def test_the_examples_run_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for page in PAGES:
        names = {}
        for language, code in blocks(page):
            if language == "python":
                exec(compile(code, page, "exec"), names)
            for args in commands(code):
                assert language == "console" or not args.run(args), f"{page}: {args}"
    assert (tmp_path / "report.html").exists() and (tmp_path / "lamp-words").is_dir()


@pytest.mark.parametrize("name", microear.__all__)
def test_every_public_name_loads_and_is_documented(name):
    assert getattr(microear, name).__name__ == name
    assert name in (DOCS / "python-api.md").read_text(encoding="utf-8")
