"""Takes, as band levels, said again on another day and in another place."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from microear.training.negatives import converter_hiss
from microear.training.sounds import (
    PER_DECIBEL,
    Levels,
    Sounds,
    decaying_peak,
    loudness,
    power,
    ringing,
    ripples,
    together,
)
from microear_codegen.design import BankDesign

BEFORE, AFTER = 31, 7  # frames of a clip around the longest word that it can hold
# Takes to make a template of, and takes that stray from those; each in quiet or anywhere.
MILD, HARSH, QUIET_QUERY, QUERY = range(4)
LONGEST_CUT = 7  # frames that a take may lose at either end
SILENCE, HALF_SCALE = -100, 112
Flags = NDArray[np.bool_]


class Variety(NamedTuple):
    straying: float  # of a query, in its edges, pace and sounds
    colour: float  # of a voice


MANY_VOICES = Variety(straying=1, colour=1)


class Clips(NamedTuple):
    frames: NDArray
    speech: NDArray  # the level of each frame without its noise
    begin: NDArray  # the frame at which the recogniser is reset
    start: NDArray
    stop: NDArray


class Staging:
    """Values for each clip have the shape (clips, 1, 1). Levels are in eighths of an octave."""

    def __init__(
        self,
        sounds: Sounds,
        noises: Levels,
        talk: Levels,
        bank: BankDesign,
        random: Generator,
        variety: Variety = MANY_VOICES,
    ) -> None:
        """Clips are as long as the stretches of `noises` and `talk`."""
        self.sounds, self.random, self.variety = sounds, random, variety
        self.frames, self.bands = noises.shape[1:]
        self.tilt = np.linspace(-1, 1, self.bands, dtype=np.float32)
        self.centres = bank.centres()
        self.hiss = converter_hiss(bank, self.frames, random)
        steady: Levels = np.concatenate(
            [self.hiss + n * self.tilt for n in (0, 0, 0, -6, -12, -20)]
        )
        self.noises, self.talk, self.steady = (x - loudness(x) for x in (noises, talk, steady))
        self.voices = np.zeros(0, np.intp)  # of the clips that are being made

    def uniform(self, low: float, high: float) -> NDArray:
        return self.random.uniform(low, high, (len(self.voices), 1, 1))

    def normal(self, spread: float | NDArray) -> NDArray:
        return spread * self.random.normal(size=(len(self.voices), 1, 1))

    def chance(self, share: float) -> Flags:
        return self.uniform(0, 1) < share

    def colour(self, ripple: float, tilt: float = 0) -> NDArray:
        curve = ripples(self.random, (len(self.voices), 1, self.bands), (1, 5))
        return ripple * curve + self.normal(tilt) * self.tilt

    def any_of(self, stretches: Levels) -> Levels:
        return stretches[self.random.integers(len(stretches), size=len(self.voices))]

    def by_voice(self, values: NDArray, share: float = 1) -> NDArray:
        """The same value for this share of the takes of one voice."""
        return np.where(self.chance(share), values[self.voices], values)

    def said(self, chosen: NDArray, query: Flags, trimmed: Flags) -> tuple[Levels, Flags, Flags]:
        """The levels, the frames that the take covers, and those of its word."""
        sounds, count, frames = self.sounds, len(chosen), self.frames
        straying, knots = self.variety.straying, frames // 6 + 1
        first, onset, end, stop = (
            marks[chosen, None, None]
            for marks in (sounds.first, sounds.onset, sounds.end, sounds.stop)
        )
        early, late = (
            self.chance(share) * self.uniform(0, 0.25) * (end - onset).clip(0, LONGEST_CUT * 4)
            for share in (0.12 * straying**2, 0.12)
        )
        onset, end = onset + np.floor(early), end - np.floor(late)
        before, after = (np.where(trimmed, np.floor(self.uniform(0, 3)), frames) for _ in range(2))
        first = np.maximum(first, onset - before * (early == 0))
        stop = np.minimum(stop, end + after * (late == 0))

        pace = np.exp(self.normal(np.where(query, 0.16 * straying, 0.04)))
        pace = pace.clip((end - onset) / (frames - BEFORE - AFTER))
        sway = 0.1 * straying * query * ripples(self.random, (count, frames, 1), (knots, 1))
        elapsed = np.cumsum(pace * (1 + sway), axis=1)
        place = end - self.uniform(0, 0.5) + elapsed - elapsed[:, -1 - AFTER, None]
        covered = (place > first - 0.5) & (place < stop) & (chosen >= 0)[:, None, None]
        word = covered & (place > onset - 0.5) & (place <= end)
        place = place.clip(first, stop - 1)
        below, above = (sounds.levels[f(place[..., 0]).astype(int)] for f in (np.floor, np.ceil))
        levels = below + (above - np.float32(1) * below) * (place % 1).astype(np.float32)

        shift = self.normal(np.where(query, 0.1 * straying, 0.07))
        shift = shift * np.linspace(0.5, 1.6, self.bands) * self.bands / 12
        levels += np.gradient(levels, axis=2) * shift.astype(np.float32)
        levels *= np.exp(self.by_voice(self.normal(0.08)))
        levels += query * np.float32(straying) * ripples(self.random, levels.shape, (knots, 5))
        levels += self.variety.colour * self.by_voice(self.colour(4, 4.8))
        levels += self.colour(2) * np.where(query, 1, 0.4)
        return np.where(covered, levels, np.float32(SILENCE)), covered, word

    def add(self, levels: Levels, where: Flags, other: Levels, level: NDArray) -> None:
        some = np.flatnonzero(where)
        levels[some] = together(levels[some], other[some] + level[some].astype(np.float32))

    def microphone(self) -> NDArray:
        """Behind too small a capacitor, or of any other colour."""
        thin = 8 * np.log2(self.centres / np.hypot(self.centres, self.uniform(200, 1800)))
        return np.where(self.chance(0.45), thin, self.colour(3.3, 4))

    def add_echo(self, levels: Levels, cut_off: Levels) -> None:
        echo = ringing(levels, self.uniform(3, 10))
        echoing = self.by_voice(self.chance(0.15), 0.7)
        self.add(levels, echoing, echo + cut_off, self.uniform(-30, -10))

    def add_hiss(self, levels: Levels, cut_off: Levels, level: NDArray, spoken: Flags) -> None:
        """One that all of a voice's takes share."""
        decibels = self.by_voice(self.uniform(12, 35)) + self.uniform(-3, 3)
        hiss, hissing = self.any_of(self.steady)[self.voices], self.by_voice(self.chance(0.3))
        self.add(levels, hissing & spoken, hiss + cut_off, level - PER_DECIBEL * decibels)

    def automatic_gain(self, levels: NDArray) -> NDArray:
        envelope = decaying_peak(levels.max(2), self.uniform(0.4, 4)[..., 0])
        return (HALF_SCALE - envelope[..., None]).clip(0, 27)

    def clips(self, chosen: NDArray, voices: NDArray, roles: NDArray) -> Clips:
        """`chosen` is negative for noise alone. `voices` gives the first clip in each voice."""
        self.voices = voices
        query, empty = (roles >= QUIET_QUERY)[:, None, None], (chosen < 0)[:, None, None]
        harsh = np.isin(roles, (HARSH, QUERY))[:, None, None] & ~(query & self.chance(0.25))
        place, trimmed = self.uniform(0, 1), self.by_voice(self.chance(0.6), 0.8)
        talk, noisy = harsh & ~empty & (place > 0.87), empty | harsh & (place < 0.53)

        levels, covered, word = self.said(chosen, query, trimmed)
        energy = (power(levels).sum(2, keepdims=True) * word).sum(1, keepdims=True)
        level = 4 * np.log2(energy / word.sum(1, keepdims=True).clip(1) + empty)
        cut_off = np.float32(2 * SILENCE) * (trimmed & ~covered)  # a take's room ends with it
        self.add_echo(levels, cut_off)
        self.add(levels, talk, self.any_of(self.talk), level - PER_DECIBEL * self.uniform(11, 22))
        microphone = self.microphone() * (harsh & self.chance(0.47))
        speech = (levels + microphone).max(2, keepdims=True)
        self.add_hiss(levels, cut_off, level, ~empty)

        decibels = np.where(query, self.uniform(5, 24), self.uniform(10, 30)) * ~empty
        decibels = np.where(noisy, decibels, self.uniform(26, 50))
        noisy |= self.chance(0.3) | ~trimmed & self.chance(0.7)
        self.add(levels, noisy, self.any_of(self.noises), level - PER_DECIBEL * decibels)

        gain = np.where(harsh, self.uniform(78, 122), self.uniform(96, 118))
        gain -= np.where(empty, 10, speech.max(1, keepdims=True))
        gain = gain + self.automatic_gain(levels + microphone + gain) * (harsh & self.chance(0.15))
        levels += microphone + gain
        self.add(levels, self.chance(0.3), self.any_of(self.hiss), self.uniform(-14, 10))

        first, start = covered.argmax(1, keepdims=True), word.argmax(1, keepdims=True)
        tight = trimmed & ~noisy & ~talk & self.chance(0.75)
        begin = np.where(tight, first, self.uniform(0, 1) * np.where(empty, 40, first - 20).clip(1))
        frames, speech = (np.rint(x).clip(0, 200).astype(np.uint8) for x in (levels, speech + gain))
        stop = np.where(empty, 0, self.frames - AFTER)
        return Clips(frames, speech[..., 0], begin.ravel().astype(int), start.ravel(), stop.ravel())
