"""Clips against every word, through the network and the search, and the slopes of those scores."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from microear.training.alignment import OUTSIDE, UNUSABLE, Floats, Search
from microear.training.templates import UNIT, Template, unit
from microear.training.tuning.network import Network
from microear.training.tuning.practice import Practice
from microear_codegen.spec.embedding import DIMENSIONS, DOUBT, GAIN_BITS, OUTPUTS

GAIN = np.float32(1 / (1 << GAIN_BITS))
DOUBT_WEIGHT = 0.25
NEGLIGIBLE = 0.01  # an error that is not worth following a path back for
SURVEYED = 128  # clips at a time


class Survey(NamedTuple):
    """Each field has the clips on its second axis."""

    scores: Floats
    ideals: Floats  # what a perfect template would have scored
    outputs: Floats
    lengths: Floats


def lengths_of(outputs: Floats) -> Floats:
    directions = outputs[..., :DIMENSIONS]
    return np.sqrt(np.einsum("...d,...d->...", directions, directions)) + 1e-3


class Scorer:
    def __init__(self, embedding: dict[str, Any], templates: list[Template], frames: int) -> None:
        self.network = Network(embedding["network"], frames)
        self.strictness = embedding["strictness"] / 256
        self.states = np.array([len(template.directions) for template in templates])
        self.means = np.zeros((self.states.max(), len(templates), DIMENSIONS), np.float32)
        for word, template in enumerate(templates):
            self.means[: self.states[word], word] = template.means

    def parameters(self) -> tuple[Floats, Floats, Floats]:
        return self.network.weights, self.network.biases, self.means

    def move(self, changes: Iterable[Floats]) -> None:
        for values, change in zip(self.parameters(), changes, strict=True):
            values += change
        self.means = unit(self.means)

    def raise_background(self, score: float) -> None:
        """So that every frame gains this much less."""
        neuron = DOUBT - OUTPUTS
        self.network.biases[neuron] += score / (
            GAIN * DOUBT_WEIGHT * (1 + self.network.echoes[neuron])
        )

    def directions(self) -> list[NDArray[np.int64]]:
        chains = np.rint(self.means * UNIT).astype(np.int64)
        return [chains[:count, word] for word, count in enumerate(self.states)]

    def scores(self, clips: Practice, noise: Floats | None = None) -> Floats:
        """(words, clips)."""
        self.outputs = self.network.forward(clips.inputs, clips.live, noise)
        self.lengths = lengths_of(self.outputs)
        self.background = self.lengths * self.strictness + self.outputs[..., DOUBT] * DOUBT_WEIGHT
        self.background += np.float32(UNUSABLE) * ~clips.live
        gains = (GAIN * self.means.reshape(-1, DIMENSIONS)) @ self.outputs[..., :DIMENSIONS].mT
        gains -= GAIN * self.background[:, None]
        states = np.repeat(self.states, clips.count)
        self.search = Search(gains.reshape(len(gains), len(self.means), -1), states)
        return self.search.scores.reshape(len(self.states), -1)

    def survey(self, practice: Practice) -> Survey:
        parts = []
        for first in range(0, practice.count, SURVEYED):
            scores = self.scores(practice.part(slice(first, first + SURVEYED)))
            ideals = GAIN * (self.lengths - self.background).clip(0).sum(0, keepdims=True)
            parts.append((scores, ideals, self.outputs, self.lengths))
        return Survey(*(np.concatenate(field, axis=1) for field in zip(*parts, strict=True)))

    def backward(self, errors: Floats, outputs: Floats, lengths: Floats) -> tuple[Floats, ...]:
        """The slopes of `parameters`, from those of the last scores, outputs and lengths."""
        pairs = np.flatnonzero(np.abs(errors) > NEGLIGIBLE)
        paths = self.search.paths(pairs)
        frames, column = np.nonzero(paths != OUTSIDE)
        words, clips = np.unravel_index(pairs[column], errors.shape)
        gains = np.zeros((*self.lengths.shape, *self.means.shape[:2]), np.float32)
        gains[frames, clips, paths[frames, column], words] = GAIN * errors[words, clips]
        gains = gains.reshape(self.lengths.size, -1)

        directions = self.outputs[..., :DIMENSIONS]
        means = (gains.T @ directions.reshape(-1, DIMENSIONS)).reshape(self.means.shape)
        means -= self.means * (means * self.means).sum(-1, keepdims=True)
        background = -(gains @ np.ones(gains.shape[1], np.float32)).reshape(lengths.shape)
        along = (lengths + self.strictness * background) / self.lengths
        outputs[..., :DIMENSIONS] += directions * along[..., None]
        outputs[..., :DIMENSIONS] += (gains @ self.means.reshape(-1, DIMENSIONS)).reshape(
            directions.shape
        )
        outputs[..., DOUBT] += DOUBT_WEIGHT * background
        return *self.network.backward(outputs), means
