"""What tells people apart: one vector for a window of EEG, and one for a window of voice."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import fft, signal

from microear.offline import spectra
from microear.offline.features import Features

WINDOW_SECONDS = 5
BAND_EDGES = (1, 4, 8, 13, 20, 30, 45)
FINE_EDGES = range(2, 48, 3)
MOST_CHANNELS = 32  # correlated together; more go in runs, or the features would grow squared


def _bands(samples: np.ndarray, rate: float, edges: Sequence[int]) -> list[np.ndarray]:
    """Each band's Fourier coefficients by channels, whose squares sum to a power density."""
    taper = signal.get_window(("tukey", 0.4), len(samples))[:, None]
    spectrum = fft.rfft(samples * taper, axis=0, norm="ortho")
    hertz = fft.rfftfreq(len(samples), 1 / rate)
    bands = (spectrum[(hertz >= low) & (hertz < high)] for low, high in pairwise(edges))
    return [band / math.sqrt(max(1, len(band))) for band in bands]


def _power(band: np.ndarray) -> np.ndarray:
    return (np.abs(band) ** 2).sum(axis=0) + 1e-12


def _log_correlations(band: np.ndarray) -> np.ndarray:
    """The matrix logarithm flattens the curved space of correlation matrices."""
    unit, channels = band / np.sqrt(_power(band)), band.shape[1]
    values, vectors = np.linalg.eigh(0.98 * (unit.conj().T @ unit).real + 0.02 * np.eye(channels))
    return ((vectors * np.log(values)) @ vectors.T)[np.triu_indices(channels)]


def describe_eeg(samples: np.ndarray, rate: float) -> np.ndarray:
    """Band powers and correlations: as recorded, and again without the reference's own noise."""
    samples = signal.detrend(samples.astype(float), axis=0)
    referenced = samples - np.median(samples, axis=1, keepdims=True)
    broad = _bands(samples, rate, BAND_EDGES) + _bands(referenced, rate, BAND_EDGES[1:])
    powers = [np.log(_power(band)) for band in broad + _bands(samples, rate, FINE_EDGES)]
    runs = math.ceil(samples.shape[1] / MOST_CHANNELS)
    parts = (part for band in broad for part in np.array_split(band, runs, axis=1))
    return np.concatenate([*powers, *map(_log_correlations, parts)], dtype=np.float32)


def describe_voice(power: np.ndarray) -> np.ndarray:
    """The spectra of the loudest, the loud and the quiet frames, and how the loud ones vary."""
    level = spectra.log_power(power)
    ranked = level[np.argsort(level.mean(axis=1))]
    fifth, loud = max(1, len(ranked) // 5), ranked[len(ranked) // 2 :]
    means = [part.mean(axis=0) for part in (ranked[-fifth:], loud, ranked[:fifth])]
    return np.concatenate([*means, loud.std(axis=0)])


def describe(features: Features, eeg_rate: float) -> Features:
    """For each input, a row for each window of the trial."""
    ways = {
        "audio": (spectra.FRAME_RATE, describe_voice),
        "eeg": (eeg_rate, lambda samples: describe_eeg(samples, eeg_rate)),
    }
    described = {}
    for name, stream in features.items():
        rate, vector_of = ways[name]
        windows = np.array_split(stream, max(1, round(len(stream) / rate / WINDOW_SECONDS)))
        described[name] = np.stack([vector_of(window) for window in windows])
    return described
