"""A 4-gram model over a transcriber's units. Unit 0 is both the start and the end of a sentence."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

ORDER = 4
CAUTIONS = (1.0, 0.3, 3.0, 10.0, 100.0)


def ngrams_of(sentences: Sequence[Sequence[int]]) -> np.ndarray:
    """A row for each distinct 4-gram: its units, then its count."""
    padded = ([0] * (ORDER - 1) + [*sentence, 0] for sentence in sentences)
    grams = [units[at : at + ORDER] for units in padded for at in range(len(units) - ORDER + 1)]
    return np.column_stack(np.unique(grams, axis=0, return_counts=True)).astype(np.int32)


class LanguageModel:
    """Witten-Bell interpolation. A context length's `caution` scales its share for the unseen."""

    def __init__(
        self, ngrams: np.ndarray, size: int, caution: Sequence[float] = (1.0,) * ORDER
    ) -> None:
        self.size, self.caution = size, list(caution)
        self.counts: dict[tuple[int, ...], dict[int, int]] = defaultdict(lambda: defaultdict(int))
        for *context, unit, count in ngrams.tolist():
            for dropped in range(ORDER):
                self.counts[tuple(context[dropped:])][unit] += count
        self._after = lru_cache(4096)(self._interpolate)

    def _interpolate(self, context: tuple[int, ...]) -> np.ndarray:
        shorter = self._after(context[1:]) if context else np.full(self.size, 1 / self.size)
        if context not in self.counts:
            return shorter
        seen = self.counts[context]
        mass = shorter * len(seen) * self.caution[len(context)]
        mass[list(seen)] += list(seen.values())
        return mass / mass.sum()

    def following(self, prefix: Sequence[int]) -> np.ndarray:
        """The log-probability of each unit after `prefix`."""
        return np.log(self._after(((0,) * ORDER + tuple(prefix))[1 - ORDER :]))

    def score(self, sentence: Sequence[int]) -> float:
        return sum(self.following(sentence[:at])[unit] for at, unit in enumerate([*sentence, 0]))

    def tune(self, held_out: Sequence[Sequence[int]]) -> None:
        """Trust long contexts only as far as they predict new sentences."""

        def likelihood(length: int, caution: float) -> float:
            self.caution[length] = caution
            self._after.cache_clear()
            return sum(map(self.score, held_out))

        for length in reversed(range(1, ORDER)):
            likelihood(length, max((likelihood(length, c), c == 1, c) for c in CAUTIONS)[2])
