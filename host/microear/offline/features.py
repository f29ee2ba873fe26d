"""The features that each recipe computes once for a trial, and what is fitted to compute them."""

from typing import Any

import numpy as np

from microear.offline import eeg, eeg_features, spectra
from microear.offline.augment import stretch_to
from microear.offline.settings import Settings
from microear.offline.trials import Format, Trial

Features = dict[str, np.ndarray]  # by input; time is the first axis
LETTER_FRAMES, LETTER_COEFFICIENTS = 9, 12  # the letter paper's 108 inputs


def letter_cepstra(audio: np.ndarray, rate: int) -> np.ndarray:
    """Twelve MFCCs from 15 ms windows every 5 ms, averaged over nine equal parts of the clip."""
    power = spectra.mel_power(audio, rate, window=0.015, hop=0.005, bands=24)
    cepstra = spectra.mfcc(power, LETTER_COEFFICIENTS + 1)[:, 1:]
    even = stretch_to(cepstra, LETTER_FRAMES * len(cepstra))
    return even.reshape(LETTER_FRAMES, -1, LETTER_COEFFICIENTS).mean(axis=1)


def _paper_audio(trial: Trial, settings: Settings, chosen: Format) -> np.ndarray:
    if settings.task == "letters":
        return letter_cepstra(trial.signals["audio"], chosen.audio_rate)
    return spectra.mfcc(spectra.mel_power(trial.signals["audio"], chosen.audio_rate))


def _reduces_eeg(settings: Settings) -> bool:
    return settings.follows_paper or settings.task != "speaker"


def fit(trials: list[Trial], settings: Settings, chosen: Format) -> dict[str, Any]:
    """Give this the training trials only."""
    fitted: dict[str, Any] = {}
    if "audio" in settings.inputs and settings.follows_paper:
        frames = np.concatenate([_paper_audio(trial, settings, chosen) for trial in trials])
        centre, spread = frames.mean(axis=0), frames.std(axis=0)
        if settings.task == "letters":  # that paper scales each input to run from -1 to 1
            spread = np.ptp(frames, axis=0) / 2
            centre = frames.min(axis=0) + spread
        fitted["audio"] = {"centre": centre, "spread": spread + 1e-6}
    if "eeg" in settings.inputs:
        signals, rate = [trial.signals["eeg"] for trial in trials], chosen.eeg_rate
        fitted["mains"] = mains = settings.mains or eeg.find_mains(signals, rate)
        if _reduces_eeg(settings):
            filtered = [eeg.band_pass(samples, rate, mains) for samples in signals]
            fitted["eeg"] = eeg_features.fit(filtered, rate, settings.seed)
    return fitted


def extract(trial: Trial, settings: Settings, chosen: Format, fitted: dict[str, Any]) -> Features:
    features = dict(trial.signals)
    if "audio" in features and settings.follows_paper:
        cepstra, scale = _paper_audio(trial, settings, chosen), fitted["audio"]
        features["audio"] = (cepstra - scale["centre"]) / scale["spread"]
    elif "audio" in features and settings.task == "speaker":  # fine enough to show the pitch
        features["audio"] = spectra.mel_power(features["audio"], chosen.audio_rate, 0.05, bands=64)
    elif "audio" in features:
        features["audio"] = spectra.mel_power(features["audio"], chosen.audio_rate)
    if "eeg" in features:
        features["eeg"] = eeg.band_pass(features["eeg"], chosen.eeg_rate, fitted["mains"])
        if _reduces_eeg(settings):
            features["eeg"] = eeg_features.apply(fitted["eeg"], features["eeg"], chosen.eeg_rate)
    return features
