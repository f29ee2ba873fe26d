"""What is wrong with a few seconds of a microphone's signal, in which someone says a word."""

import math

import numpy as np

from microear.audio import MIDPOINT, SILENT_SWING, Audio, describe_flat
from microear.doctor.finding import Finding, judge
from microear.live.updates import CLIPPING, describe_stuck

LEAST_HEADROOM = 0.25  # of half the scale
QUIETEST_ON_A_BOARD, QUIETEST_ON_A_COMPUTER = 16 / MIDPOINT, 1 / MIDPOINT  # the latter gets gain
LEAST_ABOVE_NOISE_DB = 15
MOST_CLIPPED = 0.002
HUM_SEGMENT_SECONDS = 0.2  # whole cycles of both mains frequencies


def _decibels(ratio: float) -> float:
    return 20 * math.log10(max(ratio, 1e-6))


def _segments(audio: Audio, length: int) -> Audio:
    rows = audio[: len(audio) - len(audio) % length].reshape(-1, length)
    return rows - rows.mean(axis=1, keepdims=True)


def _bias(rest: float) -> Finding:
    remedy = None
    if 1 - abs(rest) < LEAST_HEADROOM:
        remedy = (
            f"That leaves too little room {'above' if rest > 0 else 'below'}. Check the "
            "amplifier's bias resistors, and that the ADC's reference suits its output."
        )
    return judge("bias", f"The input rests at {(1 + rest) / 2:.0%} of full scale.", remedy)


def _level(audio: Audio, rate: int, peak: float, quietest: float) -> Finding:
    loudness = _segments(audio, rate // 50).std(axis=1)
    above = _decibels(loudness.max() / max(np.percentile(loudness, 10), quietest / 64))
    remedy = None
    if peak < quietest:
        remedy = "That is too quiet. Raise the microphone's gain, or speak closer to it."
    elif above < LEAST_ABOVE_NOISE_DB:
        remedy = "No word stood out. Speak during the test, closer, or in a quieter place."
    figure = (
        f"The peak is {_decibels(peak):.0f} dBFS, and speech is {above:.0f} dB above the noise."
    )
    return judge("level", figure, remedy)


def _hum(audio: Audio, rate: int, peak: float) -> Finding:
    length = round(rate * HUM_SEGMENT_SECONDS)
    spectra = np.abs(np.fft.rfft(_segments(audio, length))) * 2 / length
    steady = np.percentile(spectra, 25, axis=0)  # a voice comes and goes
    floor = np.median(steady[1 : round(400 * HUM_SEGMENT_SECONDS)])
    amplitude, mains = max(
        (float(steady[round(harmonic * mains * HUM_SEGMENT_SECONDS)]), mains)
        for mains in (50, 60)
        for harmonic in (1, 2, 3)
    )
    if amplitude < max(8 * floor, peak / 30):
        return Finding("hum", "ok", "No mains hum to speak of.")
    return judge(
        "hum",
        f"There is {mains} Hz mains hum at {_decibels(amplitude):.0f} dBFS.",
        "Shorten or shield the microphone's leads, check its ground, or try another power supply.",
    )


def examine_signal(audio: Audio, rate: int, on_board: bool = True) -> list[Finding]:
    """`audio` runs from -1 to 1, has had no gain, and lasts a second or more."""
    rest = float(audio.mean())
    if np.ptp(audio) <= (1 / MIDPOINT if on_board else SILENT_SWING):
        stuck = describe_stuck(round(MIDPOINT * (1 + rest)))
        return [Finding("input", "fault", stuck if on_board else f"It {describe_flat(rest)}.")]
    peak = float(np.abs(audio - rest).max())
    clipped = float(np.mean(np.abs(audio) >= 1 - 1 / MIDPOINT))
    return [
        _bias(rest),
        _level(audio, rate, peak, QUIETEST_ON_A_BOARD if on_board else QUIETEST_ON_A_COMPUTER),
        judge(
            "clipping",
            f"{clipped:.1%} of samples are at a limit.",
            CLIPPING if clipped > MOST_CLIPPED else None,
        ),
        _hum(audio, rate, peak),
    ]
