"""The studio's folder. It is an ordinary data set, with a test set and settings inside it."""

import hashlib
import json
import os
import threading
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from microear import audio, datasets, files
from microear.audio import DEFAULT_RATE, Audio
from microear.boards import find_board
from microear.datasets import Entry
from microear.errors import MicroearError
from microear.recording.prompts import check_take_count
from microear.recording.store import SPECIAL, add_take, require_inside
from microear.tables import read_text
from microear.words import clean_words
from microear_codegen.design import BankDesign, design_bank
from microear_codegen.language import SpecError

SETTINGS = "studio.json"
MODEL = "words.model"
BUILDS = "_build_"
TRASH = ".trash"
PARTS = {"train": "", "test": datasets.TEST}
BANK_LIMITS = {
    "bands": (4, 16),
    "low_hz": (80, 600),
    "high_hz": (2000, 3900),
    "width": (0.6, 2),
    "frame_ms": (12, 32),
}


def bank_from(choices: dict[str, float]) -> BankDesign:
    for name, value in choices.items():
        low, high = BANK_LIMITS[name]
        if not low <= value <= high:
            raise MicroearError(f"The filters' {name} must be {low} to {high}, not {value}.")
    try:
        return design_bank(**{k: int(v) if k == "bands" else v for k, v in choices.items()})
    except SpecError as error:
        raise MicroearError(f"These filters cannot be built: {error}.") from error


@dataclass(frozen=True)
class Settings:
    words: list[str] = field(default_factory=list)
    takes: int = 5
    speaker: str = ""
    kind: str = "auto"
    board: str = "nano"
    port: str = ""
    pin: str = ""
    bank: dict[str, float] = field(default_factory=dict)  # only what differs from the defaults

    def changed(self, changes: dict[str, Any]) -> "Settings":
        for name, value in changes.items():
            if name not in vars(self) or type(value) is not type(getattr(self, name)):
                raise MicroearError(f"The setting {name!r} cannot be {value!r}.")
        new = replace(self, **changes)
        check_take_count(new.takes)
        if new.bank:
            bank_from(new.bank)
        # pyserial's other URLs can write files.
        if "://" in new.port and not new.port.startswith("socket://"):
            raise MicroearError(f"{new.port} is not a port. Name a device, or socket://HOST:PORT.")
        words = [word for word in clean_words(new.words, "The word list") if word not in SPECIAL]
        return replace(new, words=words, board=find_board(new.board).name)


@dataclass(frozen=True)
class Recording:
    id: str  # changes when the file or its word does
    part: str  # "train" or "test"
    entry: Entry


class Project:
    """`recordings` is replaced, never changed in place, so that readers need no lock."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise MicroearError(f"{folder} is a file. Name a folder for the project.")
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self.lock = threading.RLock()
        self.settings = self._read_settings()
        self.recordings: dict[str, Recording] = {}
        self.can_undo = False
        self.rescan()

    def path(self, name: str) -> Path:
        return require_inside(self.folder, self.folder / name)

    def _read_settings(self) -> Settings:
        path = self.path(SETTINGS)
        try:
            return Settings().changed(json.loads(read_text(path)) if path.exists() else {})
        except (ValueError, TypeError, KeyError, AttributeError, MicroearError) as error:
            raise MicroearError(
                f"{path} cannot be used ({error}). Move it away: no take is lost."
            ) from error

    def change_settings(self, changes: dict[str, Any]) -> None:
        with self.lock:
            settings = self.settings.changed(changes)
            text = json.dumps(asdict(settings), indent=2, ensure_ascii=False)
            files.write_file(self.path(SETTINGS), text + "\n")
            self.settings = settings

    @property
    def words(self) -> list[str]:
        recorded = {r.entry.word for r in self.recordings.values() if r.part == "train"}
        return list(dict.fromkeys([*self.settings.words, *sorted(recorded - {*SPECIAL})]))

    def _recording(self, part: str, entry: Entry) -> Recording:
        status = entry.path.stat()
        name = str(entry.path).removeprefix(str(self.folder))
        identity = os.fsencode(f"{name} {entry.word} {status.st_size} {status.st_mtime_ns}")
        return Recording(hashlib.sha256(identity).hexdigest()[:16], part, entry)

    def rescan(self) -> None:
        with self.lock:
            found = [
                self._recording(part, entry)
                for part, name in PARTS.items()
                if (self.folder / name).is_dir()
                for entry in datasets.scan(self.folder / name)
            ]
            self.recordings = {recording.id: recording for recording in found}
            self.can_undo = self._last_discarded() is not None

    def find(self, identity: str) -> Recording:
        if identity not in self.recordings:
            raise MicroearError("That take is no longer in the folder. Reload the page.")
        return self.recordings[identity]

    def add(self, part: str, word: str, sound: Audio) -> Recording:
        with self.lock:
            speaker = self.settings.speaker
            path = add_take(self.path(PARTS[part]), word, sound, DEFAULT_RATE, speaker)
            recording = self._recording(part, Entry(word, speaker, path))
            self.recordings = {**self.recordings, recording.id: recording}
            return recording

    def discard(self, identities: Iterable[str]) -> None:
        """Move takes to the trash, which the studio never empties."""
        with self.lock:
            batch = self.path(TRASH) / str(time.time_ns())
            remaining = dict(self.recordings)
            try:
                for recording in [self.find(identity) for identity in set(identities)]:
                    path = recording.entry.path
                    require_inside(self.folder, path.parent)
                    os.renames(path, batch / path.relative_to(self.folder))
                    del remaining[recording.id]
                    self.can_undo = True
            finally:
                self.recordings = remaining

    def _last_discarded(self) -> Path | None:
        batches = sorted(self.path(TRASH).glob("[0-9]*"), reverse=True)
        return next((batch for batch in batches if batch.is_dir() and audio.audio_in(batch)), None)

    def undo(self) -> None:
        """Bring back the takes discarded last, even in an earlier sitting. Rescan afterwards."""
        with self.lock:
            batch = self._last_discarded()
            if batch is None:
                raise MicroearError("There is nothing to undo.")
            for path in audio.audio_in(require_inside(self.folder, batch)):
                home = self.folder / path.relative_to(batch)
                while home.exists():
                    home = home.with_stem(f"{home.stem}-restored")
                os.renames(path, require_inside(self.folder, home))
