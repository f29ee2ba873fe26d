"""Endless fresh training material: sounds laid on short tapes, in noise, at any level."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from microear.training.sounds import (
    PER_DECIBEL,
    Levels,
    Sounds,
    decaying_peak,
    loudness,
    ringing,
    ripples,
    together,
)
from microear_codegen.spec.events import NO_WORD
from microear_codegen.spec.net import HOP, OTHER_WORD, SPEECH

SLOTS = 8
SILENCE = -128
UNLABELLED = -1
WHOLE_TAKE = 99  # a margin, in frames, that takes in all of a sound's own background
# Frames after a word's end. The net must answer within ANSWER, and may do so within LEEWAY.
ANSWER = (8, 12)
LEEWAY = (4, 17)
# Frames between two sounds: run together, a breath apart, and with a proper pause.
GAPS = np.array([(-1, 6), (12, 17), (20, 36)])
JOINED, BREATH, PAUSE = range(3)
TALK_SHARE = 0.2  # of tapes, which are mostly running speech
WORD_SHARE = 0.75  # of the sounds on the other tapes
NOISY_SHARE = 0.5
SWITCHED_SHARE = 0.25
HALL_SHARE = 0.15  # rooms that ring for longer than those of `voices`, up to 1.6 s
CUT_SHARE, LONGEST_CUT = 0.15, 0.2
CHATTER_DB = 7  # talk in the background is this much fainter than other noise
# Standard deviations: of the logarithms of pace and of contrast, in frames, and in levels.
PACE, CONTRAST = 0.15, 0.12
WOBBLE = 1.2
COLOUR, RIPPLE = 2.0, 2.0


@dataclass(frozen=True)
class Batch:
    frames: Levels  # (tapes, frames, bands)
    # The rest are (tapes, steps).
    answer: NDArray[np.intp]  # an output of the net, `Tapes.nothing`, or UNLABELLED
    word: NDArray[np.intp]  # the word that has just ended, even inside speech, or UNLABELLED
    length: NDArray[np.float32]  # in frames, of whatever has just ended, or 0


@dataclass(frozen=True)
class Layout:
    """What lies where on some tapes. Each field is (tapes, SLOTS)."""

    labels: NDArray[np.intp]
    kinds: NDArray[np.intp]  # of the gap before each sound
    gaps: NDArray[np.float64]
    lengths: NDArray[np.float64]
    pace: NDArray[np.float64]
    # Places in the store of sounds: what is audible, and where its utterance starts.
    first: NDArray[np.float64]
    stop: NDArray[np.float64]
    onset: NDArray[np.float64]

    @property
    def ends(self) -> NDArray[np.float64]:
        return np.cumsum(self.gaps + self.lengths, axis=1)


class Tapes:
    """`sounds` is sorted by label: the words, then OTHER_WORD, then syllables as SPEECH."""

    def __init__(
        self,
        sounds: Sounds,
        noises: Levels,
        hiss: Levels,
        words: int,
        wake: int,
        random: np.random.Generator,
    ) -> None:
        self.sounds = sounds
        self.hiss = hiss
        self.half_scale = np.float32(sounds.usual_peak - 7)  # copies peak near full scale
        self.words = words
        self.shares = np.full(words, 1 / words)  # how often each word is said
        self.wake = wake
        self.random = random
        self.frames = noises.shape[1]
        self.nothing = words + SPEECH + 1
        self.starts = np.searchsorted(sounds.label, np.arange(self.nothing + 1))
        talk = self.speech(self.lay_out(np.ones(len(noises) // 4, bool)))
        noises = np.concatenate([noises, talk])
        self.noises = noises - loudness(noises)
        self.noises[-len(talk) :] -= CHATTER_DB * PER_DECIBEL

    def chance(self, share: float | NDArray, shape: tuple[int, ...]) -> NDArray[np.bool_]:
        return self.random.random(shape) < share

    def script(self, talk: NDArray[np.bool_]) -> tuple[NDArray, NDArray]:
        """The label of the sound in each slot, and the kind of gap before it."""
        shape, talk = (len(talk), SLOTS), talk[:, None]
        labels = np.where(
            self.chance(np.where(talk, 0.4, WORD_SHARE), shape),
            self.random.choice(self.words, shape, p=self.shares),
            self.words + np.where(talk & self.chance(0.6, shape), SPEECH, OTHER_WORD),
        )
        draw = self.random.random(shape)
        gaps = np.where(talk, np.digitize(draw, (0.65, 0.8)), np.digitize(draw, (0.04, 0.08)))
        if self.wake != NO_WORD:
            woken = ~talk & self.chance(0.25, talk.shape)
            labels[:, :1] = np.where(woken, self.wake, labels[:, :1])
            gaps[:, 1:2] = np.where(woken, draw[:, 1:2] > 0.7, gaps[:, 1:2])
        gaps[:, 0] = PAUSE
        return labels, gaps

    def answers(self, labels: NDArray, gaps: NDArray) -> NDArray:
        """A word counts between pauses. The wake word needs none after it, and stands for one."""
        is_wake = (labels == self.wake) & (gaps == PAUSE)
        ended = np.roll(gaps, -1, axis=1) != JOINED
        follows = np.roll(is_wake, 1, axis=1)
        follows |= (gaps == BREATH) & np.roll((labels < self.words) & (gaps == PAUSE), 1, axis=1)
        alone = np.where((gaps == PAUSE) | follows, labels, self.words + SPEECH)
        return np.where(ended | is_wake, alone, self.nothing)

    def lay_out(self, talk: NDArray[np.bool_]) -> Layout:
        random, sounds, shape = self.random, self.sounds, (len(talk), SLOTS)
        labels, kinds = self.script(talk)
        chosen = random.integers(self.starts[labels], self.starts[labels + 1])
        onset, end = sounds.onset[chosen], sounds.end[chosen]
        # Takes are often cut too tightly, and a soft first or last sound is lost in noise.
        cut = [
            self.chance(CUT_SHARE, shape) * random.uniform(0, LONGEST_CUT, shape) * (end - onset)
            for _ in range(2)
        ]
        onset, end = onset + cut[0], end - cut[1]
        margin = random.integers(0, 4, shape) + WHOLE_TAKE * self.chance(0.6, shape)
        first = np.maximum(sounds.first[chosen], onset - margin * (cut[0] == 0))
        stop = np.minimum(sounds.stop[chosen], end + margin * (cut[1] == 0))

        pace = np.exp(random.normal(0.15 * talk[:, None], PACE, shape))
        gaps = random.uniform(*GAPS[kinds].transpose(2, 0, 1))
        # A third of the tapes start with their first sound, as a trimmed file does.
        gaps[:, 0] = np.maximum(random.uniform(-12, 24, len(talk)), random.uniform(0, 2, len(talk)))
        return Layout(labels, kinds, gaps, (end - onset) / pace, pace, first, stop, onset)

    def speech(self, layout: Layout) -> Levels:
        """Clean tapes, with each sound's timing, contrast and colour varied a little."""
        random, shape, frames = self.random, layout.labels.shape, self.frames
        time, begins = np.arange(frames, dtype=np.float32), layout.ends - layout.lengths
        slot = (time >= (begins - layout.gaps / 2)[:, 1:, None]).sum(1)
        slot += SLOTS * np.arange(len(slot))[:, None]
        wobble = WOBBLE * ripples(random, (len(slot), frames, 1), (frames // 8, 1))[..., 0]
        elapsed = time + wobble - begins.take(slot)
        place = layout.onset.take(slot) + elapsed * layout.pace.take(slot) + 0.5
        levels = np.float32(1) * self.sounds.levels.take(place.astype(np.intp), 0, mode="clip")
        levels *= np.exp(random.normal(0, CONTRAST, shape)).astype(np.float32).take(slot)[..., None]
        colours = COLOUR * ripples(random, (begins.size, 1, levels.shape[2]), (1, 6))[:, 0]
        colours += random.normal(0, 3, (begins.size, 1))
        levels += colours.take(slot, axis=0)
        levels += RIPPLE * ripples(random, levels.shape, (frames // 6, 6))
        levels[(place < layout.first.take(slot)) | (place >= layout.stop.take(slot))] = SILENCE
        return levels

    def heard(self, speech: Levels, empty: NDArray[np.bool_]) -> Levels:
        """Speech with its peaks near 0, as the filter bank would give it in some place."""
        random, each = self.random, (len(speech), 1, 1)

        def uniform(low: float, high: float) -> Levels:
            return random.uniform(low, high, each).astype(np.float32)

        def either(share: float, first: tuple[int, int], second: tuple[int, int]) -> Levels:
            return np.where(self.chance(share, each), uniform(*first), uniform(*second))

        decibels = either(NOISY_SHARE, (5, 25), (25, 70))
        decibels[empty] = uniform(-5, 20)[empty]
        speech[empty] = SILENCE
        hall = np.flatnonzero(self.chance(HALL_SHARE, each))
        echo = ringing(speech[hall], uniform(1, 4)[hall])
        echo += RIPPLE * ripples(random, echo.shape, (self.frames // 3, 8)) - uniform(12, 32)[hall]
        speech[hall] = together(speech[hall], echo)
        noise = self.noises[random.integers(len(self.noises), size=len(speech))]
        # A fan is switched off, or a file ends: that is not the end of a word.
        time = np.arange(self.frames)[:, None]
        after = time > uniform(0.3, 1) * self.frames
        off = self.chance(SWITCHED_SHARE, each) & (after ^ self.chance(0.25, each))
        noise -= off * uniform(20, 80)
        levels = together(speech, noise - np.float32(PER_DECIBEL) * decibels)
        levels += self.half_scale + either(0.5, (-8, 8), (-32, 10))
        squeezed = np.flatnonzero(self.chance(0.15, each))  # by 20 dB of automatic gain control
        envelope = decaying_peak(levels[squeezed].max(2), uniform(0.3, 3)[squeezed, 0])
        levels[squeezed] += np.clip(self.half_scale - envelope, 0, 27)[..., None]
        hiss = self.hiss[random.integers(len(self.hiss), size=len(speech))]
        hiss += either(0.3, (-14, 12), (-24, -14))
        return np.rint(together(levels, hiss))

    def batch(self, tapes: int) -> Batch:
        layout = self.lay_out(self.chance(TALK_SHARE, (tapes,)))
        speech, labels = self.speech(layout), layout.labels
        answers = self.answers(labels, layout.kinds)
        whole = (labels < self.words) & (np.roll(layout.kinds, -1, axis=1) != JOINED)
        facts = answers, np.where(whole, labels, UNLABELLED), layout.lengths
        empty = self.chance(0.04, (tapes,))
        since = np.arange(HOP, self.frames + 1, HOP) - layout.ends[..., None]
        spoken = ~empty[:, None, None] & (answers != self.nothing)[..., None]
        due = spoken & (since >= ANSWER[0]) & (since < ANSWER[1])
        free = (spoken & (since >= LEEWAY[0]) & (since < LEEWAY[1])).any(1)
        slot, is_due = due.argmax(1), due.any(1)
        answer, word, length = (np.take_along_axis(fact, slot, 1) for fact in facts)
        return Batch(
            self.heard(speech, empty),
            np.where(is_due, answer, np.where(free, UNLABELLED, self.nothing)),
            np.where(is_due, word, UNLABELLED),
            (is_due * length).astype(np.float32),
        )
