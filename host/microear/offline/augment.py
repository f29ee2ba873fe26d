"""What the default networks see of each input: normalised, and while training, perturbed.

Each function takes a generator to perturb with, or None to leave the clip as it is. They work on
cached features, so an epoch decodes nothing.
"""

from collections.abc import Callable

import numpy as np

from microear.offline import spectra

Rng = np.random.Generator | None
MOUTH_VIEW = 32, 40  # of the stored crop; the margin is room to shift in


def resample(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Linear interpolation along the first axis."""
    positions = np.clip(positions, 0, len(values) - 1)
    below = positions.astype(int)
    above = np.minimum(below + 1, len(values) - 1)
    share = (positions - below).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1))
    return values[below] * (1 - share) + values[above] * share


def stretch_to(values: np.ndarray, count: int) -> np.ndarray:
    return resample(values, (np.arange(count) + 0.5) * len(values) / count - 0.5)


def _change_speed(values: np.ndarray, rng: np.random.Generator, most: float) -> np.ndarray:
    step = np.exp(rng.uniform(-most, most))
    return resample(values, np.arange(rng.uniform(0, min(1, len(values) / 2)), len(values), step))


def _mask(values: np.ndarray, rng: np.random.Generator, count: int, widest: int) -> None:
    for start in rng.integers(0, len(values), count):
        values[start : start + rng.integers(0, widest + 1)] = 0


def _curve(rng: np.random.Generator, length: int, knots: int) -> np.ndarray:
    return resample(rng.standard_normal(knots, np.float32), np.linspace(0, knots - 1, length))


def with_noise(power: np.ndarray, rng: np.random.Generator, snr_db: float) -> np.ndarray:
    """Add made-up noise of a random colour and rhythm to a mel spectrum."""
    frames, bands = power.shape
    # Undoing the pre-emphasis, roughly, makes `snr_db` that of the waveform.
    emphasis = np.geomspace(0.02, 3, bands, dtype=np.float32)
    colour = np.linspace(0, rng.uniform(-7, 2), bands) + _curve(
        rng, bands, int(rng.integers(3, 20))
    )
    rhythm = rng.uniform(0, 1.2) ** 2 * _curve(rng, frames, 2 + frames // rng.integers(4, 60))
    grain = rng.standard_normal(power.shape, np.float32) * np.linspace(0.9, 0.4, bands)
    noise = np.exp(colour + rhythm[:, None] + grain)
    noise *= (power / emphasis).mean() / noise.mean() / 10 ** (snr_db / 10)
    return (power + noise * emphasis).astype(np.float32)


def audio_view(power: np.ndarray, rng: Rng, noisy_share: float = 0.4) -> np.ndarray:
    """Frames by bands by two: the log spectrum as it is, and less its mean over time."""
    bands = power.shape[1]
    if rng:
        warp = np.arange(bands) + _curve(rng, bands, 3) * np.linspace(0.2, 0.9, bands)
        power = resample(_change_speed(power, rng, 0.2).T, warp).T
        if rng.random() < noisy_share:
            power = with_noise(power, rng, rng.uniform(-5, 25))
        power = power * np.exp(0.6 * _curve(rng, bands, 5))
    level = spectra.log_power(power)
    view = np.stack([level - level.mean(), level - level.mean(axis=0)], axis=-1) / 3
    if rng:
        _mask(view, rng, len(view) // 50, 6)
        _mask(view.swapaxes(0, 1), rng, 2, 5)
    return view


def video_view(mouths: np.ndarray, rng: Rng) -> np.ndarray:
    """Frames by height by width, less most of the still picture so that movement stands out."""
    height, width = MOUTH_VIEW
    spare = np.subtract(mouths.shape[1:], MOUTH_VIEW)
    top, left = rng.integers(0, spare + 1) if rng else spare // 2
    view = mouths[:, top : top + height, left : left + width].astype(np.float32)
    if rng:
        view = _change_speed(view[:, :, :: rng.choice([1, -1])], rng, 0.18)
    still = view.mean(axis=0)
    view = (view - 0.7 * still - 0.3 * still.mean()) * (2 / (still.std() + 4))
    if rng:
        view *= np.exp(rng.uniform(-0.2, 0.2))
        _mask(view, rng, len(view) // 35, 2)
    return view


def eeg_view(features: np.ndarray, rng: Rng) -> np.ndarray:
    if not rng:
        return features
    view = _change_speed(features, rng, 0.15)
    view += 0.2 * rng.standard_normal(view.shape, np.float32)
    _mask(view, rng, len(view) // 50, 6)
    return view


VIEWS: dict[str, Callable[[np.ndarray, Rng], np.ndarray]] = {
    "audio": audio_view,
    "video": video_view,
    "eeg": eeg_view,
}
