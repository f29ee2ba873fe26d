"""CircuitPython's code on MicroPython's bytecode, with stand-ins for its two audio modules."""

import pytest

from microear.boards import BOARDS
from microear.deployment import deploy
from microear.errors import MicroearError
from microear.families import circuitpython
from microear.families.python_package import device_source
from microear.tools import unix_micropython
from tests.device_avr.support import SPOKEN
from tests.device_mpy.support import printed

BOARD = BOARDS["circuitpython"]
LISTEN = """
from microear import Ear
ear = Ear()
play(DATA)
try:
    for word in ear:
        print(repr(word))
except EOFError:
    pass
"""


def listen(model, speech, microphone, real_rate):
    files = circuitpython.library(model, BOARD, {"microphone": microphone, "record_ms": "700"})
    script = (
        f"{device_source('harness/stand_in_audio.py')}install(lambda asked: {real_rate}){LISTEN}"
    )
    return printed(unix_micropython.run_script(script, files, speech.tobytes()))


@pytest.mark.parametrize(
    ("microphone", "real_rate"), [("adc", "asked"), ("pdm", "asked"), ("pdm", "asked // 2")]
)
def test_words_trigger_a_recording_and_are_recognised(demo_model, speech, microphone, real_rate):
    assert listen(demo_model, speech, microphone, real_rate) == SPOKEN


def test_a_wrong_rate_is_reported_with_both_figures(demo_model, speech):
    with pytest.raises(MicroearError, match=r"gives 2\d{4} samples a second, not 16000"):
        listen(demo_model, speech, "pdm", "22_000")


@pytest.fixture
def drive(tmp_path):
    (tmp_path / "boot_out.txt").write_text("Adafruit CircuitPython 10.1.0 on 2026-02-01; Pico\n")
    return tmp_path


def test_a_new_board_is_set_listening(demo_model, drive):
    (drive / "code.py").write_text('print("Hello World!")\n')
    deploy(demo_model, "circuitpython", str(drive), {"pin": "gp27"})
    assert (drive / "code.py").read_text() == device_source("main.py")
    assert "board.GP27" in (drive / "lib/microear/wiring.py").read_text()


@pytest.mark.parametrize("name", ["code.py", "main.py"])
def test_a_users_program_is_neither_replaced_nor_hidden(demo_model, drive, name, capsys):
    (drive / name).write_text("mine = 1\n")
    for _ in range(2):
        deploy(demo_model, "circuitpython", str(drive))
    assert [path.name for path in drive.glob("*.py")] == [name]
    assert (drive / name).read_text() == "mine = 1\n"
    assert "was kept" in capsys.readouterr().err


def test_old_firmware_and_other_folders_are_refused(demo_model, drive):
    (drive / "boot_out.txt").write_text("Adafruit CircuitPython 8.2.10 on 2024-02-14")
    with pytest.raises(MicroearError, match=r"runs CircuitPython 8\.2.*9\.1 or later"):
        deploy(demo_model, "circuitpython", str(drive))
    with pytest.raises(MicroearError, match="is not a CIRCUITPY drive"):
        deploy(demo_model, "circuitpython", str(drive / "other"))
    assert [path.name for path in drive.iterdir()] == ["boot_out.txt"]


def test_a_pin_name_cannot_carry_code(demo_model):
    with pytest.raises(MicroearError, match="a name from the module"):
        circuitpython.files(demo_model, BOARD, {"pin": "A0); print(1"})
