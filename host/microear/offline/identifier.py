"""The default for `speaker`: a shrunk linear model for each input, fused by calibrated weights.

A few dozen trials a person are too few for a network, which learns the sitting instead of the
person. Each input scores a person by the logarithm of a distance, as a heavy-tailed distribution
does: a trial that is far from everyone then has little say. Voices in noise get a model and a
weight of their own.
"""

import numpy as np
from scipy import linalg

from microear.offline import augment, calibration
from microear.offline.features import Features
from microear.offline.job import Job, State
from microear.offline.settings import Settings
from microear.offline.splits import folds_of
from microear.offline.traits import describe
from microear.progress import track

NOISY = "noisy audio"
SCORES = "audio", NOISY, "eeg"
SHRINKAGE = {"audio": 0.02, NOISY: 0.02, "eeg": 0.6}
PRIOR_WEIGHTS, LEAST_WEIGHT = (2.0, 0.5, 2.0), 0.01
NOISY_EXAMPLES, MOST_NOISY_COPIES = 2000, 8
NOISY_SNRS = -5, 20
FOLDS = 4


def _fit_discriminant(rows: np.ndarray, people: np.ndarray, shrinkage: float) -> State:
    """Linear discriminant analysis, with the scatter shrunk towards its diagonal."""
    rows = rows.astype(float)
    known, people = np.unique(people, return_inverse=True)
    means = np.stack([rows[people == person].mean(axis=0) for person in range(len(known))])
    spread = np.sqrt((rows - means[people]).var(axis=0) + 1e-3 * rows.var(axis=0) + 1e-12)
    scatter = (rows - means[people]) / spread * np.sqrt((1 - shrinkage) / len(rows))
    apart = ((means - means.mean(axis=0)) / spread).T
    if len(rows) >= rows.shape[1]:
        solved = linalg.solve(scatter.T @ scatter + shrinkage * np.eye(len(apart)), apart)
    else:  # the same by Woodbury's identity, in a matrix as small as the rows are few
        gram = scatter @ scatter.T + shrinkage * np.eye(len(rows))
        solved = (apart - scatter.T @ linalg.solve(gram, scatter @ apart)) / shrinkage
    strengths, axes = linalg.eigh(apart.T @ solved)
    # The means span one axis fewer than there are people. Each gets unit spread within a person.
    projection = solved @ axes[:, 1:] / np.sqrt(np.maximum(strengths[1:], 1e-9)) / spread[:, None]
    return {"projection": projection, "centres": means @ projection}


def _scores(model: State, windows: np.ndarray) -> np.ndarray:
    offsets = (windows @ model["projection"])[:, None] - model["centres"]
    return -np.log1p((offsets**2).mean(axis=-1)).mean(axis=0)


def _columns(models: State, described: Features) -> np.ndarray:
    """People by SCORES. Audio fills one of its two columns, by whether it sounds noisy."""
    columns = np.zeros((len(models[next(iter(described))]["centres"]), len(SCORES)))
    for name, windows in described.items():
        if name == "audio" and _scores(models["gate"], windows).argmax():
            name = NOISY
        columns[:, SCORES.index(name)] = _scores(models[name], windows)
    return columns


def _learn(described: list[Features], people: np.ndarray) -> State:
    windows = {name: np.concatenate([one[name] for one in described]) for name in described[0]}
    models = {
        name: _fit_discriminant(
            rows, np.repeat(people, [len(one[name]) for one in described]), SHRINKAGE[name]
        )
        for name, rows in windows.items()
    }
    if "audio" in windows:
        both = windows["audio"], windows[NOISY]
        is_noisy = np.repeat([0, 1], [len(rows) for rows in both])
        models["gate"] = _fit_discriminant(np.concatenate(both), is_noisy, SHRINKAGE["audio"])
    return models


def fit(job: Job) -> tuple[State, dict[int, str]]:
    """Cross-validate to calibrate and to score, then learn from every row."""
    names, people = np.unique(job.labels, return_inverse=True)
    classes, rate = names.tolist(), job.format.eeg_rate
    rng = np.random.default_rng(job.settings.seed)

    def in_noise(row: int) -> np.ndarray:
        power = augment.with_noise(job.features[row]["audio"], rng, rng.uniform(*NOISY_SNRS))
        return describe({"audio": power}, rate)["audio"]

    clean = [describe(features, rate) for features in job.features]
    taught, hears = clean, "audio" in job.settings.inputs
    if hears:
        copies = range(min(MOST_NOISY_COPIES, 1 + NOISY_EXAMPLES // len(clean)))
        noisy = (np.concatenate([in_noise(row) for _ in copies]) for row in range(len(clean)))
        taught = [one | {NOISY: windows} for one, windows in zip(clean, noisy, strict=True)]
    folds = folds_of(job.trials, job.labels, FOLDS)
    contests, held_out = [], {}
    for fold in track(np.unique(folds), "Cross-validating"):
        rest = np.flatnonzero(folds != fold)
        if len(set(people[rest])) < len(classes):
            continue
        models = _learn([taught[row] for row in rest], people[rest])
        for row in np.flatnonzero(folds == fold).tolist():
            versions = (
                [clean[row], clean[row] | {"audio": in_noise(row)}] if hears else [clean[row]]
            )
            scored = [_columns(models, version) for version in versions]
            held_out[row] = scored[0]
            contests += [np.roll(columns, -people[row], axis=0) for columns in scored]
    weights = calibration.fit_weights(contests, np.array(PRIOR_WEIGHTS), LEAST_WEIGHT)
    state = {"classes": classes, "rate": rate, "models": _learn(taught, people), "weights": weights}
    return state, {row: classes[(columns @ weights).argmax()] for row, columns in held_out.items()}


def predict(settings: Settings, state: State, features: list[Features]) -> list[str]:
    scored = (_columns(state["models"], describe(one, state["rate"])) for one in features)
    return [state["classes"][(columns @ state["weights"]).argmax()] for columns in scored]
