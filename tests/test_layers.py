"""Imports go one way, and the light commands stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from microear.cli import COMMANDS

ROOT = Path(__file__).parents[1]
HOST_ONLY = {"microear_codegen", "microear_avr", "microear_mpy", "scipy", "jinja2"}


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield path, node.module


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("codegen", {"microear", "microear_avr", "microear_mpy", "tests", "benchmarks"}),
        ("device_mpy", HOST_ONLY | {"tests", "benchmarks"}),
        ("host", {"tests", "benchmarks"}),
    ],
)
def test_a_layer_imports_only_what_is_below_it(folder, forbidden):
    found = list(imports(folder))
    assert found
    assert [(path, name) for path, name in found if name.split(".")[0] in forbidden] == []


def test_the_library_does_not_import_its_command_line():
    users = {path for path, name in imports("host") if name.startswith("microear.cli")}
    assert {path.name for path in users if path.parent.name != "cli"} == {"__main__.py"}


def test_help_imports_nothing_heavy():
    script = f"""
import sys
heavy = {{"torch", "scipy", "mne", "av", "cv2", "sklearn", "matplotlib", "llvmlite", "flask"}}
from microear.cli import build_parser
for command in {list(COMMANDS)}:
    build_parser(command).format_help()
print(*sorted(heavy & set(sys.modules)))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stderr, result.stdout.strip()) == ("", "")
