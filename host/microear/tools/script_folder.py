"""A folder in which an interpreter on this computer can run a script."""

import contextlib
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

SCRIPT = "_script.py"
PRELUDE = "DATA = bytearray({size}); open('_data', 'rb').readinto(DATA)\n"


@contextlib.contextmanager
def script_folder(
    script: str, files: Mapping[str, str | bytes] | None, data: bytes
) -> Iterator[Path]:
    contents = {**(files or {}), "_data": data, SCRIPT: PRELUDE.format(size=len(data)) + script}
    with tempfile.TemporaryDirectory(prefix="microear-") as folder:
        for name, content in contents.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        yield Path(folder)
