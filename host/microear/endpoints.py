"""Where a word lies in audio, judged by loudness. The recogniser never uses this."""

import numpy as np
from numpy.typing import NDArray

STEPS_A_SECOND = 100
BELOW_PEAK = 10 ** (-30 / 20)
ABOVE_NOISE = 2.5


def loudness(sound: NDArray[np.number], rate: int) -> NDArray[np.float64]:
    """The standard deviation of each hundredth of a second, which no offset affects."""
    step = rate // STEPS_A_SECOND
    return sound[: len(sound) // step * step].reshape(-1, step).std(axis=1, dtype=np.float64)


def word_span(levels: NDArray[np.float64], noise: float = 0) -> tuple[float, float]:
    """Seconds from the first to the last step within 30 dB of the loudest and clear of `noise`."""
    peak = levels.max()
    loud = np.flatnonzero(levels >= min(max(peak * BELOW_PEAK, noise * ABOVE_NOISE), peak / 2))
    return int(loud[0]) / STEPS_A_SECOND, int(loud[-1] + 1) / STEPS_A_SECOND
