import numpy as np
import pytest

from microear import engine
from microear_codegen.compiler import assembler
from microear_codegen.design import design_bank

TONE = (512 + 200 * np.sin(np.arange(800))).astype(np.uint16)


def frames(bands):
    engine.bank_machine.cache_clear()
    return engine.frames_of(design_bank(bands), TONE)[0].tolist()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MICROEAR_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_second_run_compiles_nothing_and_another_design_does(cache, monkeypatch):
    first = frames(5)
    monkeypatch.delattr(assembler, "object_code")
    assert frames(5) == first
    with pytest.raises(NameError):
        frames(6)


def test_a_damaged_or_unwritable_cache_changes_nothing(cache, monkeypatch):
    first = frames(5)
    (entry,) = (cache / "compiled").iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"A", b"B"))
    assert frames(5) == first
    monkeypatch.setenv("MICROEAR_CACHE", str(entry))
    assert frames(5) == first
