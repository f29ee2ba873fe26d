"""Audio features: mel spectra, MFCC, and noise mixed in at a chosen level."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

FRAME_RATE = 100
BANDS = 40
DYNAMIC_RANGE = 1e-6  # a floor 60 dB under the loudest cell makes digital silence look like a room


@cache
def _mel_filters(rate: int, size: int, bands: int) -> np.ndarray:
    lowest, highest = np.log1p(np.array([50, 0.48 * rate]) / 700)
    edges = 700 * np.expm1(np.linspace(lowest, highest, bands + 2))
    bins = fft.rfftfreq(size, 1 / rate)
    triangles = [np.interp(bins, edges[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return np.stack(triangles, axis=1).astype(np.float32)


def mel_power(
    audio: np.ndarray, rate: int, window: float = 0.025, hop: float = 0.01, bands: int = BANDS
) -> np.ndarray:
    """Frames by bands. Frame `i` is centred on the middle of the `i`th hop."""
    length = round(window * rate)
    count = max(1, round(len(audio) / rate / hop))
    emphasised = np.append(audio[:1], audio[1:] - 0.97 * audio[:-1])
    padded = np.pad(emphasised, (length // 2, length))
    centres = np.round((np.arange(count) + 0.5) * hop * rate).astype(int)
    frames = sliding_window_view(padded, length)[centres] * np.hamming(length).astype(np.float32)
    size = 2 ** (2 * length - 1).bit_length()
    return (np.abs(fft.rfft(frames, size)) ** 2 @ _mel_filters(rate, size, bands)).astype("f4")


def log_power(power: np.ndarray) -> np.ndarray:
    """Natural logarithms, relative to the loudest cell so that gain does not matter."""
    return np.log(power / max(float(power.max()), 1e-20) + DYNAMIC_RANGE)


def mfcc(power: np.ndarray, count: int = 13) -> np.ndarray:
    return fft.dct(log_power(power), norm="ortho")[:, :count]


def add_noise(
    audio: np.ndarray, noise: np.ndarray, snr_db: float, rng: np.random.Generator
) -> np.ndarray:
    """Mix in a stretch of `noise`, scaled against the mean power of the whole of `audio`."""
    for start in rng.permutation(np.linspace(0, len(noise), 64, endpoint=False).astype(int)):
        stretch = noise.take(np.arange(start, start + len(audio)), mode="wrap")
        if stretch.any():  # noise clips are often padded with digital silence
            break
    ratio = np.mean(audio**2) / max(float(np.mean(stretch**2)), 1e-20)
    return (audio + stretch * np.sqrt(ratio / 10 ** (snr_db / 10))).astype(np.float32)
