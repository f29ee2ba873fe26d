"""What live listening reports besides results, and the advice that goes with it."""

import time
from collections import deque
from dataclasses import dataclass

from microear.recognition import Result

FULL_SCALE = 1023
RATE_TOLERANCE = 0.03
NO_REFERENCE = (
    "The AREF pin has no voltage. Wire it to 3V3, or leave it unwired and deploy with "
    "--set reference=vcc."
)
CLIPPING = "The input is clipping. Lower the microphone's gain, or speak from further away."
OVERRUNS = "Samples are being lost. Poll more often, or use a smaller model."


@dataclass(frozen=True)
class Health:
    lowest: int  # the extreme samples since the last one, 0 to 1023
    highest: int
    cpu_percent: float | None
    overruns: int
    advice: str | None  # what to change, if anything


@dataclass(frozen=True)
class Frame:
    levels: list[int]
    scores: list[int]


@dataclass(frozen=True)
class Notice:
    text: str


Update = Result | Health | Frame | Notice


def describe_stuck(level: int) -> str:
    if level <= 2:
        check = "that the microphone has power, and that its output is on the right pin"
    elif level >= FULL_SCALE - 2:
        check = "the microphone's ground, and that its output stays below the ADC's reference"
    else:
        check = "that the microphone is connected, powered and not muted"
    return f"The input is stuck at {level} of {FULL_SCALE}. Check {check}."


class Advisor:
    """Judges the input from the last three seconds of meter readings."""

    def __init__(self) -> None:
        self._readings: deque[tuple[int, int, int]] = deque(maxlen=15)

    def health(
        self,
        lowest: int,
        highest: int,
        cpu: float | None,
        overruns: int,
        has_reference: bool = True,
    ) -> Health:
        self._readings.append((lowest, highest, overruns))
        return Health(
            lowest, highest, cpu, overruns, self._advice() if has_reference else NO_REFERENCE
        )

    def _advice(self) -> str | None:
        lows, highs, overruns = zip(*self._readings, strict=True)
        if len(lows) == self._readings.maxlen and min(lows) == max(highs):
            return describe_stuck(lows[0])
        if overruns[-1] > overruns[0]:
            return OVERRUNS
        at_a_rail = (
            low == 0 or high == FULL_SCALE for low, high, _ in self._readings if low < high
        )
        return CLIPPING if sum(at_a_rail) >= 3 else None


class RateMeter:
    """Times a source against this computer's clock: some deliver another rate than they claim."""

    def __init__(self, claimed: float) -> None:
        self.claimed = claimed
        self._first: tuple[float, int] | None = None
        self._reported = False
        self.seconds = 0.0
        self.rate = claimed

    def count(self, samples_so_far: int) -> None:
        now = time.monotonic()
        self._first = start, counted = self._first or (now, samples_so_far)
        self.seconds = now - start
        if self.seconds:
            self.rate = (samples_so_far - counted) % 2**32 / self.seconds

    @property
    def mismatch(self) -> str | None:
        if abs(self.rate / self.claimed - 1) <= RATE_TOLERANCE:
            return None
        return (
            f"The source claims {self.claimed:,.0f} Hz and delivers {self.rate:,.0f} Hz, so words "
            "will not match. Check the board's clock, or the sound card's rate."
        )

    def notices(self, samples_so_far: int) -> list[Notice]:
        """One at most, after ten seconds."""
        self.count(samples_so_far)
        if self._reported or self.seconds < 10:
            return []
        self._reported = True
        return [Notice(self.mismatch)] if self.mismatch else []
