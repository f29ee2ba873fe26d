"""From a word's examples to its chain of states."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from microear.training.alignment import (
    FRAMES_PER_STATE,
    UNUSABLE,
    Floats,
    Search,
    even_shares,
    states_for,
)
from microear.training.examples import Example
from microear.training.hearing import Heard
from microear_codegen.spec.chains import EXPECTED_BITS
from microear_codegen.spec.embedding import DIMENSIONS, GAIN_BITS

ALIGNMENTS = 2
EVEN_WEIGHT = 0.3  # the even split keeps a say, so that a state that every path skips has a value
EXPECTED_SHARE = 0.55  # of its ideal score, what a second take of a word usually reaches
SLOWEST_PACE = 4.5  # frames a state, when the board is short of room
UNIT = 127


@dataclass(frozen=True)
class Template:
    directions: NDArray[np.int64]  # (states, DIMENSIONS)
    frames: int
    expected: int  # the score of a take that it was not made from

    @property
    def means(self) -> Floats:
        return unit(self.directions.astype(np.float32))

    @property
    def header(self) -> list[int]:
        expected = min(max(self.expected >> EXPECTED_BITS, 1), 255)
        return [len(self.directions), min(self.frames, 255), expected]


def usual_length(examples: Sequence[Example]) -> int:
    return round(float(np.median([example.length for example in examples])))


def share_states(lengths: Sequence[int], budget: int) -> list[int]:
    """States follow each word's length, and grow longer until they fit the budget."""
    for pace in np.linspace(FRAMES_PER_STATE, SLOWEST_PACE, 40):
        states = [states_for(length, pace) for length in lengths]
        if sum(states) <= budget:
            break
    return states


def stacked(versions: Sequence[Heard]) -> tuple[Floats, Floats]:
    """Directions and backgrounds, padded to one length with frames that no path can use."""
    longest = max(len(version.background) for version in versions)
    directions = np.zeros((len(versions), longest, DIMENSIONS), np.float32)
    background = np.full((len(versions), longest), UNUSABLE, np.float32)
    for row, version in enumerate(versions):
        directions[row, : len(version.background)] = version.directions
        background[row, : len(version.background)] = version.background
    return directions, background


def unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)


def search(directions: Floats, background: Floats, means: Floats) -> tuple[Floats, Floats]:
    """Each clip's score, and its (states, frames) path, against one chain or a chain each."""
    gains = (means @ directions.swapaxes(1, 2) - background[:, None]) / (1 << GAIN_BITS)
    states = gains.shape[1]
    found = Search(np.ascontiguousarray(gains.T), np.full(len(gains), states))
    return found.scores, (found.paths().T[:, None] == np.arange(states)[:, None]).astype(np.float32)


def fit_template(examples: Sequence[Example], states: int) -> Template:
    owners = np.repeat(range(len(examples)), [len(example.versions) for example in examples])
    directions, background = stacked([v for example in examples for v in example.versions])
    frames = directions.shape[1]
    even = np.stack([even_shares(e.start, e.stop, states, frames) for e in examples])[owners]
    sums = evenly = even @ directions
    for _ in range(ALIGNMENTS):
        sums = search(directions, background, unit(sums.sum(0)))[1] @ directions
        sums += EVEN_WEIGHT * evenly

    plain = np.searchsorted(owners, range(len(examples)))
    ideal = (np.linalg.norm(directions[plain], axis=2) - background[plain]).clip(0).sum(1)
    expected = EXPECTED_SHARE * float(np.median(ideal)) / (1 << GAIN_BITS)
    if len(examples) > 1:
        without_own = unit(sums.sum(0) - np.add.reduceat(sums, plain))
        left_out = float(np.median(search(directions[plain], background[plain], without_own)[0]))
        expected = (expected + (len(examples) - 1) * max(left_out, expected / 2)) / len(examples)
    chain = np.rint(unit(sums.sum(0)) * UNIT).astype(np.int64)
    return Template(chain, usual_length(examples), round(expected))
