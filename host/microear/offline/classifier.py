"""One label for a trial, from networks: letters, and the speaker paper."""

import numpy as np

from microear.offline.branches import run_networks, train_networks
from microear.offline.features import Features
from microear.offline.job import Job, State
from microear.offline.settings import Settings


def fit(job: Job) -> tuple[State, dict[int, str]]:
    """What was learned, and the answers for rows that it was not learned from."""
    classes = sorted(set(job.labels))
    targets = [classes.index(label) for label in job.labels]
    state = train_networks(job, targets, len(classes)) | {"classes": classes}
    answers = predict(job.settings, state, [job.features[row] for row in job.validation])
    return state, dict(zip(job.validation, answers, strict=True))


def predict(settings: Settings, state: State, features: list[Features]) -> list[str]:
    outputs = run_networks(settings, state, features)
    return [state["classes"][np.sum(scores, axis=0).argmax()] for scores in outputs]
