"""Training and running all the networks of a recipe."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from microear.offline import loop, recipes
from microear.offline.features import Features
from microear.offline.job import Job, State
from microear.offline.settings import Settings


def train_networks(job: Job, targets: Sequence[Any], outputs: int, letters: int = 0) -> State:
    widths = {name: stream.shape[-1] for name, stream in job.features[0].items()}
    sizes: State = {
        "widths": widths,
        "outputs": outputs,
        "letters": letters,
        "rows": len(job.training),
    }
    training, validation = (
        [(job.features[row], targets[row]) for row in rows]
        for rows in (job.training, job.validation)
    )
    trained = {}
    for branch in recipes.branches(job.settings, **sizes):
        seed = job.settings.seed, *branch.name.encode()
        trained[branch.name] = loop.train_branch(
            branch, training, validation, seed, job.checkpoints
        )
    return {"sizes": sizes, "branches": trained}


def run_networks(
    settings: Settings, state: State, features: Sequence[Features]
) -> Iterator[tuple[np.ndarray, ...]]:
    """For each trial, the log-probabilities of every network whose inputs the trials have."""
    outputs = [
        loop.infer(branch, state["branches"][branch.name]["weights"], features)
        for branch in recipes.branches(settings, **state["sizes"])
        if features and all(name in features[0] for name in branch.inputs)
    ]
    return zip(*outputs, strict=True)
