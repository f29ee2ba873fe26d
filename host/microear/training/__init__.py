"""From takes to a model."""

from os import PathLike

import numpy as np

from microear import audio, datasets
from microear.boards import find_board
from microear.engine import frames_of
from microear.model import Model
from microear_codegen.blueprint import Blueprint
from microear_codegen.design import design_bank
from microear_codegen.spec.template import DIMENSIONS, STATES, Features


def train(
    data: str | PathLike[str] | datasets.Dataset,
    kind: str = "auto",
    board: str = "nano",
    seed: int = 0,
) -> Model:
    """Train a model on a folder of takes."""
    find_board(board)
    dataset = data if isinstance(data, datasets.Dataset) else datasets.load(data)
    bank = design_bank()
    weights = np.reshape(Features(len(bank.bands)).weights.values, (DIMENSIONS, -1))
    parts = {word: [[] for _ in range(STATES)] for word in dataset.words}
    for take in dataset.takes:
        frames = frames_of(bank, audio.to_samples(take.audio))[0].astype(int)
        loud = np.flatnonzero(frames.max(1) > frames.max() - 36)
        values = np.clip((frames[loud[0] : loud[-1] + 1] @ weights.T >> 7) + 128, 0, 255)
        for step in range(4 * STATES):
            parts[take.word][step // 4].append(values[step * len(values) // (4 * STATES)])
    means = [np.median(part, 0) for word in dataset.words for part in parts[word]]
    parameters = {"means": np.ravel(means).astype(int).tolist(), "allowance": 72}
    return Model(Blueprint("template", tuple(dataset.words), bank, parameters), {"board": board})
