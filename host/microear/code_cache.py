"""Keeps the host's compiled code between commands, which halves the time that a short one takes."""

import contextlib
import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import microear_codegen
from microear import files
from microear.errors import MicroearError
from microear.tools.cache import cache_folder
from microear_codegen.compiler.native import Image, Machine, processor
from microear_codegen.language import Memory, Stage

KEPT = 64


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def _compiler_digest() -> str:
    """An edit to the spec, the compiler or the engine's stages must never meet stale code."""
    paths = sorted(Path(microear_codegen.__file__).parent.rglob("*.py"))
    paths.append(Path(__file__).with_name("engine.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest() + processor()


def cached_machine(
    key: str,
    stage: Stage,
    entries: Sequence[str],
    record: Sequence[Memory],
    shared: Sequence[Memory] = (),
) -> Machine:
    """`key` must tell apart all the stages of one class. A cache that cannot be used is ignored."""
    folder = cache_folder() / "compiled"
    path = folder / _digest(f"{type(stage).__name__} {key} {_compiler_digest()}")
    with contextlib.suppress(OSError):
        checksum, _, text = path.read_text("ascii", "replace").partition("\n")
        if checksum == _digest(text):
            return Machine(stage, entries, record, shared, Image.loads(text))
    machine = Machine(stage, entries, record, shared)
    with contextlib.suppress(OSError, MicroearError):
        text = machine.image.dumps()
        files.write_file(path, f"{_digest(text)}\n{text}")
        for old in sorted(folder.iterdir(), key=lambda kept: kept.stat().st_mtime)[:-KEPT]:
            old.unlink()
    return machine
