"""The training loop."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from microear.progress import track
from microear.training.net.network import FRAMES_A_UNIT, Network, features
from microear.training.net.tapes import UNLABELLED, Tapes
from microear.training.optimiser import Optimiser, Rates
from microear_codegen.spec.net import EXTRA_OUTPUTS

TAPES_A_STEP = 32
STEPS_A_BATCH = 4  # tapes are quicker to make in bulk
ANSWER_WEIGHT = 4.0  # against the many steps at which nothing has ended
WORD_WEIGHT = 0.6
LENGTH_WEIGHT = 0.02

Loss = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]  # of features, answer, word and length


def optimiser_for(network: Network, rates: Rates) -> Optimiser:
    first, *rest = (layer.weights for layer in network.layers)
    heads = (head.weight for head in network.children() if isinstance(head, torch.nn.Linear))
    decayed = [*heads, *(layer.taps for layer in network.layers)]
    free = [values for values in network.parameters() if values.ndim == 1]
    return Optimiser([[first], rest], decayed, free, rates)


def loss_of(outputs: Tensor, answer: Tensor, word: Tensor, length: Tensor) -> Tensor:
    """The answer at every step; and where one is due, its word alone and its length."""
    logits = functional.pad(outputs[:, :-1], (0, 1))
    weights = torch.full(logits.shape[1:], ANSWER_WEIGHT)
    weights[-1] = 1
    loss = functional.cross_entropy(logits.T[None], answer[None], weights, ignore_index=UNLABELLED)
    due = length.nonzero()[:, 0]
    outputs, word, length = outputs[due], word[due], length[due] / FRAMES_A_UNIT
    naming = functional.cross_entropy(
        outputs[:, :-EXTRA_OUTPUTS], word, ignore_index=UNLABELLED, reduction="sum"
    )
    timing = functional.smooth_l1_loss(outputs[:, -1], length, reduction="sum")
    return loss + (WORD_WEIGHT * naming + LENGTH_WEIGHT * timing) / max(len(due), 1)


def fit(
    network: Network, loss: Loss, tapes: Tapes, front: dict[str, Any], steps: int, rates: Rates
) -> None:
    optimiser = optimiser_for(network, rates)
    for first in track(range(0, steps, STEPS_A_BATCH), "Training the net"):
        batch = tapes.batch(TAPES_A_STEP * STEPS_A_BATCH)
        values = features(batch.frames, front).chunk(STEPS_A_BATCH, dim=1)
        targets = [
            torch.from_numpy(target).reshape(STEPS_A_BATCH, -1)
            for target in (batch.answer, batch.word, batch.length)
        ]
        for n, step in enumerate(zip(values, *targets, strict=True)):
            network.zero_grad()
            loss(*step).backward()
            optimiser.step((first + n + 1) / steps)
    network.eval()
