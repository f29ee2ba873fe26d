"""Tools are found where the Arduino IDE and PlatformIO put them on each system."""

from pathlib import Path

import pytest

from microear.errors import MissingToolError
from microear.tools.avr import locate


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    for name in ("PATH", "MICROEAR_CACHE", "PROGRAMFILES(X86)"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("LOCALAPPDATA", "PLATFORMIO_CORE_DIR", "ARDUINO_DIRECTORIES_DATA"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return path


@pytest.mark.parametrize(
    "place",
    [
        ".arduino15/packages/arduino/tools/avr-gcc/7.3.0-atmel3.6.1-arduino7/bin/avr-gcc",
        "Library/Arduino15/packages/arduino/tools/avr-gcc/7.3.0/bin/avr-gcc",
        "AppData/Local/Arduino15/packages/arduino/tools/avr-gcc/7.3.0/bin/avr-gcc.exe",
        ".platformio/packages/toolchain-atmelavr/bin/avr-gcc",
        "Arduino/hardware/tools/avr/bin/avr-gcc.exe",
    ],
)
def test_the_compiler_is_found(home, place):
    path = touch(home / place)
    assert locate.locate(locate.GCC) == path


def test_the_newest_version_wins(home):
    tools = home / ".arduino15/packages/arduino/tools/avr-gcc"
    touch(tools / "7.3.0/bin/avr-gcc")
    assert touch(tools / "14.1.0/bin/avr-gcc") == locate.locate(locate.GCC)


@pytest.mark.parametrize(
    ("folder", "program", "configuration"),
    [
        (".arduino15/packages/arduino/tools/avrdude/6.3.0", "bin/avrdude", "etc/avrdude.conf"),
        (".platformio/packages/tool-avrdude", "avrdude.exe", "avrdude.conf"),
        (".platformio/packages/tool-avrdude", "bin/avrdude", "avrdude.conf"),
    ],
)
def test_avrdude_gets_its_own_configuration(home, folder, program, configuration):
    paths = [str(touch(home / folder / name)) for name in (program, configuration)]
    assert locate.avrdude_command() == [paths[0], "-C", paths[1]]


def test_a_missing_tool_comes_with_the_remedy(home):
    with pytest.raises(
        MissingToolError, match=r"avr-gcc is not installed\. Install the Arduino IDE"
    ):
        locate.locate(locate.GCC)
