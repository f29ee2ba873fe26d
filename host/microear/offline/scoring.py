"""Scores, each with its confidence interval, its chance level and a shuffled-label control."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import jiwer
import numpy as np
from scipy import stats

ACCURACY, WER = "accuracy", "wer"
RESAMPLES = 2000
SHUFFLES = 20
GUESSES = 20


@dataclass(frozen=True)
class Score:
    """All are fractions. `low` and `high` bound the 95% confidence interval."""

    metric: str
    value: float
    low: float
    high: float
    chance: float  # of the best answer that ignores the signal
    shuffled: float  # of these answers against the labels in a random order
    rows: int
    count: int  # rows for accuracy, words for WER

    def __str__(self) -> str:
        return f"{self.value:.1%} ({100 * self.low:.1f} to {100 * self.high:.1f})"

    def describe(self) -> str:
        name, unit = ("WER", "words") if self.metric == WER else ("accuracy", "rows")
        return (
            f"{name} {self.value:.1%} on {self.count} {unit}; 95% interval {self.low:.1%} to "
            f"{self.high:.1%}; chance {self.chance:.1%}; shuffled labels {self.shuffled:.1%}"
        )


def word_errors(truths: Sequence[str], answers: Sequence[str]) -> np.ndarray:
    alignments = jiwer.process_words(list(truths), list(answers)).alignments
    return np.array(
        [
            sum(
                max(edit.ref_end_idx - edit.ref_start_idx, edit.hyp_end_idx - edit.hyp_start_idx)
                for edit in edits
                if edit.type != "equal"
            )
            for edits in alignments
        ]
    )


def _tally(metric: str, truths: Sequence[str], answers: Sequence[str]) -> np.ndarray:
    """For each row: its word errors, or whether it is right."""
    return word_errors(truths, answers) if metric == WER else np.equal(truths, answers).astype(int)


def _interval(
    tally: np.ndarray, sizes: np.ndarray, clusters: Sequence[int], rng: np.random.Generator
) -> tuple[float, float]:
    """The wider of Wilson's interval and a bootstrap of whole clusters."""
    wilson = stats.binomtest(min(tally.sum(), sizes.sum()), sizes.sum()).proportion_ci(
        method="wilson"
    )
    members = np.unique(clusters, return_inverse=True)[1]
    tally, sizes = np.bincount(members, tally), np.bincount(members, sizes)
    draws = (rng.integers(len(tally), size=len(tally)) for _ in range(RESAMPLES))
    low, high = np.percentile(
        [tally[draw].sum() / sizes[draw].sum() for draw in draws], [2.5, 97.5]
    )
    return float(min(low, wilson.low)), float(max(high, wilson.high))


def score(
    metric: str, truths: Sequence[str], answers: Sequence[str], clusters: Sequence[int]
) -> Score:
    """Letter case is ignored. Rows with one number in `clusters` are not independent."""
    rng = np.random.default_rng(0)
    truths, answers = [t.casefold() for t in truths], [a.casefold() for a in answers]
    sizes = np.array([len(truth.split()) if metric == WER else 1 for truth in truths])
    count = int(sizes.sum())

    def rate(guesses: Sequence[str]) -> float:
        return float(_tally(metric, truths, guesses).sum() / count)

    common = [text for text, _ in Counter(truths).most_common(GUESSES if metric == WER else 1)]
    blind = [rate([guess] * len(truths)) for guess in common]
    orders = (rng.permutation(len(answers)) for _ in range(SHUFFLES))
    shuffled = float(np.mean([rate([answers[row] for row in order]) for order in orders]))
    low, high = _interval(_tally(metric, truths, answers), sizes, clusters, rng)
    return Score(metric, rate(answers), low, high, min(1.0, *blind), shuffled, len(truths), count)
