"""Random rooms, microphones and noises, so that a few clean takes stand for many."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from microear.audio import Audio

LOUDEST_HZ = 4000  # the curves below are flat above this


def decibels(gain: float) -> float:
    return 10 ** (gain / 20)


def filtered(sound: Audio, rate: int, response: NDArray) -> Audio:
    """`response` holds gains at mel-spaced frequencies."""
    size = 1 << (len(sound) + 64).bit_length()
    mels = np.log1p(np.fft.rfftfreq(size, 1 / rate) / 700) / np.log1p(LOUDEST_HZ / 700)
    gains = np.interp(mels, np.linspace(0, 1, len(response)), response).astype(np.float32)
    return np.fft.irfft(np.fft.rfft(sound, size) * gains, size)[: len(sound)].astype(np.float32)


def colour(random: Generator, ripple_db: float, tilt_db: float) -> NDArray:
    """A random response, for `filtered`."""
    knots = random.normal(0, ripple_db, 7) + random.normal(0, tilt_db) * np.linspace(-0.5, 0.5, 7)
    return 10 ** (np.interp(np.linspace(0, 6, 25), range(7), knots) / 20)


def high_pass(corner_hz: float) -> NDArray:
    """The response of a microphone behind too small a capacitor."""
    hz = 700 * np.expm1(np.linspace(0, 1, 25) * np.log1p(LOUDEST_HZ / 700))
    return hz / np.hypot(hz, corner_hz)


def reverberated(sound: Audio, rate: int, random: Generator) -> Audio:
    length = int(random.uniform(0.1, 0.5) * rate)
    echo = random.normal(size=length) * np.logspace(0, -3, length)
    echo *= random.uniform(0.1, 0.7) / np.linalg.norm(echo)
    echo[0] = 1
    size = 1 << (len(sound) + length).bit_length()
    spectrum = np.fft.rfft(sound, size) * np.fft.rfft(echo.astype(np.float32), size)
    return np.fft.irfft(spectrum, size)[: len(sound)].astype(np.float32)


def synthetic_noise(length: int, rate: int, random: Generator) -> Audio:
    """Steady, gusting, crackling or buzzing, in any colour."""
    seconds = np.arange(length) / rate

    def wander(per_second: float, spread_db: float) -> NDArray:
        knots = random.normal(0, spread_db, int(seconds[-1] * per_second) + 2)
        return 10 ** (np.interp(seconds * per_second, range(len(knots)), knots) / 20)

    noise = random.normal(size=length)
    kind = random.integers(4)
    if kind == 1:
        noise *= wander(random.uniform(1, 25), random.uniform(1, 7))
    elif kind == 2:
        envelope = np.full(length, random.uniform(0.01, 0.2))
        decay = np.exp(-seconds / random.uniform(0.002, 0.06))
        for start in random.integers(length, size=int(seconds[-1] * random.uniform(1, 12))):
            envelope[start:] += random.lognormal(0, 0.8) * decay[: length - start]
        noise *= envelope
    elif kind == 3:
        pitch = 50 * 18 ** random.random() * wander(3, random.uniform(0, 0.8))
        noise = 0.3 * random.random() * noise + 3 * (np.cumsum(pitch) / rate % 1 - 0.5)
        noise *= wander(random.uniform(1, 6), random.uniform(0, 6))
    return filtered(noise.astype(np.float32), rate, colour(random, 6, 18))
