"""Layers that the three tools share. Sequences are batch by time by features."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from microear.offline import spectra
from microear.offline.augment import MOUTH_VIEW


def valid_steps(lengths: Tensor, steps: int) -> Tensor:
    """Batch by time by one: true where a step is not padding."""
    return (torch.arange(steps, device=lengths.device) < lengths[:, None]).unsqueeze(-1)


def last_step(sequence: Tensor, lengths: Tensor) -> Tensor:
    return sequence[torch.arange(len(sequence)), lengths - 1]


def _convolution(
    inputs: int, outputs: int, kernel: int, stride: int | tuple[int, int]
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class AudioFront(nn.Module):
    """Convolutions over time and frequency, which carry over between voices."""

    def __init__(self, width: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.layers = nn.Sequential(
            _convolution(2, 32, 5, (stride // 2, 2)), _convolution(32, 32, 3, 2)
        )
        self.project = nn.Linear(32 * spectra.BANDS // 4, width)

    def forward(self, view: Tensor) -> Tensor:
        return self.project(self.layers(view.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(2))


class VideoFront(nn.Module):
    """Convolutions over each mouth picture and its changes from the last and to the next."""

    stride = 1

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _convolution(3, 16, 5, 2), _convolution(16, 32, 3, 2), _convolution(32, 48, 3, 2)
        )
        self.project = nn.Linear(48 * MOUTH_VIEW[0] * MOUTH_VIEW[1] // 64, width)

    def forward(self, view: Tensor) -> Tensor:
        change = 2 * torch.diff(view, dim=1, prepend=view[:, :1], append=view[:, -1:])
        pictures = torch.stack([view, change[:, :-1], change[:, 1:]], dim=-1).flatten(0, 1)
        maps = self.layers(pictures.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return self.project(maps.reshape(*view.shape[:2], -1))


class FeatureFront(nn.Module):
    """A strided convolution over features that have no neighbours, such as the EEG's."""

    stride = 4

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.layer = nn.Conv1d(features, width, 7, self.stride, 3)

    def forward(self, view: Tensor) -> Tensor:
        return self.layer(view.transpose(1, 2)).transpose(1, 2)


class Encoder(nn.Module):
    """A front, then a residual TCN that sees only about a word either way.

    So short a view cannot learn the training sentences by heart.
    """

    def __init__(
        self,
        front: AudioFront | VideoFront | FeatureFront,
        width: int,
        dilations: tuple[int, ...] = (1, 1, 2, 2, 3, 1),
    ) -> None:
        super().__init__()
        self.front, self.width = front, width
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, width, (1, 3), padding=(0, gap), dilation=(1, gap), bias=False),
                nn.BatchNorm2d(width),
                nn.ReLU(inplace=True),
                nn.Dropout(0.1),
            )
            for gap in dilations
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, view: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        # As one-row, channels-last pictures, which PyTorch convolves fastest on a CPU.
        hidden = self.front(view).unsqueeze(1).permute(0, 3, 1, 2)
        lengths = (lengths + self.front.stride - 1) // self.front.stride
        valid = valid_steps(lengths, hidden.shape[-1]).unsqueeze(1).permute(0, 3, 1, 2)
        for block in self.blocks:
            hidden = hidden + block(hidden * valid)
        return hidden.permute(0, 2, 3, 1).squeeze(1), lengths


class CausalTcn(nn.Module):
    """The papers' TCN layer: residual pairs of causal convolutions at doubling dilations."""

    def __init__(self, inputs: int, filters: int, levels: int = 6) -> None:
        super().__init__()
        self.shortcut = nn.Conv1d(inputs, filters, 1)
        self.pairs = nn.ModuleList(
            nn.Sequential(
                nn.ConstantPad1d((2**level, 0), 0),
                nn.Conv1d(filters if level else inputs, filters, 2, dilation=2**level),
                nn.ReLU(),
                nn.ConstantPad1d((2**level, 0), 0),
                nn.Conv1d(filters, filters, 2, dilation=2**level),
                nn.ReLU(),
            )
            for level in range(levels)
        )

    def forward(self, sequence: Tensor) -> Tensor:
        hidden = sequence.transpose(1, 2)
        for level, pair in enumerate(self.pairs):
            hidden = functional.relu(pair(hidden) + (hidden if level else self.shortcut(hidden)))
        return hidden.transpose(1, 2)
