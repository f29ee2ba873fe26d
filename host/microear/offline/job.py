"""What every kind of model is given to learn from, and where it may keep its progress."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from microear.offline.features import Features
from microear.offline.settings import Settings
from microear.offline.trials import Format, Trial

State = dict[str, Any]  # JSON and arrays: all that a model has learned
History = dict[str, list[float]]  # of each measure, a value an epoch


@dataclass(frozen=True)
class Checkpoints:
    """Files named after a hash of the data and settings, so only the same run resumes from them."""

    folder: Path
    run: str

    def path(self, name: str) -> Path:
        return self.folder / f"{self.run}-{name}.safetensors"

    def clear(self) -> None:
        for path in self.folder.glob(self.path("*").name):
            path.unlink()
        with contextlib.suppress(OSError):  # another run's checkpoints stay
            self.folder.rmdir()


@dataclass(frozen=True)
class Job:
    settings: Settings
    format: Format
    trials: list[Trial]
    features: list[Features]
    labels: list[str]
    training: list[int]
    validation: list[int]
    checkpoints: Checkpoints | None
