"""What a model must not answer to, made from the takes and from nothing."""

import numpy as np

from microear.audio import MIDPOINT, Audio, narrow
from microear.degradations import stretch_of
from microear.engine import frames_of
from microear.training.augment import colour, filtered, synthetic_noise
from microear.training.sounds import Levels, Sound, loud_frames, ripples
from microear_codegen.design import BankDesign

HISSES = 32
SYLLABLE_FRAMES = 14
FORMANT_SHIFT = (0.11, 0.21)  # of all the bands
RUMBLE = np.logspace(0, -1.5, 8)  # most real noise is strongest at low frequencies


def joined(pieces: list[np.ndarray], label: int) -> Sound:
    """Pieces end to end, with each step between two of them smoothed over."""
    levels = np.concatenate(pieces).astype(np.int16)
    for seam in np.cumsum([len(piece) for piece in pieces[:-1]], dtype=int):
        step = (levels[seam] - levels[seam - 1]) // 3
        levels[seam - 1] += step
        levels[seam] -= step
    return Sound(levels, 0, len(levels), label)


def piece(sound: Sound, start: float, stop: float) -> np.ndarray:
    spoken = sound.spoken
    first = int(start * len(spoken))
    return spoken[first : max(round(stop * len(spoken)), first + 1)]


def non_word(words: list[Sound], label: int, random: np.random.Generator) -> Sound:
    """An utterance in the same voices that is none of the words."""
    one, two, three = (words[index] for index in random.integers(len(words), size=3))
    way, a, b = random.random(3)
    if way < 0.25:
        return joined([one.spoken[::-1]], label)
    if way < 0.55 and one.label != two.label:
        return joined([piece(one, 0, 0.35 + 0.25 * a), piece(two, 0.35 + 0.25 * b, 1)], label)
    if way < 0.7:
        return joined([piece(one, 0, 0.3 + 0.3 * a), piece(two, 0, 0.4 + 0.3 * b)[::-1]], label)
    if way < 0.8:
        return joined([piece(one, 0.3 + 0.3 * a, 1)[::-1], piece(two, 0.3 + 0.3 * b, 1)], label)
    middle = piece(two, 0.4 * a, 0.6 + 0.4 * b)
    return joined([piece(one, 0, 0.4 + 0.4 * b), middle, piece(three, 0.2 + 0.4 * a, 1)], label)


def near_miss(words: list[Sound], label: int, random: np.random.Generator) -> Sound:
    """A word in which one sound has become another: its formants have moved."""
    levels = words[random.integers(len(words))].spoken.astype(np.float32)
    frames, bands = levels.shape
    distance = (np.linspace(0, 1, frames) - random.uniform(0.1, 0.9)) / random.uniform(0.25, 0.6)
    bend = np.sin(np.linspace(0, np.pi * random.integers(1, 3), bands))
    size = random.choice([-1, 1]) * random.uniform(*FORMANT_SHIFT) * bands
    places = np.arange(bands) + size * np.outer(np.exp(-(distance**2)), bend)
    places = places.clip(0, bands - 1) + bands * np.arange(frames)[:, None]
    moved = np.interp(places, np.arange(levels.size), levels.ravel())
    return Sound(moved + (levels.max(1) - moved.max(1))[:, None], 0, frames, label)


def fragment(phrases: list[Sound], label: int, random: np.random.Generator) -> Sound:
    """A phrase that lacks a syllable or more at one end."""
    phrase = phrases[random.integers(len(phrases))]
    lost = random.uniform(max(SYLLABLE_FRAMES / len(phrase.spoken), 0.22), 0.6)
    start, stop = (0, 1 - lost) if random.random() < 0.5 else (lost, 1)
    return joined([piece(phrase, start, stop)], label)


def syllable(words: list[Sound], label: int, random: np.random.Generator) -> Sound:
    start, length, way = random.random(3)
    part = piece(words[random.integers(len(words))], 0.5 * start, 0.5 * start + 0.3 + 0.5 * length)
    return joined([part[::-1] if way < 0.4 else part], label)


def burst(noises: Levels, label: int, random: np.random.Generator) -> Sound:
    """A knock, a cough or a bark: noise that swells and dies away."""
    length = random.integers(4, 36)
    time = np.arange(length)
    attack, fall = random.uniform(0, 0.4) * length, random.uniform(10, 50)
    envelope = np.minimum(12 * (time - attack), -fall * (time / length) ** random.uniform(1, 4))
    levels = noises[random.integers(len(noises)), :length] + envelope[:, None]
    levels += random.uniform(0, 6) * ripples(random, (1, *levels.shape), (3, 6))[0]
    return Sound(levels, 0, int(length), label)


def noises(
    bank: BankDesign, recordings: list[Audio], count: int, frames: int, random: np.random.Generator
) -> Levels:
    """Stretches of synthesised noise, and as many again of any that was recorded."""
    length = (frames + 1) * bank.frame_samples
    sounds = [synthetic_noise(length, bank.sample_rate, random) for _ in range(count)]
    sounds = [filtered(s, bank.sample_rate, RUMBLE ** random.uniform(0, 1)) for s in sounds]
    if recordings:
        stretches = (stretch_of(recordings, length, random) for _ in range(count))
        sounds += [filtered(s, bank.sample_rate, colour(random, 3, 6)) for s in stretches]
    return np.array([loud_frames(bank, sound)[1:] for sound in sounds], np.float32)


def converter_hiss(bank: BankDesign, frames: int, random: np.random.Generator) -> Levels:
    """Stretches of white noise of one count."""
    loud = narrow(random.normal(0, 32 / MIDPOINT, HISSES * frames * bank.frame_samples))
    return frames_of(bank, loud)[0].reshape(HISSES, frames, -1) - np.float32(8 * np.log2(32))
