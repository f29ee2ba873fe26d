"""What is saved survives a power cut at any moment of the next save."""

import pytest

from microear.errors import MicroearError
from microear.families.python_package import device_source
from microear.tools import unix_micropython
from microear.tools.pico_emulator import POWER_CUT, EmulatedPico
from tests.device_mpy.support import printed

FILES = {"store.py": device_source("microear/store.py")}


def test_a_file_cut_off_or_damaged_anywhere_gives_the_save_before():
    script = """
from store import Store
print(Store("w").load())
store = Store("w")
for content in b"first", b"second", b"third":
    store.save(content)
whole = open("w.1", "rb").read()
found = set()
for at in range(len(whole)):
    for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]:
        with open("w.1", "wb") as file:
            file.write(damaged)
        store = Store("w")
        found.add(store.load())
print(found)
store.save(b"fourth")
print((Store("w").load(), open("w.0", "rb").read()[8:]))
"""
    output = unix_micropython.run_script(script, FILES)
    assert printed(output) == [b"", {b"second"}, (b"fourth", b"second")]


def test_the_picos_flash_loses_power_during_saves():
    load = "from store import Store\nstore = Store('w')\nkept = store.load()\n"
    with EmulatedPico(FILES) as pico:
        pico.run(f"{load}store.save(b'a' * 9000)\nstore.save(b'b' * 9000)")
        for flash_bytes in (100, 4200, 13_000, 21_000):
            cut = f"import machine\nmachine.mem32[{POWER_CUT}] = {flash_bytes}\n"
            with pytest.raises(MicroearError, match="was reset"):
                pico.run(f"{load}{cut}store.save(b'c' * 9000)")
            assert printed(pico.run(f"{load}print(kept == b'b' * 9000)")) == [True]
