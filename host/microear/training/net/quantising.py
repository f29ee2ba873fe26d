"""From a trained network to the integers of `spec.net`.

Each channel has a scale of its own, which is folded into the weights on both sides of it.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from microear.training.net.network import FRAMES_A_UNIT, TYPICAL_INPUT, Layer, Network
from microear_codegen.spec.net import BIAS, BYPASS_SHIFT, LENGTH_SHIFT, PER_NAT, SHIFT

SATURATED_SHARE = 1e-4
FINEST_SCALE = 128.0  # for a channel that is always near zero


@dataclass(frozen=True)
class Signal:
    """Activations on some tapes. Their integers are `(values + shift) * scale`."""

    values: Tensor
    scale: Tensor
    shift: float = 0


def integers(values: Tensor, limit: int = 127) -> list[int]:
    return values.round().clamp(-limit, limit).long().flatten().tolist()


def filling_a_byte(values: Tensor) -> Tensor:
    highest = values.topk(round(SATURATED_SHARE * values.shape[1]) + 1).values[:, -1]
    return (255 / highest.clamp(min=1e-9)).clamp(max=FINEST_SCALE)


def fitting(weights: Tensor, wanted: Tensor, share: float = 0.85) -> tuple[Tensor, int]:
    """The scale of each output, and the largest shift that gives `share` of them theirs in full."""
    most = 127 / weights.abs().amax(1).clamp(min=1e-9)
    shift = int((most / wanted).quantile(1 - share).log2().clamp(SHIFT.low, SHIFT.high))
    return wanted.minimum(most / (1 << shift)), shift


def mixer(
    weights: Tensor, biases: Tensor, inputs: Signal, scale: Tensor, shift: int
) -> dict[str, Any]:
    """The biases make up, on average, for rounding the weights and for the shift's floor."""
    rounded = (weights / inputs.scale * scale[:, None] * (1 << shift)).round().clamp(-127, 127)
    mean = inputs.values.mean(1)
    wanted = (weights @ mean + biases) * scale
    given = rounded @ ((mean + inputs.shift) * inputs.scale) / (1 << shift) - 0.5
    return {
        "shift": shift,
        "weights": integers(rounded),
        "biases": integers(wanted - given, BIAS.high),
    }


def quantised_layer(layer: Layer, inputs: Signal, steps: int) -> tuple[dict[str, Any], Signal]:
    mixed, outputs, norm = layer.mix(inputs.values), layer(inputs.values, steps), layer.norm
    inner, shift = fitting(layer.weights / inputs.scale, filling_a_byte(mixed))
    parameters = mixer(layer.weights, layer.biases, inputs, inner, shift)

    assert norm.running_var is not None and norm.running_mean is not None
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    taps = layer.taps * (gain / inner)[:, None]
    scale, shift = fitting(taps, filling_a_byte(outputs))
    unit = 1 << shift
    if layer.bypassed:
        bypass = (scale / inputs.scale * (1 << BYPASS_SHIFT)).floor().clamp(1, 255)
        scale = bypass * inputs.scale / (1 << BYPASS_SHIFT)
        parameters["bypass"] = integers(bypass, 255)
    taps = taps * scale[:, None] * unit
    rounded = taps.round().clamp(-127, 127)
    offsets = (norm.bias - gain * norm.running_mean) * scale + 0.5 * (1 + layer.bypassed)
    offsets += (taps - rounded).sum(1) * mixed.mean(1) * inner / unit
    if layer.smear:  # each smeared cell rounds up, and settles half a count above the one before
        offsets -= rounded @ torch.arange(layer.cells + 1.0) / 2 / unit
    parameters |= {
        "cells": layer.cells,
        "smear": layer.smear,
        "tap_shift": shift,
        "gains": integers(rounded[:, 0]),
        "taps": integers(rounded[:, 1:]),
        "offsets": integers(offsets, BIAS.high),
    }
    return parameters, Signal(outputs, scale)


def output_units(network: Network) -> Tensor:
    """The integer that stands for 1.0 in each output."""
    units = torch.full((network.head.out_features,), float(PER_NAT))
    units[-1] = FRAMES_A_UNIT << LENGTH_SHIFT
    return units


@torch.no_grad()
def quantised(network: Network, values: Tensor) -> dict[str, Any]:
    """`values` are the features of typical tapes, which show how large each channel gets."""
    signal = Signal(network.centred(values), torch.full((len(values),), float(TYPICAL_INPUT)), 1)
    layers = []
    for layer in network.layers:
        parameters, signal = quantised_layer(layer, signal, values.shape[2])
        layers.append(parameters)
    head = network.head
    scale = output_units(network)
    _, shift = fitting(head.weight / signal.scale, scale, share=1)
    return {"layers": layers, "head": mixer(head.weight, head.bias, signal, scale, shift)}
