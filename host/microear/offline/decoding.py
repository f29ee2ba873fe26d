"""CTC beam search over any number of streams, with a language model.

The search advances a unit at a time, not a frame at a time, and each stream sums over its own
alignments. Streams therefore need no common frame rate, and lips may move before the sound.
"""

from collections.abc import Sequence

import numpy as np

from microear.offline.language_model import LanguageModel

BEAM = 16
MARGIN = 15.0  # a prefix this far under a finished sentence is dropped
FLOOR = -60.0  # for log-probabilities, which keeps running sums finite

Sentence = tuple[int, ...]


def _stay(entering: np.ndarray, log_probs: np.ndarray) -> np.ndarray:
    """Solve p[t + 1] = (p[t] + entering[t]) * probs[t] for every t at once, in logarithms."""
    through = np.cumsum(log_probs, axis=-1)
    result = np.full(entering.shape, -np.inf)
    result[:, 1:] = through + np.logaddexp.accumulate(
        entering[:, :-1] - through + log_probs, axis=1
    )
    return result


class _Stream:
    """For each prefix and count of frames: the log-probability of ending in a unit, or a blank."""

    def __init__(self, log_probs: np.ndarray) -> None:
        self.log_probs = np.maximum(log_probs, FLOOR)
        self.probs = np.exp(self.log_probs)
        self.in_blank = np.append(0, np.cumsum(self.log_probs[:, 0]))[None]
        self.either = self.in_blank

    def continuations(self, last: np.ndarray) -> np.ndarray:
        """Prefixes by units: that the text starts with prefix and unit; in column 0, is prefix."""
        peak = self.either.max(axis=1, keepdims=True)
        sums = np.exp(self.either[:, :-1] - peak) @ self.probs
        after_blank = np.exp(self.in_blank[:, :-1] - peak) * self.probs[:, last].T
        sums[np.arange(len(last)), last] = after_blank.sum(axis=1)  # a repeat needs a blank first
        with np.errstate(divide="ignore"):
            scores = np.log(sums) + peak
        scores[:, 0] = self.either[:, -1]
        return scores

    def extend(self, parents: np.ndarray, units: np.ndarray, repeats: np.ndarray) -> None:
        entering = np.where(repeats[:, None], self.in_blank[parents], self.either[parents])
        in_unit = _stay(entering, self.log_probs[:, units].T)
        self.in_blank = _stay(in_unit, self.log_probs[:, 0])
        self.either = np.logaddexp(in_unit, self.in_blank)


def beam_search(
    log_probs: Sequence[np.ndarray],
    language: LanguageModel,
    weights: Sequence[float],
    beam: int = BEAM,
) -> list[tuple[float, Sentence]]:
    """Sentences with their scores, best first.

    Each of `log_probs` is frames by units, with the blank first. `weights` has a positive weight
    for each, then the language model's, then a bonus for each unit.
    """
    *trust, language_weight, bonus = weights
    streams = [_Stream(one) for one in log_probs]
    prefixes: list[Sentence] = [()]
    so_far, last = np.zeros(1), np.zeros(1, int)
    finished: list[tuple[float, Sentence]] = []
    while True:
        priors = so_far[:, None] + language_weight * np.stack([*map(language.following, prefixes)])
        priors[:, 1:] += bonus
        scores = priors + sum(
            w * s.continuations(last) for w, s in zip(trust, streams, strict=True)
        )
        finished = sorted([*finished, *zip(scores[:, 0].tolist(), prefixes, strict=True)])[-beam:]
        scores[:, 0] = -np.inf
        best = np.argsort(-scores, axis=None)[:beam]
        best = best[scores.flat[best] > finished[-1][0] - MARGIN]
        if not len(best):
            return [entry for entry in reversed(finished) if entry[0] > -np.inf]
        parents, units = np.divmod(best, scores.shape[1])
        for stream in streams:
            stream.extend(parents, units, units == last[parents])
        prefixes = [(*prefixes[p], int(unit)) for p, unit in zip(parents, units, strict=True)]
        so_far, last = priors[parents, units], units
