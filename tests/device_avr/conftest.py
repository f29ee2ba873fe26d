import numpy as np
import pytest

from microear import audio
from microear.engine import Engine
from microear.families import avr
from microear.recognition import results
from tests.device_avr.support import NANO, SPOKEN


@pytest.fixture(scope="session")
def speech(demo_takes):
    """Three words a second apart, over faint noise, resting where a MAX9814 does."""
    track = np.random.default_rng(0).normal(0, 0.002, 4 * 8000)
    for index, word in enumerate(SPOKEN):
        take = audio.read(min((demo_takes / "train" / word).glob("*.wav")))
        start = 2400 + 8800 * index
        track[start : start + len(take)] += take * 0.4 / np.abs(take).max()
    return audio.narrow(track - 0.24)


@pytest.fixture(scope="session")
def host_trace(demo_model, speech):
    trace = Engine(demo_model.blueprint).run(speech)
    assert [result.word for result in results(demo_model, trace) if result.word] == SPOKEN
    return trace


@pytest.fixture(scope="session")
def monitor(demo_model):
    return avr.build_monitor(avr.files(demo_model, NANO, {}), NANO)
