"""Where a word lies in a take, and which of its frames belong to which state."""

import numpy as np
from numpy.typing import NDArray

from microear_codegen.spec.chains import MAX_STATES, MIN_STATES, SKIP_COST

Floats = NDArray[np.float32]
IMPOSSIBLE = -1e6
OUTSIDE = -1
FRAMES_PER_STATE = 2.2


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


def best_paths(gains: Floats, states: NDArray) -> tuple[Floats, NDArray[np.intp]]:
    """The search of `spec.chains`, over many pairs of a clip and a word at once, with its paths.

    `gains` is (frames, states, pairs), and `states` each pair's count. Returns each pair's score,
    and (frames, pairs) the state in each frame, or OUTSIDE.
    """
    frames, most, pairs = gains.shape
    totals = np.empty((frames + 1, most + 2, pairs), np.float32)
    totals[0], totals[:, 0], totals[:, 1] = IMPOSSIBLE, IMPOSSIBLE, 0
    for before, now, gain in zip(totals, totals[1:, 2:], gains, strict=False):
        np.subtract(before[:-2], SKIP_COST, out=now)
        np.maximum(now, before[1:-1], out=now)
        np.maximum(now, before[2:], out=now)
        now += gain
    each = np.arange(pairs)
    endings = totals[1:, states + 1, each]
    ends = endings.argmax(0)
    paths = np.full((frames, pairs), OUTSIDE)
    state = states - 1
    for frame in range(ends.max(), -1, -1):
        on = np.flatnonzero((ends >= frame) & (state >= 0))
        if not len(on):
            continue
        here = paths[frame, on] = state[on]
        row, place = totals[frame].ravel(), here * pairs + on
        stay, step, skip = row[place + 2 * pairs], row[place + pairs], row[place] - SKIP_COST
        state[on] = here - np.where(skip > np.maximum(stay, step), 2, step > stay)
    return endings.max(0), paths
