"""Where a word lies in a take, and which of its frames belong to which state."""

import numpy as np
from numpy.typing import NDArray

from microear_codegen.spec.chains import MAX_STATES, MIN_STATES, SKIP_COST

Floats = NDArray[np.float32]
IMPOSSIBLE = -1e6
UNUSABLE = 400  # the background of a frame that no path can use
OUTSIDE = -1
FRAMES_PER_STATE = 2.2
PAUSE_SECONDS = 0.3  # the longest gap inside a phrase


def states_for(frames: float, per_state: float = FRAMES_PER_STATE) -> int:
    return min(max(round(frames / per_state), MIN_STATES), MAX_STATES)


def word_span(levels: NDArray, depth: float = 36, pause: int = 12) -> tuple[int, int]:
    """The first frame of the largest sound, and the one after its last.

    `levels` are in eighths of an octave. A pause of up to `pause` frames does not end the sound.
    """
    levels = levels.astype(float)
    peak = np.sort(levels)[max(len(levels) - 3, 0)]  # a click is shorter
    heard = levels[levels > levels.min()] if np.ptp(levels) else levels
    floor = np.percentile(heard, 10) if len(heard) > 45 else 0
    limit = min(max(peak - depth, floor + 10), peak - 14)
    loud = np.flatnonzero(levels > limit)
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > pause) + 1)
    run = max(runs, key=lambda frames: (levels[frames] - limit).sum())
    return int(run[0]), int(run[-1]) + 1


def even_shares(start: int, stop: int, states: int, frames: int) -> Floats:
    """(states, frames): each state's share of each frame, when all last equally long."""
    edges = np.linspace(start, stop, states + 1)[:, None]
    times = np.arange(frames)
    shares = np.minimum(edges[1:], times + 1) - np.maximum(edges[:-1], times)
    return shares.clip(0, 1).astype(np.float32)


class Search:
    """The search of `spec.chains`, over many pairs of a clip and a word at once.

    `gains` is (frames, states, pairs), and `states` each pair's count.
    """

    def __init__(self, gains: Floats, states: NDArray) -> None:
        frames, most, pairs = gains.shape
        totals = np.empty((frames + 1, most + 2, pairs), np.float32)
        totals[0], totals[:, 0], totals[:, 1] = IMPOSSIBLE, IMPOSSIBLE, 0
        for before, now, gain in zip(totals, totals[1:, 2:], gains, strict=False):
            np.subtract(before[:-2], SKIP_COST, out=now)
            np.maximum(now, before[1:-1], out=now)
            np.maximum(now, before[2:], out=now)
            now += gain
        self.totals, self.states = totals[:-1], states
        self.endings = totals[1:, states + 1, np.arange(pairs)]
        self.scores: Floats = self.endings.max(0)

    def paths(self, pairs: NDArray | slice = slice(None)) -> NDArray[np.intp]:
        """(frames, pairs): the state in each frame, or OUTSIDE."""
        totals, ends = self.totals[:, :, pairs], self.endings[:, pairs].argmax(0)
        stay, step, skip = totals[:, 2:], totals[:, 1:-1], totals[:, :-2] - SKIP_COST
        moves = np.maximum((skip > np.maximum(stay, step)) * np.uint8(2), step > stay)
        each = np.arange(len(ends))
        paths = np.full((len(totals), len(ends)), OUTSIDE)
        paths[ends, each] = self.states[pairs] - 1
        for frame in range(ends.max(initial=0), 0, -1):
            here, before = paths[frame], paths[frame - 1]
            np.maximum(before, here - moves[frame, here, each], out=before)
        return paths
