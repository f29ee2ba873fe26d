"""The papers' EEG features: ICA cleaning, five statistics a channel, then kernel PCA."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal, special, stats
from sklearn.decomposition import PCA, FastICA
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem

from microear.errors import MicroearError
from microear.offline.spectra import FRAME_RATE

WINDOW_SECONDS = 0.25  # one 10 ms hop holds too few samples for a kurtosis or a spectrum
FEWEST_SAMPLES = 32
DIMENSIONS = 30
LANDMARKS = 400
FITTED_SAMPLES = 40_000
FITTED_FRAMES = 10_000
SPIKY = 8.0  # excess kurtosis of blinks, heartbeats and electrode pops
MUSCLE_HERTZ, MUSCLE_SHARE = 30, 0.7
CLIPPED_SPREADS = 4  # a cubic kernel would otherwise be all outliers


def _some(arrays: list[np.ndarray], length: int, seed: int) -> list[np.ndarray]:
    """A random choice of `arrays` with about `length` rows in all, to bound time and memory."""
    order = np.random.default_rng(seed).permutation(len(arrays))
    count = np.searchsorted(np.cumsum([len(arrays[index]) for index in order]), length) + 1
    return [arrays[index] for index in order[:count]]


def fit_cleaning(trials: list[np.ndarray], rate: float, seed: int) -> tuple[np.ndarray, int]:
    """A matrix that removes artefact components, at most a third of all, and their number."""
    drift = signal.butter(2, 1, "highpass", fs=rate, output="sos")  # ICA fails on slow drift
    chosen = _some(trials, FITTED_SAMPLES, seed)
    samples = np.concatenate([signal.sosfiltfilt(drift, trial, 0) for trial in chosen])
    cleaning = np.eye(samples.shape[1])
    rank = int(np.linalg.matrix_rank(samples, rtol=1e-3))  # an average reference costs one
    if rank < 3:
        return cleaning, 0
    with warnings.catch_warnings():
        # The background components are Gaussian and never settle; artefacts settle at once.
        warnings.simplefilter("ignore", ConvergenceWarning)
        ica = FastICA(rank, max_iter=60, tol=1e-3, random_state=seed).fit(samples)
    sources = ica.transform(samples)
    hertz, power = signal.welch(sources, rate, nperseg=min(256, len(sources)), axis=0)
    fast = power[hertz > MUSCLE_HERTZ].sum(axis=0) / power.sum(axis=0)
    badness = np.maximum(stats.kurtosis(sources) / SPIKY, fast / MUSCLE_SHARE)
    bad = [index for index in np.argsort(-badness)[: rank // 3] if badness[index] > 1]
    return cleaning - ica.components_[bad].T @ ica.mixing_[:, bad].T, len(bad)


def statistics(samples: np.ndarray, rate: float) -> np.ndarray:
    """Frames at 100 Hz of RMS, zero-crossing rate, mean, kurtosis and spectral entropy.

    Each of the five fills a run of columns, one for each channel.
    """
    length = max(FEWEST_SAMPLES, round(WINDOW_SECONDS * rate))
    count = max(1, round(len(samples) / rate * FRAME_RATE))
    centres = np.round((np.arange(count) + 0.5) * rate / FRAME_RATE).astype(int)
    padded = np.pad(samples.astype(np.float32), ((length // 2, length), (0, 0)), "reflect")
    every = sliding_window_view(padded, length, axis=0)
    taper = np.hanning(length).astype(np.float32)
    frames = []
    for first in range(0, count, 500):
        windows = every[centres[first : first + 500]]
        mean = windows.mean(axis=-1)
        centred = windows - mean[..., None]
        squares = centred**2
        variance = squares.mean(axis=-1)
        crossings = np.diff(np.signbit(centred), axis=-1).mean(axis=-1)
        kurtosis = ((squares / (variance[..., None] + 1e-20)) ** 2).mean(axis=-1)
        power = np.abs(fft.rfft(centred * taper)) ** 2
        shares = power / (power.sum(axis=-1, keepdims=True) + 1e-20)
        entropy = special.entr(shares).sum(axis=-1) / np.log(power.shape[-1])
        frames.append(np.hstack([np.sqrt(variance + mean**2), crossings, mean, kurtosis, entropy]))
    return np.concatenate(frames).astype(np.float32)


@dataclass(frozen=True)
class Reduction:
    """Polynomial kernel PCA through a fixed number of landmarks (Nystroem's method)."""

    centre: np.ndarray
    spread: np.ndarray
    landmarks: np.ndarray
    projection: np.ndarray
    offset: np.ndarray
    explained: np.ndarray  # each component's share of the variance, kept or not

    @classmethod
    def fit(cls, frames: np.ndarray, seed: int) -> "Reduction":
        low, centre, high = np.percentile(frames, [16, 50, 84], axis=0)
        spread = np.where(high > low, (high - low) / 2, 1)
        scaled = np.clip((frames - centre) / spread, -CLIPPED_SPREADS, CLIPPED_SPREADS)
        if not np.ptp(scaled, axis=0).any():
            raise MicroearError("The training EEG is flat on every channel. Check its files.")
        kernel = Nystroem(
            "poly", degree=3, coef0=1, n_components=min(LANDMARKS, len(frames)), random_state=seed
        )
        pca = PCA().fit(kernel.fit_transform(scaled))
        kept = pca.components_[:DIMENSIONS].T / np.sqrt(pca.explained_variance_[:DIMENSIONS].mean())
        projection, offset = kernel.normalization_.T @ kept, pca.mean_ @ kept
        shares = pca.explained_variance_ratio_
        return cls(centre, spread, kernel.components_, projection, offset, shares)

    def apply(self, frames: np.ndarray) -> np.ndarray:
        scaled = np.clip((frames - self.centre) / self.spread, -CLIPPED_SPREADS, CLIPPED_SPREADS)
        linear = scaled @ self.landmarks.T / scaled.shape[1] + 1
        return (linear * linear * linear @ self.projection - self.offset).astype(np.float32)


def fit(trials: list[np.ndarray], rate: float, seed: int) -> dict:
    """Everything that is learned, from band-passed training trials."""
    cleaning, removed = fit_cleaning(trials, rate, seed)
    # Neighbouring frames share most of their window, so every fourth is enough.
    chosen = _some(trials, round(4 * FITTED_FRAMES * rate / FRAME_RATE), seed)
    frames = np.concatenate([statistics(trial @ cleaning, rate) for trial in chosen])
    reduction = Reduction.fit(frames[:: 1 + len(frames) // FITTED_FRAMES], seed)
    return {"cleaning": cleaning, "removed": removed, "reduction": vars(reduction)}


def apply(fitted: dict, samples: np.ndarray, rate: float) -> np.ndarray:
    return Reduction(**fitted["reduction"]).apply(statistics(samples @ fitted["cleaning"], rate))
