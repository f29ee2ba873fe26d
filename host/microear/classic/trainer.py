"""Templates by optimal shift: move each take to where it best fits the mean, and repeat."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from microear import audio
from microear.classic.stages import all_shifts, first_utterance
from microear.classic.takes import Takes, Utterance, read_takes
from microear.datasets import Dataset
from microear.errors import MicroearError
from microear.model import Model
from microear_codegen.blueprint import Blueprint
from microear_codegen.design import MAX_CLASSIC_BANDS, BankDesign, design_classic_bank
from microear_codegen.spec.classic import (
    MAX_DISTANCE,
    MAX_SHIFT,
    SEGMENT_SAMPLES,
    SEGMENTS,
    SUB_SHIFTS,
    WEIGHT_BITS,
    weight,
)

Values = NDArray[np.int64]
Template = tuple[Values, Values]  # means, and standard deviations times 100
ROUNDS = 8
FOLDS = 10
# The limit is this many times the distance that nine in ten held-out takes stay within.
LIMIT_MARGIN = 1.5


def _distances(shifted: Values, template: Template, bands: int) -> Values:
    means, deviations = template
    weights = [weight(n, int(deviation), bands) for n, deviation in enumerate(deviations)]
    return np.abs(shifted - means) @ np.array(weights) >> WEIGHT_BITS


def _placements(takes: list[Utterance], bands: int) -> Values:
    """Training looks three times as far as recognition: a click can start a take early."""
    step = 2 * MAX_SHIFT // SUB_SHIFTS * (bands + 1)
    padded = np.pad(takes, ((0, 0), (step, step)))
    moves = [padded[:, start : start + len(takes[0])] for start in (2 * step, step, 0)]
    return np.concatenate([[all_shifts(take, bands) for take in moved] for moved in moves], axis=1)


def _fit(shifted: Values, bands: int) -> Template:
    """`shifted` is indexed by take, shift and value."""
    takes = np.arange(len(shifted))
    chosen = np.full(len(shifted), shifted.shape[1] // 2)
    for _ in range(ROUNDS):
        aligned = shifted[takes, chosen]
        means = aligned.mean(0)
        # Estimated from the absolute differences, which one odd take sways less than their squares.
        deviations = np.sqrt(np.pi / 2) * np.abs(aligned - means).mean(0)
        template = np.rint(means).astype(int), np.rint(100 * deviations).astype(int)
        chosen = _distances(shifted, template, bands).argmin(1)
    return template


def fit_template(takes: list[Utterance], bands: int) -> Template:
    return _fit(_placements(takes, bands), bands)


def _steadied(template: Template, typical: Values) -> Template:
    """Otherwise a word with untidy takes is near to everything."""
    means, deviations = template
    return means, (deviations + typical) // 2


def _limit(by_word: list[Values], typical: Values, bands: int) -> int:
    """With too few takes to hold any out, only what reaches the largest distance is rejected."""
    held_out: list[int] = []
    for shifted in by_word:
        folds = np.arange(len(shifted)) % FOLDS
        for fold in np.unique(folds) if len(shifted) > 2 else ():
            template = _steadied(_fit(shifted[folds != fold], bands), typical)
            held_out += _distances(shifted[folds == fold], template, bands).min(1).tolist()
    return (
        min(int(LIMIT_MARGIN * np.quantile(held_out, 0.9)) + 1, MAX_DISTANCE)
        if held_out
        else MAX_DISTANCE
    )


def takes_of(dataset: Dataset, design: BankDesign) -> Takes:
    """What a board would collect from each recording."""
    takes = Takes(len(design.bands), {word: [] for word in dataset.words})
    for take in dataset.takes:
        samples = audio.to_samples(take.audio, design.sample_rate)
        padded = np.pad(
            samples, (0, (SEGMENTS + 1) * SEGMENT_SAMPLES), constant_values=round(samples.mean())
        )
        if (utterance := first_utterance(design, padded)) is None:
            raise MicroearError(f"{take.path} is too quiet for the classic kind. Record it again.")
        takes.by_word[take.word].append(utterance)
    return takes


def train_classic(data: Dataset | str | Path, bands: int | None = None) -> Model:
    """`data` is a data set at 8 kHz, or a takes file, which sets the number of bands."""
    if bands is not None and not 2 <= bands <= MAX_CLASSIC_BANDS:
        raise MicroearError(f"A classic model has 2 to {MAX_CLASSIC_BANDS} bands, not {bands}.")
    if isinstance(data, Dataset):
        takes = takes_of(data, design_classic_bank(bands or 4))
    else:
        takes = read_takes(data)
    if empty := [word for word, found in takes.by_word.items() if not found]:
        raise MicroearError(f"{data} has no take of {empty[0]!r}. Record one, or remove the word.")
    by_word = [_placements(found, takes.bands) for found in takes.by_word.values()]
    templates = [_fit(shifted, takes.bands) for shifted in by_word]
    typical = np.mean([deviations for _, deviations in templates], axis=0).astype(int)
    means, deviations = zip(*(_steadied(template, typical) for template in templates), strict=True)
    parameters = {
        "means": np.ravel(means).tolist(),
        "deviations": np.ravel(deviations).tolist(),
        "limit": _limit(by_word, typical, takes.bands),
    }
    blueprint = Blueprint(
        "classic", tuple(takes.by_word), design_classic_bank(takes.bands), parameters
    )
    return Model(blueprint, {"notes": [f"It rejects beyond a distance of {parameters['limit']}."]})
