import pytest

from microear.engine import Engine
from microear.families import avr
from microear.recognition import results
from microear.tools.avr.compiler import compile_core
from tests.device_avr.support import NANO, SPOKEN, spoken


@pytest.fixture(scope="session")
def speech(demo_takes):
    return spoken(demo_takes, SPOKEN, 4)


@pytest.fixture(scope="session")
def host_trace(demo_model, speech):
    trace = Engine(demo_model.blueprint).run(speech)
    assert [result.word for result in results(demo_model, trace) if result.word] == SPOKEN
    return trace


@pytest.fixture(scope="session")
def monitor(demo_model):
    return avr.build_monitor(demo_model, NANO, avr.files(demo_model, NANO, {}))


@pytest.fixture(scope="session")
def arduino_core(tmp_path_factory):
    return compile_core(tmp_path_factory.mktemp("core"))
