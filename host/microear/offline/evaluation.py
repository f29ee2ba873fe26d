"""A model's answers on a test set, scored as a whole and in parts."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from microear.offline import scoring, splits
from microear.offline.manifest import Row
from microear.offline.scoring import Score
from microear.offline.trials import Trial

CONFUSABLE_SETS = {"E set": "BCDEPTGVZ", "A set": "JK", "EH set": "MNFS", "AH set": "IYR"}


def confusable_set(row: Row) -> str:
    letter = row.label.upper()
    return next((name for name, own in CONFUSABLE_SETS.items() if letter in tuple(own)), "")


PARTS: dict[str, Callable[[Row], str]] = {
    "label": lambda row: row.label,
    "set": confusable_set,
    "group": lambda row: row.group,
}


@dataclass(frozen=True)
class Evaluation:
    task: str
    trials: list[Trial]  # without their signals
    predictions: list[str]

    @classmethod
    def of(cls, task: str, trials: list[Trial], predictions: list[str]) -> "Evaluation":
        return cls(task, [replace(trial, signals={}) for trial in trials], predictions)

    @cached_property
    def score(self) -> Score:
        metric = scoring.WER if self.task == "transcribe" else scoring.ACCURACY
        labels = [trial.row.label for trial in self.trials]
        return scoring.score(metric, labels, self.predictions, splits.clusters_of(self.trials))

    def _part(self, rows: list[int]) -> Score:
        trials, answers = [self.trials[r] for r in rows], [self.predictions[r] for r in rows]
        return Evaluation(self.task, trials, answers).score

    def by(self, part: str) -> dict[str, Score]:
        """Scores for each "label", confusable "set" or "group"."""
        members = defaultdict(list)
        for row, trial in enumerate(self.trials):
            if name := PARTS[part](trial.row):
                members[name].append(row)
        scores = {name: self._part(members[name]) for name in sorted(members)}
        if part != "label" or self.task == "transcribe":
            return scores
        # Among one label's rows a blind guess can always be right, so the whole test sets chance.
        chance, shuffled = self.score.chance, self.score.shuffled
        return {name: replace(s, chance=chance, shuffled=shuffled) for name, s in scores.items()}
