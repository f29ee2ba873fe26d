"""Gain for digital microphones: the spec's meaning, and the viper and plain code made of it."""

import numpy as np
import pytest

from microear.tools import cpython, unix_micropython
from microear_codegen.narrowing import generate_narrowing
from microear_codegen.spec.digital import Narrower
from tests.device_mpy.support import printed

BLOCK = 32
DRIVE = """
def narrowed(stage, slots, gain, halving, piece):
    stage.configure(gain, halving)
    blocks, at = [], 0
    while at < len(slots):
        count = min(piece, stage.wanted(), len(slots) - at)
        if stage.take_32(slots[at : at + count], count):
            blocks += [stage.samples[n] for n in range(32)]
        at += count
    return blocks
"""


def by_spec(slots, gain, halving, piece=99):
    names = {}
    exec(DRIVE, names)
    return np.array(names["narrowed"](Narrower(BLOCK), slots.tolist(), gain, halving, piece))


def tone(hertz, rate, dbfs, offset=0):
    wave = 10 ** (dbfs / 20) * np.sin(2 * np.pi * hertz * np.arange(1600) / rate)
    return ((wave + offset) * 2**31).astype(np.int32)


def test_quiet_speech_on_a_large_offset_comes_out_centred_and_usable():
    samples = by_spec(tone(500, 8000, -60, offset=-0.06), 6, 0)
    assert abs(samples.mean() - 512) < 2
    assert 62 <= np.ptp(samples) <= 70


def test_too_much_gain_saturates_and_does_not_wrap():
    slots = tone(500, 8000, -3)
    loud = np.abs(slots) > 2**28
    assert (by_spec(slots, 10, 0)[loud] == np.where(slots > 0, 1023, 0)[loud]).all()


def test_halving_keeps_the_band_and_stops_what_would_fold_into_it():
    kept, folded = (np.ptp(by_spec(tone(f, 16_000, -6), 0, 1)[99:]) for f in (1000, 7000))
    assert abs(kept - 512) < 10
    assert folded < 10


@pytest.mark.parametrize("viper", [True, False])
def test_generated_code_agrees_however_the_input_is_split(viper):
    rng = np.random.default_rng(0)
    slots = rng.integers(-(2**31), 2**31, 900) >> rng.integers(0, 14, 900)
    slots[300:400], slots[400:500] = 2**31 - 1, -(2**31)
    cases = [(0, 0, 7), (6, 1, 5), (10, 1, 64)]
    script = f"""{DRIVE}
from array import array
import narrowing
for case in {cases}:
    print(narrowed(narrowing, array("i", DATA), *case))
"""
    files = {"narrowing.py": generate_narrowing(BLOCK, viper)}
    run = unix_micropython.run_script if viper else cpython.run_script
    found = printed(run(script, files, slots.astype("<i4").tobytes()))
    assert found == [by_spec(slots, *case[:2]).tolist() for case in cases]
