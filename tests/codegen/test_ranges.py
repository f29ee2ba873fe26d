"""What the compiler refuses, and what it must be able to prove."""

import textwrap
from pathlib import Path

import numpy as np
import pytest

from microear_codegen.compiler.frontend import compile_stage
from microear_codegen.compiler.native import Machine
from microear_codegen.language import SpecError
from tests.codegen import random_stages, run_stage

STAGE = """
from microear_codegen.language import *
from microear_codegen.spec.primitives import *
class Subject(Stage):
    def __init__(self):
        self.out = Array(Range(0, 1000), 4)
        self.count = variable(U8)
        self.inputs = {"step": [Input(U16, 8)]}
    def bump(self):
        self.count = self.count + 1 & 255
        return self.count
    def step(self, samples: Memory):
        x = samples[0]
"""


def stage_with(body, folder):
    return random_stages.load(STAGE + textwrap.indent(body, " " * 8) + "\n", folder)()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("self.out[0] = x", "stage_0.py:14: out could be 0..65535, outside 0..1000"),
        ("self.count += 1", "stage_0.py:14: count could be 1..256, outside 0..255"),
        ("self.out[x & 7] = 1", "the index into out could be 0..7, outside 0..3"),
        ("self.out[0] = x * x >> 30", "a value could be 0..4294836225, outside"),
        ("self.out[0] = 1 >> x", "a shift count could be 0..65535, outside 0..31"),
        ("if x > 3:\n    y = 1\nself.out[0] = y", "y may have no value here"),
        ("y = 0\nfor n in range(1001):\n    y += x & 1\nself.out[0] = y", "could be 0..1001"),
        ("y = 1\nfor n in range(10):\n    y = y * 2\nself.out[0] = y", "..1024, outside"),
        ("y = 0\nfor a in range(11):\n for b in range(91):\n  y += 1\nself.out[0] = y", "..1001,"),
        ("if self.count < 9:\n    self.bump()\n    self.count += 1", "could be 1..256"),
        ("self.out[0] = self.count + self.bump()", "call it in a statement of its own"),
        ("while x:\n    x -= 1", "`while x:` is outside the spec's subset"),
        ("self.out[0] = x // 100", "x must be known at build time"),
        ("self.out[0] = 0.5", "0.5 is not an integer"),
        ("samples[0] = 1", "samples[0] is not a variable"),
        ("for n in range(3):\n    n += 1", "the loop changes its own counter"),
        ("for n in range(3):\n    return", "`return` is outside the spec's subset"),
        ("self.step(samples)", "step calls itself"),
    ],
)  # fmt: skip
def test_refusals_name_the_line_and_the_cause(body, message, tmp_path):
    with pytest.raises(SpecError) as refusal:
        compile_stage(stage_with(body, tmp_path), ["step"])
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "body",
    [
        "if x <= 1000:\n    self.out[0] = x",
        "if self.count < 255:\n    self.count += 1\nself.out[0] = self.count",
        "y = 0\nfor a in range(10):\n    for b in range(100):\n        y += x & 1\nself.out[0] = y",
        "y = 0\nfor n in range(5000):\n    if y < (x & 511):\n        y += 1\nself.out[0] = y",
        "for n in range(8):\n    if n > 3:\n        break\n    self.out[n] = samples[n] >> 7",
        "if x > 9 and x < 14:\n    self.out[x - 10] = self.bump()",
        "self.out[0] = log2_eighths(x * 200)",
    ],
)
def test_tight_bounds_are_proved(body, tmp_path):
    rows = np.random.default_rng(0).integers(0, 65536, (300, 8)) >> np.arange(300)[:, None] % 16
    expected = run_stage.reference(stage_with(body, tmp_path), rows, tmp_path)
    assert any(expected)
    assert run_stage.host(stage_with(body, tmp_path), rows, tmp_path) == expected


def test_the_reference_checks_every_store_and_bound(tmp_path):
    for body in ("self.out[0] = x", "self.count = x", "bounded(x, 0, 9)"):
        with pytest.raises(SpecError, match="2000 is outside"):
            stage_with(body, tmp_path).step([2000])


def test_the_host_refuses_input_that_would_void_the_proofs(tmp_path):
    machine = Machine(stage_with("self.out[0] = x >> 7", tmp_path), ["step"])
    with pytest.raises(SpecError, match=r"samples must be within 0\.\.65535, not -1"):
        machine.stream("step", np.full((1, 8), -1))


def test_the_example_in_the_manual_compiles(tmp_path, capsys):
    page = (Path(__file__).parents[2] / "docs" / "spec.md").read_text("utf-8")
    random_stages.load(page.split("```python\n")[1].split("```")[0] + "Subject = Peak\n", tmp_path)
    assert "void microear_step(const uint16_t *samples)" in capsys.readouterr().out
