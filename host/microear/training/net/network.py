"""`spec.net` in floating point, over whole tapes at once, so that it can be trained."""

from functools import cache
from typing import Any

import numpy as np
import torch
from scipy.signal import lfilter
from torch import Tensor, nn

from microear.training.net.sizes import Shape
from microear.training.sounds import Levels, decaying_peak
from microear_codegen.spec.net import EXTRA_OUTPUTS, HOP

TYPICAL_INPUT = 40
NORM_FLOOR = 0.1  # or a channel that is seldom active gets a gain that bytes cannot follow
FRAMES_A_UNIT = 8  # of the length output


def features(frames: Levels, front: dict[str, Any]) -> Tensor:
    """What `spec.net.Features` gives, as (values, tapes, steps)."""
    quietest, depth = np.float32(front["quietest"]), front["depth"]
    peak = np.maximum(decaying_peak(frames.max(2), 1), quietest)
    rise = np.clip(np.diff(peak, axis=1, prepend=quietest), 0, 63)
    steps = (len(frames), frames.shape[1] // HOP, -1)
    parts = [
        2 * np.clip(frames + (depth - peak)[..., None], 0, depth).reshape(steps),
        peak.reshape(steps)[..., -1:] - quietest,
        rise.reshape(steps).sum(2, keepdims=True),
    ]
    return torch.from_numpy(np.concatenate(parts, axis=2)).permute(2, 0, 1)


@cache
def delays(cells: int, smear: int, steps: int) -> Tensor:
    """For the present value and each cell of a delay line, the matrix that gives it from a tape.

    One batched product with these is much quicker to train than a depthwise convolution.
    """
    share = 0.5**smear
    matrices = [np.eye(steps)]
    for _ in range(cells):
        matrices.append(lfilter([0, share], [1, share - 1], matrices[-1]))
    stacked = np.array(matrices, np.float32).reshape(cells + 1, -1)
    return torch.from_numpy(np.where(stacked < 1e-6, 0, stacked))  # denormal numbers are slow


class Layer(nn.Module):
    """Tensors are (channels, tapes * steps)."""

    def __init__(self, inputs: int, width: int, cells: int, smear: int, bypassed: bool) -> None:
        super().__init__()
        self.cells, self.smear, self.bypassed = cells, smear, bypassed
        self.weights = nn.Parameter(torch.randn(width, inputs) / inputs**0.5)
        self.biases = nn.Parameter(torch.full((width,), 0.5))
        self.taps = nn.Parameter(torch.randn(width, cells + 1) / 2)
        self.norm = nn.BatchNorm1d(width, eps=NORM_FLOOR)

    def mix(self, inputs: Tensor) -> Tensor:
        return torch.addmm(self.biases[:, None], self.weights, inputs).relu_()

    def forward(self, inputs: Tensor, steps: int) -> Tensor:
        width = len(self.weights)
        filters = (self.taps @ delays(self.cells, self.smear, steps)).view(width, steps, steps)
        filtered = torch.bmm(self.mix(inputs).view(width, -1, steps), filters)
        result = self.norm(filtered.view(1, width, -1)).view(width, -1)
        return (result + inputs if self.bypassed else result).relu()


class Network(nn.Module):
    def __init__(self, shape: Shape, bands: int, words: int) -> None:
        super().__init__()
        self.layers = [
            Layer(shape.width if n else HOP * bands + 2, shape.width, cells, smear, bypassed=n > 0)
            for n, (cells, smear) in enumerate(zip(shape.cells, shape.smears, strict=True))
        ]
        self.registered = nn.ModuleList(self.layers)
        self.head = nn.Linear(shape.width, words + EXTRA_OUTPUTS)
        self.head.bias.data[:-1] -= 4  # at most steps nothing has just ended

    @staticmethod
    def centred(values: Tensor) -> Tensor:
        return (values / TYPICAL_INPUT - 1).reshape(len(values), -1)

    def trunk(self, values: Tensor) -> Tensor:
        signal = self.centred(values)
        for layer in self.layers:
            signal = layer(signal, values.shape[2])
        return signal.T

    def forward(self, values: Tensor) -> Tensor:
        """From `features` to (tapes * steps, outputs)."""
        return self.head(self.trunk(values))
