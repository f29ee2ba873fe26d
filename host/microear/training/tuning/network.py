"""The network of `spec.embedding` in floating point, with the slopes of its weights.

This is in numpy, as importing PyTorch would take longer than all of training does.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from microear.training.alignment import Floats
from microear.training.parameters import Tables
from microear_codegen.spec.embedding import OUTPUTS, WEIGHT_BITS, WIDTH

ONE = np.float32(1 << WEIGHT_BITS)
MEMORY = 12  # frames; an echo has died away after these


class Network:
    """Signals are (frames, clips, values), and weights are in the units of the spec's integers."""

    def __init__(self, tables: dict[str, Any], frames: int) -> None:
        self.weights = np.array(tables["weights"], np.float32).reshape(-1, WIDTH)
        self.biases = np.array(tables["biases"], np.float32)
        self.echoes = np.array(tables["echoes"], np.float32) / 32
        self.layers = [slice(first, first + WIDTH) for first in range(0, len(self.biases), WIDTH)]
        lag = np.arange(frames)[:, None] - np.arange(frames)
        self.smoothing = np.where((lag > 0) & (lag < MEMORY), 0.5**lag, 0).astype(np.float32)
        self.passed: list[tuple[Floats, NDArray[np.bool_]]] = []

    def echo(self, values: Floats, smoothing: Floats, layer: slice) -> Floats:
        past = (smoothing @ values.reshape(len(smoothing), -1)).reshape(values.shape)
        return past * self.echoes[layer]

    def forward(
        self, inputs: NDArray, live: NDArray[np.bool_], noise: Floats | None = None
    ) -> Floats:
        """`noise` is added to each hidden layer."""
        values = inputs.reshape(-1, WIDTH).astype(np.float32)
        self.live, self.passed = live.reshape(-1, 1).astype(np.float32), []
        for depth, layer in enumerate(self.layers):
            # Each of the spec's shifts rounds down, which takes off the constants below.
            sums = values @ (self.weights[layer].T / ONE)
            sums += self.biases[layer] - 0.5
            sums *= self.live
            sums += self.echo(sums, self.smoothing, layer)
            sums -= 1.5 * self.echoes[layer] + 0.5
            is_last = layer == self.layers[-1]
            if noise is not None and not is_last:
                sums += noise[depth]
            outputs = sums.clip(-127 if is_last else 0, 127)
            self.passed.append((values, outputs == sums))
            values = outputs
        return values.reshape(*live.shape, OUTPUTS)

    def backward(self, slopes: Floats) -> tuple[Floats, Floats]:
        """From the slopes of the last outputs to those of the weights and biases."""
        slopes = slopes.reshape(-1, OUTPUTS)
        weights, biases = np.empty_like(self.weights), np.empty_like(self.biases)
        for layer, (inputs, unclipped) in zip(self.layers[::-1], self.passed[::-1], strict=True):
            slopes = slopes * unclipped
            slopes += self.echo(slopes, self.smoothing.T, layer)
            slopes *= self.live
            weights[layer], biases[layer] = slopes.T @ inputs / ONE, self.live[:, 0] @ slopes
            slopes = slopes @ (self.weights[layer] / ONE)
        return weights, biases

    def tables(self) -> Tables:
        return {
            "weights": np.rint(self.weights).clip(-127, 127).astype(int).ravel().tolist(),
            "biases": np.rint(self.biases).astype(int).tolist(),
        }
