"""A store of short sounds as band levels, which training material is made of."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import soxr
from numpy.typing import NDArray

from microear.audio import Audio, narrow
from microear.degradations import stretch_of
from microear.engine import frames_of
from microear.training.alignment import PAUSE_SECONDS, word_span
from microear_codegen.design import BankDesign

Levels = NDArray[np.float32]  # (..., frames, bands), in eighths of an octave like the bank's
PER_DECIBEL = 8 / (20 * np.log10(2))
MARGIN = 8  # frames of a take's own background


class Sound(NamedTuple):
    """The utterance runs from frame `onset` to just before `end`; the rest is its background."""

    levels: NDArray
    onset: int
    end: int
    label: int

    @property
    def spoken(self) -> NDArray:
        return self.levels[self.onset : self.end]


@dataclass(frozen=True)
class Sounds:
    """Sounds end to end, each with its loudest band at 0. The other fields index `levels`."""

    levels: NDArray[np.int8]
    first: NDArray[np.intp]
    onset: NDArray[np.intp]
    end: NDArray[np.intp]
    stop: NDArray[np.intp]
    label: NDArray[np.intp]
    usual_peak: float  # the level that was taken off

    @classmethod
    def of(cls, sounds: list[Sound]) -> "Sounds":
        lengths, onsets, ends, labels = np.array([(len(s.levels), *s[1:]) for s in sounds]).T
        stop = np.cumsum(lengths)
        first = stop - lengths
        levels = np.concatenate(
            [sound.levels for sound in sounds], dtype=np.int16, casting="unsafe"
        )
        peaks = np.repeat(np.maximum.reduceat(levels.max(1), first), lengths)
        relative = np.maximum(levels - peaks[:, None], -128).astype(np.int8)
        return cls(
            relative, first, first + onsets, first + ends, stop, labels, float(np.median(peaks))
        )


def loud_frames(bank: BankDesign, audio: Audio) -> NDArray[np.uint8]:
    return frames_of(bank, narrow(audio * (0.9 / max(np.abs(audio).max(), 1e-9))))[0]


def sound_of(
    take: Audio, bank: BankDesign, speed: float, label: int, random: np.random.Generator
) -> Sound:
    """The take's word at about this speed, falling otherwise on the frames each time."""
    size = bank.frame_samples
    take = soxr.resample(take - take.mean(), speed * random.uniform(0.98, 1.02), 1)
    levels = loud_frames(bank, np.pad(take, (int(random.integers(size)), size)))
    pause = round(PAUSE_SECONDS * bank.sample_rate / size)
    start, stop = word_span(levels.max(1), int(random.integers(32, 42)), pause)
    first = max(start - MARGIN, 0)
    return Sound(levels[first : stop + MARGIN], start - first, stop - first, label)


def stretches(
    bank: BankDesign, recordings: list[Audio], count: int, frames: int, random: np.random.Generator
) -> Levels:
    cuts = (stretch_of(recordings, (frames + 1) * bank.frame_samples, random) for _ in range(count))
    return np.array([loud_frames(bank, cut)[1:] for cut in cuts], np.float32)


def spread(knots: int, length: int) -> NDArray[np.float32]:
    """The matrix that draws straight lines through `knots` values, at `length` points."""
    places = np.linspace(0, knots - 1, length)
    return np.maximum(1 - np.abs(places - np.arange(knots)[:, None]), 0).astype(np.float32)


def ripples(random: np.random.Generator, shape: tuple[int, ...], knots: tuple[int, int]) -> Levels:
    """Smooth random surfaces over frames and bands, of about unit size."""
    count, frames, bands = shape
    coarse = random.standard_normal((count * knots[0], knots[1]), np.float32)
    across = (coarse @ spread(knots[1], bands)).reshape(count, knots[0], bands)
    return spread(knots[0], frames).T @ across


def power(levels: Levels) -> Levels:
    return np.exp(levels * np.float32(np.log(2) / 4))


def loudness(levels: Levels) -> Levels:
    """Of each of some stretches, over all its frames and bands."""
    return 4 * np.log2(power(levels).sum(2, keepdims=True).mean(1, keepdims=True))


def together(*sources: Levels) -> Levels:
    """Unrelated sounds add in power."""
    total = power(sources[0])
    for source in sources[1:]:
        total += power(source)
    return np.log(total) * np.float32(4 / np.log(2))


def decaying_peak(levels: Levels, fall: float | NDArray) -> Levels:
    """Follows the last axis up at once, and down by `fall` a frame."""
    ramp = (np.arange(levels.shape[-1]) * fall).astype(np.float32)
    return np.maximum.accumulate(levels + ramp, axis=-1) - ramp


def ringing(levels: Levels, fall: NDArray) -> Levels:
    """A room's echo: each band dies away by `fall` a frame."""
    return decaying_peak(levels.swapaxes(1, 2), fall).swapaxes(1, 2)
