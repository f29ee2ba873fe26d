"""Turning the templates apart, so that each clip's own word wins by a margin.

Only rivals that come close are turned. Pushing every other word down would lower the scores of
noisy takes too, and would not help to refuse words that training never heard.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from microear.training.alignment import Floats
from microear.training.examples import Example
from microear.training.hearing import Heard
from microear.training.templates import UNIT, Template, fit_template, search, stacked, unit
from microear_codegen.spec.embedding import DIMENSIONS, GAIN_BITS

MOST_CLIPS = 1200
HARDEST = 80  # of the other words' clips, only this many are followed after the first search
ALIGNMENTS = 2
STEPS = 14  # for each alignment
RATE = 0.5
PULL = 0.06  # back towards the plain average, each step
SOFTNESS = 12  # units of score
# Each pair is for one take and for many: a few takes do not show what a word can do without.
TAKES = (1, 8)
MARGINS = (0.4, 0.6)  # of the expected score: a word's lead over rivals, its most for an unknown
WHITENINGS = (0, 0.08)
FEWEST_STATES = 80  # fewer say little about what is usual for a voice


@dataclass
class Chain:
    """While its paths through some clips stay put, its scores are linear in its directions."""

    average: Floats
    means: Floats
    clips: NDArray[np.intp]
    own: NDArray[np.bool_]

    def align(self, directions: Floats, background: Floats) -> None:
        heard = directions[self.clips]
        scores, paths = search(heard, background[self.clips], self.means)
        sums = paths @ heard / (1 << GAIN_BITS)
        self.scale = np.linalg.norm(sums[self.own].sum(0), axis=1).mean() + 1e-6
        self.sums = sums.reshape(len(sums), -1)
        self.rest = scores - self.sums @ self.means.ravel()

    def scores(self) -> NDArray:
        return self.rest + self.sums @ self.means.ravel()

    def turn(self, errors: NDArray) -> None:
        slope = (errors[self.clips] @ self.sums).reshape(self.means.shape)
        slope -= self.means * (slope * self.means).sum(1, keepdims=True)
        step = RATE * slope / self.scale + PULL * (self.average - self.means)
        self.means = unit(self.means + step).astype(np.float32)

    def in_place_of(self, plain: Template, usual: float) -> Template:
        """`usual` is what its own clips scored before turning; the expected score follows them."""
        expected = plain.expected + np.median(self.scores()[self.own]) - usual
        directions = np.rint(self.means * UNIT).astype(int)
        return replace(
            plain, directions=directions, expected=round(max(expected, plain.expected / 2))
        )


def _spread(examples: Sequence[Example], most: int) -> list[Heard]:
    clips = [version for example in examples for version in example.versions]
    return [clips[n] for n in np.linspace(0, len(clips), min(most, len(clips)), False, dtype=int)]


def chances(leads: NDArray) -> NDArray:
    """Of each word (row) for each clip, beside a last choice of no word that scores zero."""
    best = leads.max(0).clip(0)
    weights = np.exp(leads - best)
    return weights / (weights.sum(0) + np.exp(-best))


def _whitened(chains: Sequence[Floats], strength: float) -> list[Floats]:
    """With less of what this voice's words share, since its unknown words will share that too."""
    states = np.concatenate(chains)
    shared = states.T @ states * (strength * DIMENSIONS / max(len(states), FEWEST_STATES))
    lessen = np.linalg.inv(np.eye(DIMENSIONS) + shared).astype(np.float32)
    return [unit(chain @ lessen) for chain in chains]


def fit_vocabulary(
    words: Sequence[Sequence[Example]], states: Sequence[int], unknown: Sequence[Example] = ()
) -> list[Template]:
    """A template for each word's examples, set against the other words and the unknown ones."""
    templates = list(map(fit_template, words, states))
    chosen = [_spread(group, max(MOST_CLIPS // (len(words) + 1), 4)) for group in (*words, unknown)]
    owners = np.repeat(range(len(chosen)), [len(clips) for clips in chosen])
    clips = stacked([clip for clips in chosen for clip in clips])
    own, is_unknown = owners == np.arange(len(words))[:, None], owners == len(words)
    expected = np.array([[template.expected] for template in templates])

    averages = [template.means for template in templates]
    usual = np.array(
        [
            [np.median(search(clips[0][mine], clips[1][mine], average)[0])]
            for average, mine in zip(averages, own, strict=True)
        ]
    )
    takes = np.median([len(examples) for examples in words])
    averages = _whitened(averages, float(np.interp(takes, TAKES, WHITENINGS)))
    plain = np.array([search(*clips, average)[0] for average in averages])
    margins = np.interp(takes, TAKES, MARGINS) * expected * (own | is_unknown)
    leads = plain - margins
    leads[is_unknown & (plain > np.maximum(expected, usual))] = -np.inf  # it is the word itself
    threats = np.where(own, np.inf, leads - np.where(own, leads, 0).sum(0))
    chains = []
    for average, threat, mine in zip(averages, threats, own, strict=True):
        kept = np.argsort(-threat)[: min(mine.sum() + HARDEST, np.sum(threat > -np.inf))]
        chains.append(Chain(average, average, kept, mine[kept]))

    for _ in range(ALIGNMENTS):
        for chain in chains:
            chain.align(*clips)
        for _ in range(STEPS):
            for chain, lead, margin in zip(chains, leads, margins, strict=True):
                lead[chain.clips] = chain.scores() - margin[chain.clips]
            for chain, errors in zip(chains, own - chances(leads / SOFTNESS), strict=True):
                chain.turn(errors)

    return list(map(Chain.in_place_of, chains, templates, usual[:, 0]))
