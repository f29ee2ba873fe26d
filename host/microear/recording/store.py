"""Adding takes to a data set, so that none is ever overwritten or half written."""

import hashlib
import re
import unicodedata
import zlib
from datetime import datetime
from pathlib import Path

from microear import audio, datasets, files, tables
from microear.audio import Audio
from microear.errors import MicroearError

SPECIAL = (datasets.UNKNOWN, datasets.NOISE)
# Names that Windows, macOS or Linux would refuse, change or hide, and those kept for microear.
UNSAFE = re.compile(r'[<>:"/\\|?*]|^[._]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I)


def require_inside(folder: Path, path: Path) -> Path:
    if not path.resolve().is_relative_to(folder.resolve()):
        raise MicroearError(f"{path} is a link that leads out of {folder}. Replace it with a copy.")
    return path


def folder_name(folder: Path, word: str) -> str:
    """The word itself where a folder can be called that on every system."""
    existing = {unicodedata.normalize("NFC", path.name): path for path in folder.glob("*")}
    if word in existing and existing[word].is_dir() and word[0] not in "._":
        return existing[word].name
    taken = {name.casefold() for name in existing} | {datasets.INDEX}
    if word in SPECIAL or not (UNSAFE.search(word) or word.casefold() in taken):
        return word
    plain = "".join(letter for letter in word if letter.isalnum()) or "word"
    return f"{plain}-{zlib.crc32(word.encode()):08x}"


def speaker_name(speaker: str) -> str:
    return re.sub(r"[\W_]+", "-", speaker).strip("-") or "me"


def add_take(
    folder: Path, word: str, sound: Audio, rate: int, speaker: str = "", name: str | None = None
) -> Path:
    """When this returns, the take is on disk. By default its name sorts by time."""
    subfolder, content = folder_name(folder, word), audio.wav_bytes(sound, rate)
    name = name or datetime.now().strftime("%Y%m%d-%H%M%S-%f")[:-3]
    # With the audio's hash in its name, no take collides with another, and none is added twice.
    stem = f"{speaker_name(speaker)}_{name}-{hashlib.sha256(content).hexdigest()[:8]}"
    path = require_inside(folder, folder / subfolder / f"{stem}.wav")
    if path.exists():
        return path
    if unicodedata.normalize("NFC", subfolder) != word:
        # The row goes first: a row without its take is harmless, but the reverse is a wrong word.
        index = (folder.is_dir() and datasets.find_index(folder)) or folder / datasets.INDEX
        row = {"path": f"{subfolder}/{path.name}", "word": word}
        files.write_file(require_inside(folder, index), tables.with_row(index, row))
    files.write_file(path, content)
    return path
