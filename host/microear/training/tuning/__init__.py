"""Tuning the embedding and the templates together, to one vocabulary and its voices."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from microear.progress import track
from microear.training.alignment import Floats
from microear.training.hearing import FrontEnd
from microear.training.parameters import Tables
from microear.training.sharpening import chances
from microear.training.templates import Template
from microear.training.tuning.practice import TAIL, Practice
from microear.training.tuning.scoring import Scorer, Survey
from microear_codegen.spec.embedding import DIMENSIONS, DOUBT, WIDTH

STEPS, BATCH = 300, 32
RATES = (1.0, 0.5, 0.007)  # of weights, biases and directions
SHAKE = 3  # noise in the hidden layers, so that they do not learn the takes by heart
SOFTNESS = 10  # units of score
USUAL_SHARE = 0.6  # of a clip's ideal score, what its own word reaches
# Shares of that usual score: a word's lead over its rivals, and the most for any other sound.
MARGIN, CEILING = 0.5, 0.4
# The verifier was fitted to the shipped lengths, doubt and speech level, so these are held near.
HOLD_LENGTH, HOLD_REST = 0.001, 0.0005
LINGERING = 0.045  # against any gain after a word, which would delay the answer
FAMILIARITY = 1.07  # takes that were tuned on score about this much more than new ones
# For one take a word and for many: the share of the change that is kept. More would overfit.
TAKES, KEPT = (1, 8), (0.42, 0.6)


def errors_of(scores: Floats, usual: Floats, own: NDArray[np.bool_]) -> Floats:
    """The slope of the loss for each score: a clip's own word must win, and all others stay low."""
    margins = MARGIN * usual * (own | ~own.any(0))
    too_high = (1 + np.tanh((scores - CEILING * usual) / (2 * SOFTNESS))) / 2
    errors = chances((scores - margins) / SOFTNESS) + np.where(own, -1, too_high)
    return errors.astype(np.float32)


def holding(
    scorer: Scorer, before: Survey, chosen: NDArray, live: NDArray
) -> tuple[Floats, Floats]:
    """The slopes that hold the last outputs, and their lengths, whatever the scores need."""
    outputs = (scorer.outputs - before.outputs[:, chosen]) * live[..., None] * HOLD_REST
    outputs[..., :DIMENSIONS] = 0
    outputs[-TAIL:, :, DOUBT] -= LINGERING * (scorer.lengths + 2 > scorer.background)[-TAIL:]
    return outputs, (scorer.lengths - before.lengths[:, chosen]) * live * HOLD_LENGTH


def descend(
    scorer: Scorer, practice: Practice, before: Survey, usual: Floats, random: Generator
) -> None:
    """By Adam, at a falling rate."""
    rows = len(practice.live) * BATCH
    noise = SHAKE * random.standard_normal((2, 2 * rows, WIDTH), np.float32)
    moments = [(np.zeros_like(values), np.zeros_like(values)) for values in scorer.parameters()]
    for step in track(range(STEPS), "Tuning"):
        chosen, first = random.integers(usual.shape[1], size=BATCH), random.integers(rows)
        clips = practice.part(chosen)
        scores = scorer.scores(clips, noise[:, first : first + rows])
        errors = errors_of(scores, usual[:, chosen], clips.own)
        slopes = scorer.backward(errors, *holding(scorer, before, chosen, clips.live))
        pace = (1 - 0.95 * step / STEPS) * (1 - 0.99 ** (step + 1)) ** 0.5
        for slope, (mean, square) in zip(slopes, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
        scorer.move(
            -rate * pace * mean / (np.sqrt(square) + 1e-6)
            for rate, (mean, square) in zip(RATES, moments, strict=True)
        )


def tune(
    templates: list[Template], practice: Practice, takes: float, front: FrontEnd, random: Generator
) -> tuple[list[Template], Tables]:
    """New templates, and the weights that they go with. There were `takes` of each word."""
    scorer = Scorer(front.embedding(), templates, len(practice.live))
    start = [values.copy() for values in scorer.parameters()]
    before = scorer.survey(practice)
    expected = np.array([[template.expected] for template in templates])
    usual = expected**0.25 * (USUAL_SHARE * before.ideals) ** 0.75
    descend(scorer, practice, before, usual, random)
    undone = 1 - float(np.interp(takes, TAKES, KEPT))
    scorer.move(undone * (old - new) for old, new in zip(start, scorer.parameters(), strict=True))

    # The words must score as they did, or the verifier would be stricter or more lenient.
    gains = scorer.survey(practice).scores - FAMILIARITY * before.scores
    frames = np.mean([template.frames for template in templates])
    scorer.raise_background(gains[practice.own].mean() / frames)
    turned = zip(templates, scorer.directions(), strict=True)
    tables = scorer.network.tables()
    return [replace(template, directions=chain) for template, chain in turned], tables
