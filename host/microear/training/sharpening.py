"""Turning each template away from the sounds that would nearly pass for it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from microear.training.alignment import Floats
from microear.training.examples import Example
from microear.training.hearing import Heard
from microear.training.templates import UNIT, Template, fit_template, search, stacked, unit
from microear_codegen.spec.embedding import GAIN_BITS

MOST_CLIPS = 1200
HARDEST = 80  # of the other words' clips, only this many are followed after the first search
ALIGNMENTS = 2
STEPS = 14  # for each alignment
RATE = 0.5
PULL = 0.06  # back towards the plain average, each step
BOUNDARY = 0.4  # of the expected score: own takes should lie above this, and others below
SOFTNESS = 10  # units of score
TWIN = 1.0  # a clip that reaches this share of the expected score cannot be told apart


def _sharpened(
    template: Template, directions: Floats, background: Floats, own: NDArray
) -> Template:
    average = means = unit(template.directions.astype(np.float32))
    scores = search(directions, background, means)[0]
    before = np.median(scores[own])
    others = np.flatnonzero(~own & (scores < TWIN * max(template.expected, before)))
    kept = np.r_[np.flatnonzero(own), others[np.argsort(-scores[others])[:HARDEST]]]
    directions, background, own = directions[kept], background[kept], own[kept]
    for _ in range(ALIGNMENTS):
        scores, paths = search(directions, background, means)
        sums = (paths @ directions).reshape(len(kept), -1) / (1 << GAIN_BITS)
        rest = scores - sums @ means.ravel()
        scale = np.linalg.norm(sums[own].sum(0).reshape(means.shape), axis=1).mean() + 1e-6
        for _ in range(STEPS):
            scores = (rest + sums @ means.ravel()).astype(np.float32)
            accepted = 0.5 + np.tanh((scores - BOUNDARY * template.expected) / (2 * SOFTNESS)) / 2
            slope = ((own - accepted) @ sums).reshape(means.shape)
            slope -= means * (slope * means).sum(1, keepdims=True)
            means = unit(means + RATE * slope / scale + PULL * (average - means)).astype(np.float32)
    expected = max(template.expected + np.median(scores[own]) - before, template.expected / 2)
    return replace(template, directions=np.rint(means * UNIT).astype(int), expected=round(expected))


def _spread(examples: Sequence[Example], most: int) -> list[Heard]:
    clips = [version for example in examples for version in example.versions]
    return [clips[n] for n in np.linspace(0, len(clips), min(most, len(clips)), False, dtype=int)]


def fit_vocabulary(
    words: Sequence[Sequence[Example]], states: Sequence[int], unknown: Sequence[Example] = ()
) -> list[Template]:
    """A template for each word's examples, set against the other words and the unknown ones."""
    groups = [*words, unknown]
    share = max(MOST_CLIPS // len(groups), 4)
    chosen = [_spread(group, share) for group in groups]
    owners = np.repeat(range(len(groups)), [len(clips) for clips in chosen])
    clips = stacked([clip for clips in chosen for clip in clips])
    return [
        _sharpened(fit_template(examples, count), *clips, owners == word)
        for word, (examples, count) in enumerate(zip(words, states, strict=True))
    ]
