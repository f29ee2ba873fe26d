"""The choices that a training run takes. Importing this needs no extra."""

from dataclasses import dataclass
from pathlib import Path

from microear.errors import MicroearError

INPUTS = ("audio", "eeg", "video")
PRESETS = {
    "letters": ("default", "paper", "paper-mlp"),
    "speaker": ("default", "paper"),
    "transcribe": ("default", "paper", "paper-3d"),
}
UNITS = ("auto", "words", "characters")


@dataclass(frozen=True)
class Settings:
    task: str
    preset: str = "default"
    inputs: tuple[str, ...] = ()  # by default, all that the manifest has and the recipe takes
    epochs: int | None = None
    seed: int = 0
    shuffle_labels: bool = False  # the control: such a model must score at chance
    mains: int | None = None  # hertz; by default found in the training EEG
    units: str = "auto"
    cropped: bool = False  # the video is already a face or a mouth
    full_size: bool = False  # the paper's own video layers and batch size

    def __post_init__(self) -> None:
        for name, value, allowed in (
            ("task", self.task, tuple(PRESETS)),
            ("preset", self.preset, PRESETS.get(self.task, ())),
            ("units", self.units, UNITS),
            *(("input", name, self.usable_inputs) for name in self.inputs),
        ):
            if value not in allowed:
                raise MicroearError(f"The {name} cannot be {value!r}. Use {', '.join(allowed)}.")
        if self.epochs is not None and self.epochs < 1:
            raise MicroearError(f"Training needs at least one epoch, not {self.epochs}.")
        if not 0 <= self.seed < 2**32:
            raise MicroearError(f"The seed must be from 0 to {2**32 - 1}, not {self.seed}.")
        if self.mains not in (None, 50, 60):
            raise MicroearError(f"The mains is at 50 or 60 Hz, not {self.mains}.")

    @property
    def follows_paper(self) -> bool:
        return self.preset != "default"

    @property
    def usable_inputs(self) -> tuple[str, ...]:
        if self.task == "letters" and self.follows_paper:
            return ("audio",)
        return ("audio", "eeg") if self.task == "speaker" else INPUTS


@dataclass(frozen=True)
class Noise:
    """Noise to mix into every row's audio: from a file or a folder of them, or else white."""

    snr_db: float
    source: Path | None = None

    def __post_init__(self) -> None:
        if not -60 <= self.snr_db <= 120:
            raise MicroearError(f"The SNR must be from -60 to 120 dB, not {self.snr_db}.")
