"""One take, said by another voice, in another room, through another microphone."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.random import Generator

from microear.audio import DEFAULT_RATE as RATE
from microear.audio import MIDPOINT, Audio
from microear.degradations import automatic_gain, rms, stretch_of
from microear.training import augment
from microear.training.augment import decibels
from microear.training.shipped.corpus import Speaker

NOISY = 0.75  # the share of scenes with any noise at all
TALK_SHARE = 0.3  # of the harsh scenes
HISSING, HISS_DB = 0.25, (16, 36)  # the share of voices whose takes were recorded with a hiss
FADE = np.linspace(0, 1, 60, dtype=np.float32)


def faded(take: Audio) -> Audio:
    """A word that was cut out of a sentence would otherwise start and end with a click."""
    take[: len(FADE)] *= FADE
    take[-len(FADE) :] *= FADE[::-1]
    return take


def new_voice(speaker: Speaker, random: Generator, change: float = 1) -> Speaker:
    """All of a speaker's takes, with one change of speed and tone, and perhaps a hiss."""
    speed, tone = random.uniform(0.84, 1.2) ** change, augment.colour(random, 3, 8) ** change

    hiss = decibels(-random.uniform(*HISS_DB)) * (random.random() < HISSING * change)

    def changed(take: Audio) -> Audio:
        take = soxr.resample(take, RATE, RATE * speed * random.uniform(0.98, 1.02))
        take += random.standard_normal(len(take), np.float32) * (hiss * rms(take))
        return faded(augment.filtered(take, RATE, tone))

    return {word: [changed(take) for take in takes] for word, takes in speaker.items()}


@dataclass(frozen=True)
class Scene:
    heard: Audio
    speech: Audio  # the same without the noise
    silent: bool  # the word has digital silence around it


@dataclass(frozen=True)
class Scenery:
    noises: list[Audio]
    talk: list[Audio]
    random: Generator

    def _under(self, sounds: list[Audio], length: int, level: float, low: int, high: int) -> Audio:
        sound = stretch_of(sounds, length, self.random)
        return sound * (level / max(rms(sound), 1e-9) * decibels(-self.random.uniform(low, high)))

    def around(self, speech: Audio, level: float, harsh: bool) -> Scene:
        """`speech` is padded already, and `level` is the RMS of its word."""
        random, length = self.random, len(speech)
        if random.random() < (0.2 if harsh else 0.05):
            speech = augment.reverberated(speech, RATE, random)
        choice, noise = random.random(), np.zeros(length, np.float32)
        if harsh and choice < 0.45:
            noise = self._under(self.noises, length, level, 5, 24)
        elif harsh and choice < 0.45 + TALK_SHARE:
            speech = speech + self._under(self.talk, length, level, 11, 22)
        elif choice < NOISY:
            noise = self._under(self.noises, length, level, 26, 50)
        both = np.stack([speech + noise, speech])
        if harsh and random.random() < 0.5:
            thin = augment.high_pass(random.uniform(300, 1800))
            response = thin if random.random() < 0.45 else augment.colour(random, 2.5, 6)
            both = np.stack([augment.filtered(sound, RATE, response) for sound in both])
        peak = decibels(random.uniform(-32, 2) if harsh else random.uniform(-18, -2))
        both *= peak / np.abs(both[1]).max()
        if harsh and random.random() < 0.25:
            both *= automatic_gain(both[0], random.uniform(0.04, 0.5) * RATE).astype(np.float32)
        if random.random() < 0.3:
            both[0] += (
                random.standard_normal(length, np.float32) * random.uniform(0.3, 2.5) / MIDPOINT
            )
        return Scene(both[0], both[1], choice >= NOISY)
