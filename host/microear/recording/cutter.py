"""Cutting single takes out of a live stream, so that recording needs no hands."""

import statistics
from collections.abc import Iterator

import numpy as np

from microear.audio import Audio
from microear.endpoints import STEPS_A_SECOND, loudness

# Lengths are in hundredths of a second.
HOP = 5
PAUSE = 50  # ends a take; the gaps inside a phrase are shorter
MARGIN = 30  # of the room, kept on either side
SHORTEST = 8
LONGEST = 300
REMEMBERED = 800

QUIETEST_WORD = 2e-4
WORD_OVER_NOISE = 5
EDGE_OVER_NOISE = 2.2
EDGE_UNDER_PEAK = 1 / 40
FAINT_UNDER_USUAL = 1 / 8


class Cutter:
    """Gives a take once a pause has followed it, or a sentence on why a sound was not kept."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self.step = rate // STEPS_A_SECOND
        self.waiting = np.zeros(0, np.float32)
        self.sound = np.zeros(0, np.float32)
        self.levels = np.zeros(0)
        self.fresh = 0  # steps before this one were dealt with, and serve only to measure noise
        self.peaks: list[float] = []

    def push(self, block: Audio) -> Iterator[Audio | str]:
        self.waiting = np.concatenate([self.waiting, block])
        while len(self.waiting) >= HOP * self.step:
            hop, self.waiting = np.split(self.waiting, [HOP * self.step])
            self.fresh = max(self.fresh - max(len(self.levels) + HOP - REMEMBERED, 0), 0)
            self.sound = np.concatenate([self.sound, hop])[-REMEMBERED * self.step :]
            self.levels = np.concatenate([self.levels, loudness(hop, self.rate)])[-REMEMBERED:]
            if (outcome := self._finished_sound()) is not None:
                yield outcome

    def skip(self) -> None:
        """Ignore all that was heard so far, as when the prompt changes."""
        self.fresh = len(self.levels)

    def _finished_sound(self) -> Audio | str | None:
        levels = self.levels[self.fresh :]
        # A microphone that is starting up gives exact zeros, which say nothing about the room.
        alive = self.levels[np.argmax(self.levels > 0) :]
        peak, noise = float(levels.max()), float(np.percentile(alive, 12))
        if peak < max(WORD_OVER_NOISE * noise, QUIETEST_WORD):
            return None
        loud = np.flatnonzero(levels > max(EDGE_OVER_NOISE * noise, EDGE_UNDER_PEAK * peak))
        groups = np.split(loud, np.flatnonzero(np.diff(loud) > PAUSE) + 1)
        word = next(group for group in groups if levels.argmax() in group) + self.fresh
        if len(self.levels) - word[-1] <= PAUSE:
            return None
        was_under_way = word[0] == self.fresh
        self.fresh = int(word[-1]) + MARGIN
        if len(word) < SHORTEST:
            return None
        if word[-1] - word[0] > LONGEST:
            return f"That lasted over {LONGEST // STEPS_A_SECOND} seconds. Say it once, then pause."
        if was_under_way:
            return "The start of that was missed. Say it again."
        if self.peaks and peak < FAINT_UNDER_USUAL * statistics.median(self.peaks[-9:]):
            self.peaks.append(peak)  # so that a speaker who stays quieter is soon followed
            return "That was much fainter than the other takes. Say it again."
        self.peaks.append(peak)
        return self.sound[max(word[0] - MARGIN, 0) * self.step : self.fresh * self.step]
