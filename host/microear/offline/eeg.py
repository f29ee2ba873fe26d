"""EEG files: opening them, matching their channels, and the papers' filters."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import mne
import numpy as np
import soxr
from scipy import signal

from microear.errors import MicroearError

SUFFIXES = (".edf", ".bdf", ".vhdr", ".fif", ".fif.gz", ".set")
PASS_BAND = 0.1, 70.0
SHORTEST = 0.25  # seconds
LOWEST_RATE = 64


def open_recording(path: Path) -> Any:
    """The file's EEG channels, with no samples loaded yet."""
    if not path.name.lower().endswith(SUFFIXES):
        raise MicroearError(f"{path} is not an EEG file. Use {', '.join(SUFFIXES)}.")
    # EDF and BDF tell an eye or heart channel from a scalp one only by a prefix of its name.
    options = {"infer_types": True} if path.suffix.lower() in (".edf", ".bdf") else {}
    try:
        recording = mne.io.read_raw(path, verbose="error", **options).pick("eeg")
    except Exception as error:  # MNE's readers raise a dozen types on a damaged file
        raise MicroearError(f"{path} cannot be read as EEG: {error}") from error
    if recording.info["sfreq"] < LOWEST_RATE:
        raise MicroearError(f"{path} has under {LOWEST_RATE} samples a second, too few for EEG.")
    return recording


def channel_names(recording: Any) -> list[str]:
    return [name.upper() for name in recording.ch_names]


def cut(
    recording: Any, channels: Sequence[str], rate: float, start: float, end: float | None
) -> np.ndarray:
    """Samples by channels, in microvolts about each channel's mean, at `rate`."""
    path, names, own_rate = (
        recording.filenames[0],
        channel_names(recording),
        recording.info["sfreq"],
    )
    if missing := [name for name in channels if name not in names]:
        raise MicroearError(
            f"channel mismatch: {path} lacks {', '.join(missing)}; it has {', '.join(names)}."
        )
    first = round(start * own_rate)
    last = recording.n_times if end is None else round(end * own_rate)
    if max(first, last) > recording.n_times + 0.1 * own_rate:
        raise MicroearError(
            f"{path} ends at {recording.n_times / own_rate:g} s, before the row does. "
            "Check start and end, which are in seconds."
        )
    if min(last, recording.n_times) - first < SHORTEST * own_rate:
        raise MicroearError(f"the stretch of {path} is under {SHORTEST} s, too short for EEG.")
    picks = [names.index(name) for name in channels]
    samples = recording.get_data(picks, first, last, verbose="error").T * 1e6
    if not np.isfinite(samples).all():
        raise MicroearError(f"{path} has samples that are not numbers here. Remove the row.")
    samples = np.ascontiguousarray(samples - samples.mean(axis=0), np.float32)
    return samples if own_rate == rate else soxr.resample(samples, own_rate, rate)


def find_mains(trials: list[np.ndarray], rate: float) -> int:
    """Whichever of 50 and 60 Hz stands further above its neighbours."""
    prominence = {50: 0.0, 60: 0.0}
    for samples in trials[:: max(1, len(trials) // 50)]:
        hertz, power = signal.welch(samples, rate, nperseg=min(len(samples), round(rate)), axis=0)
        level = np.log(power.mean(axis=1) + 1e-12)
        for mains in prominence:
            below, at, above = np.interp([mains - 4, mains, mains + 4], hertz, level)
            prominence[mains] += at - (below + above) / 2
    return max(prominence, key=lambda mains: prominence[mains])


@cache
def _sections(rate: float, mains: int) -> np.ndarray:
    band = PASS_BAND[0], min(PASS_BAND[1], 0.45 * rate)
    sections = signal.butter(4, band, "bandpass", fs=rate, output="sos")
    if mains >= rate / 2:
        return sections
    return np.vstack([sections, signal.tf2sos(*signal.iirnotch(mains, 15, rate))])


def band_pass(samples: np.ndarray, rate: float, mains: int) -> np.ndarray:
    """Band-pass and notch one trial, both ways so that it stays aligned with the other streams.

    Trials are cut first: a file may join unrelated epochs, and a filter run over the whole of it
    would also carry test signal into training.
    """
    padding = min(len(samples) - 1, round(3 * rate))
    filtered = signal.sosfiltfilt(_sections(rate, mains), samples, 0, "even", padding)
    return (filtered - filtered.mean(axis=0)).astype(np.float32)
