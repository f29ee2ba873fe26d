"""Rounding leaves each output a little high or low, which would move the accept rule."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from microear.training.sounds import Levels
from microear_codegen.compiler.native import Machine
from microear_codegen.language import I16, U8, Array, Input, Memory, Stage
from microear_codegen.spec.net import BIAS, HIGHEST_SCORE, HOP, LOWEST_SCORE, PER_NAT, Network
from microear_codegen.spec.primitives import clamp

IN_PLAY = -3 * PER_NAT  # an output that is lower decides nothing


class Probe(Stage):
    """The spec's network, with all of its outputs laid open."""

    def __init__(self, bands: int, parameters: dict[str, Any]) -> None:
        self.outputs = Array(I16, len(parameters["head"]["biases"]))
        self.network = Network(bands, len(self.outputs), parameters)
        self.inputs = {"advance": [Input(U8, bands)]}

    def advance(self, frame: Memory) -> None:
        if self.network.advance(frame) != 0:
            for row in range(len(self.outputs)):
                output = self.network.head.output(row)
                self.outputs[row] = clamp(output, LOWEST_SCORE, HIGHEST_SCORE)


def levelled(parameters: dict[str, Any], tapes: Levels, wanted: NDArray) -> dict[str, Any]:
    """With biases that give `wanted`, (tapes, steps, outputs), on average."""
    probe = Probe(tapes.shape[2], parameters)
    machine = Machine(probe, ["advance"], [probe.outputs])
    frames = tapes.clip(0, 255).astype(np.uint8)
    given = np.array([machine.copy().stream("advance", tape)[1][HOP::HOP] for tape in frames])
    wanted = wanted[:, : given.shape[1]]
    counted = wanted > IN_PLAY
    errors = ((given - wanted) * counted).sum((0, 1)) / counted.sum((0, 1)).clip(1)
    biases = np.rint(parameters["head"]["biases"] - errors).clip(BIAS.low, BIAS.high)
    return parameters | {"head": parameters["head"] | {"biases": biases.astype(int).tolist()}}
