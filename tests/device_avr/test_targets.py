"""The simulated Nano and portable C as targets, and what `build` writes for them."""

import dataclasses
import subprocess

import numpy as np
import pytest

from microear import datasets, train
from microear.boards import BOARDS
from microear.building import build
from microear.comparison import words_that_fit
from microear.engine import Engine
from microear.errors import MicroearError
from microear.families import avr
from microear.families.avr import estimate
from microear.targets import open_target
from microear.targets.portable_c import find_compiler
from microear.tools.avr.locate import GCC, locate
from tests.device_avr.support import LIMITS, NANO, SPOKEN, STRICT, UNO, assert_same_traces

CYCLES = {"cycles_per_band_sample": 29.8, "cpu_percent": 37.7, "worst_frame_ms": 8.3}


@pytest.mark.parametrize("name", ["nano", "c"])
def test_no_difference_from_the_host(name, demo_model, speech):
    sweep = np.where(np.sin(np.cumsum(np.linspace(0, np.pi, 4000))) > 0, 1023, 0)
    noise = np.random.default_rng(0).integers(0, 1024, 2001)
    clips = [clip.astype(np.uint16) for clip in (speech[:12_000], sweep, noise, noise[:100])]
    engine = Engine(demo_model.blueprint)
    with open_target(name, demo_model) as target:
        for clip, trace in zip(clips, target.run(clips), strict=True):
            assert_same_traces(trace, engine.run(clip))


@pytest.mark.parametrize(("name", "path"), [("nano", "src/"), ("c", "")])
def test_built_code_runs_as_it_stands(name, path, demo_model, speech, host_trace, tmp_path):
    build(demo_model, name, tmp_path)
    source = tmp_path / f"{path}microear_model.c"
    text = source.read_text("utf-8")
    edited = text.replace("microear_step(", "real_step(") + (
        "uint8_t microear_step(const uint16_t *samples) {"
        "  uint8_t status = real_step(samples); microear_frame[1] = 7; return status; }"
    )
    source.write_text(edited, "utf-8")
    with open_target(name, demo_model, tmp_path) as target:
        (trace,) = target.run([speech[:800]])
    assert trace.frames[:, 1].tolist() == [7] * 5 != host_trace.frames[:5, 1].tolist()


@pytest.mark.parametrize("name", ["nano", "c"])
def test_a_folder_without_the_code_is_named(name, demo_model, tmp_path):
    open_target(name, demo_model).close()  # skips without the compiler
    with pytest.raises(MicroearError, match=f"microear build --board {name}"):
        open_target(name, demo_model, tmp_path)


def test_the_c_example_prints_the_words(demo_model, speech, tmp_path):
    build(demo_model, "c", tmp_path)
    ((speech.astype("<i2") - 512) * 64).tofile(tmp_path / "speech.raw")
    sources = ["example.c", "microear_model.c", "-o", "example.exe"]
    subprocess.run([find_compiler(), "-std=c99", *STRICT, *sources], cwd=tmp_path, check=True)
    output = subprocess.check_output([tmp_path / "example.exe", "speech.raw"], cwd=tmp_path)
    assert output.decode().split() == SPOKEN


@pytest.fixture(scope="module")
def cost(demo_model, speech):
    with open_target("nano", demo_model) as target:
        return target.measure(speech)


def test_ten_words_stay_within_the_limits(cost):
    assert not {n: getattr(cost, n) for n, limit in LIMITS.items() if getattr(cost, n) > limit}
    assert 20 < cost.cycles_per_band_sample <= 36
    assert cost.overruns == 0


def test_cycle_counts_have_not_grown(cost):
    version = subprocess.check_output([locate(GCC), "-dumpversion"], text=True).strip()
    if version != "5.4.0":
        pytest.skip(f"the counts are those of avr-gcc 5.4.0, not {version}")
    assert not {
        n: getattr(cost, n) for n, known in CYCLES.items() if getattr(cost, n) > 1.02 * known
    }


def test_as_many_words_as_compare_promises_do_fit(cost, demo_model, demo_takes, speech):
    count = words_that_fit(demo_model, NANO, cost)
    takes = datasets.load(demo_takes / "train").takes
    many = [dataclasses.replace(takes[n * 7 % 100], word=f"word {n}") for n in range(count)]
    model = train(datasets.Dataset(many), kind="template", review=False)
    with open_target("nano", model) as target:
        larger = target.measure(speech[:12_000])
    assert count > 20
    assert (larger.overruns, larger.ram_bytes < NANO.ram_bytes) == (0, True)


def test_the_reported_size_covers_the_real_one(cost, demo_model):
    flash_bytes, ram_bytes, _ = avr.size(demo_model, NANO)
    assert flash_bytes == cost.flash_bytes
    assert cost.ram_bytes <= ram_bytes <= cost.ram_bytes + 80


def test_the_size_without_a_compiler_is_close(cost, demo_model, monkeypatch):
    assert estimate(demo_model) == pytest.approx((cost.flash_bytes, cost.ram_bytes), rel=0.15)
    monkeypatch.setattr(avr, "installed", lambda tool: None)
    assert "estimated" in avr.size(demo_model, NANO)[2]


@pytest.mark.parametrize(("limit", "memory"), [("ram_bytes", "RAM"), ("flash_bytes", "flash")])
def test_a_model_that_does_not_fit_writes_nothing(limit, memory, demo_model, tmp_path, monkeypatch):
    monkeypatch.setitem(BOARDS, "nano", dataclasses.replace(NANO, **{limit: 512}))
    with pytest.raises(MicroearError, match=f"B of {memory}, and the Arduino Nano has 512"):
        build(demo_model, "nano", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("board", "settings", "message"),
    [
        (UNO, {"pin": "A7"}, "one of A0, A1, A2, A3, A4, A5."),
        (NANO, {"pin": "A0\n#error"}, "cannot be used"),
        (NANO, {"reference": "5V"}, "external, vcc, internal"),
        (NANO, {"buffer": "100"}, "8, 12, 16"),
        (NANO, {"gain": "2"}, "no setting called 'gain'"),
    ],
)
def test_impossible_settings_are_refused(board, settings, message, demo_model):
    with pytest.raises(MicroearError, match=message):
        avr.files(demo_model, board, settings)
