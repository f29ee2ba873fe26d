"""A small formant synthesiser that says the ten digits. Its takes are easier than real speech."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from microear import files
from microear.audio import DEFAULT_RATE as RATE
from microear.audio import AnyPath, Audio, wav_bytes

STEP = RATE // 200  # samples between two settings of the vocal tract
BANDWIDTHS_HZ = (90, 120, 170)
SPEAKER = "synthesised"
TAKES = {"train": 10, "test": 3}
Floats = NDArray[np.float64]


class Sound(NamedTuple):
    f1: float
    f2: float
    f3: float
    voice: float
    hiss: float = 0
    hiss_hz: float = 2500


SOUNDS = {
    "ee": Sound(280, 2250, 2950, 0.9),
    "i": Sound(400, 1950, 2550, 1),
    "e": Sound(550, 1800, 2500, 1),
    "a": Sound(730, 1200, 2450, 1),
    "u": Sound(630, 1200, 2400, 1),
    "aw": Sound(540, 850, 2450, 1),
    "o": Sound(480, 920, 2350, 1),
    "oo": Sound(310, 900, 2250, 0.8),
    "w": Sound(300, 620, 2200, 0.45),
    "r": Sound(380, 1150, 1500, 0.7),
    "n": Sound(250, 1500, 2600, 0.3),
    "v": Sound(250, 1100, 2300, 0.15, 0.04, 2000),
    "z": Sound(250, 1600, 2600, 0.2, 0.15, 3600),
    "s": Sound(320, 1600, 2600, 0, 0.22, 3700),
    "f": Sound(340, 1100, 2200, 0, 0.07, 1900),
    "th": Sound(320, 1400, 2550, 0, 0.06, 2900),
    "t": Sound(350, 1700, 2650, 0, 0.25, 3100),
    "k": Sound(320, 2000, 2500, 0, 0.2, 1900),
    "-": Sound(320, 1800, 2600, 0),
}
# Sounds, each with its length in milliseconds.
WORDS = {
    "zero": "z:90 ee:110 r:90 o:130 oo:90",
    "one": "w:120 u:170 n:150",
    "two": "t:80 i:40 oo:260",
    "three": "th:110 r:90 ee:230",
    "four": "f:120 aw:210 r:120",
    "five": "f:110 a:190 i:110 v:90",
    "six": "s:130 i:120 -:60 k:40 s:130",
    "seven": "s:120 e:120 v:60 u:70 n:130",
    "eight": "e:140 ee:120 -:70 t:60",
    "nine": "n:100 a:170 i:110 n:130",
}


def _voiced(tract: Floats, pitch: Floats, spread: Floats) -> Floats:
    """Harmonics of the pitch, each weighted by three resonances in cascade."""
    numbers = np.arange(1, int(0.48 * RATE / pitch.max()) + 1)
    hertz = pitch[:, None] * numbers
    weights = np.ones_like(hertz) / np.sqrt(numbers)
    for formant, width in zip(tract.T[:3, :, None], BANDWIDTHS_HZ, strict=True):
        weights *= formant**2 / np.hypot(formant**2 - hertz**2, width * hertz)
    weights *= tract[:, 3:4] / np.linalg.norm(weights, axis=1, keepdims=True)
    steps = np.arange(len(tract))
    phase = 2 * np.pi * np.cumsum(np.interp(spread, steps, pitch)) / RATE
    waves = [
        np.interp(spread, steps, weights[:, n - 1]) * np.sin(n * phase + n * n) for n in numbers
    ]
    return np.sum(waves, axis=0)


def _hiss(sound: Sound, length: int, random: np.random.Generator) -> Floats:
    hertz = np.fft.rfftfreq(length, 1 / RATE)
    shape = 1 / (1 + ((hertz - sound.hiss_hz) / 600) ** 2)
    noise = np.fft.irfft(np.fft.rfft(random.normal(size=length)) * shape, length)
    return sound.hiss * noise / noise.std() * np.hanning(length) ** 0.4


def say(word: str, random: np.random.Generator, margin_seconds: float = 0.15) -> Audio:
    """One take, with its own pace, pitch, level and formants, in faint noise."""
    pace = random.uniform(0.88, 1.12)
    settings, hisses = [], []
    for name, _, milliseconds in (part.partition(":") for part in WORDS[word].split()):
        steps = round(int(milliseconds) / 5 * pace * random.uniform(0.9, 1.1))
        settings += [np.multiply(SOUNDS[name][:4], random.normal(1, 0.025, 4))] * steps
        hisses.append(_hiss(SOUNDS[name], steps * STEP, random))
    tract = np.array(settings)
    for column, glide in enumerate((15, 15, 15, 7)):
        window = np.hanning(glide)
        padded = np.pad(tract[:, column], glide // 2, mode="edge")
        tract[:, column] = np.convolve(padded, window / window.sum(), mode="valid")
    pitch = random.uniform(112, 132) * np.linspace(1.08, random.uniform(0.82, 0.95), len(tract))
    spread = np.arange(len(tract) * STEP, dtype=np.float64) / STEP
    sound = _voiced(tract, pitch, spread) + np.concatenate(hisses)
    sound *= np.interp(spread, [0, 4, len(tract) - 10, len(tract)], [0, 1, 1, 0])
    sound *= random.uniform(0.25, 0.6) / np.abs(sound).max()
    sound = np.pad(sound, round(margin_seconds * RATE))
    return (sound + random.normal(0, 0.001, len(sound))).astype(np.float32)


def write_takes(folder: AnyPath) -> Path:
    """Write `train/` and `test/`, each with a folder of takes for every word."""
    random = np.random.default_rng(0)
    takes = {
        f"{part}/{word}/{SPEAKER}_{number}.wav": wav_bytes(say(word, random), RATE)
        for part, count in TAKES.items()
        for word in WORDS
        for number in range(count)
    }
    files.write_folder(folder, takes)
    return Path(folder)
