"""The training loop."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from microear.progress import track
from microear.training.net.network import FRAMES_A_UNIT, Network, features
from microear.training.net.tapes import UNLABELLED, Tapes

TAPES_A_STEP = 16
STEPS_A_BATCH = 8  # tapes are quicker to make in bulk
ADAM_RATE = 0.015
MIXER_RATE = 0.03
DECAY = 0.05
ANSWER_WEIGHT = 4.0  # against the many steps at which nothing has ended
WORD_WEIGHT = 0.3
LENGTH_WEIGHT = 0.02


def orthogonalised(matrices: Tensor) -> Tensor:
    """Bring all singular values near 1, by the Newton-Schulz steps of the Muon optimiser."""
    result = matrices / (matrices.norm(dim=(-2, -1), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = result.mT @ result
        result = 3.4445 * result + result @ (2.0315 * gram @ gram - 4.775 * gram)
    return result


class Optimiser:
    """Muon for the pointwise convolutions, which need fewer steps that way, and Adam elsewhere."""

    def __init__(self, network: Network) -> None:
        first, *rest = (layer.weights for layer in network.layers)
        self.groups = [
            (group, torch.zeros(len(group), *group[0].shape)) for group in ([first], rest)
        ]
        decayed = [network.head.weight, *(layer.taps for layer in network.layers)]
        free = [values for values in network.parameters() if values.ndim == 1]
        self.adam = torch.optim.AdamW(
            [{"params": decayed, "weight_decay": DECAY}, {"params": free, "weight_decay": 0}],
            betas=(0.9, 0.98),
            fused=True,
        )

    @torch.no_grad()
    def step(self, pace: float) -> None:
        for settings in self.adam.param_groups:
            settings["lr"] = ADAM_RATE * pace
        self.adam.step()
        for group, momentum in self.groups:
            slopes = torch.stack([weights.grad for weights in group if weights.grad is not None])
            moves = orthogonalised(slopes.lerp(momentum.lerp_(slopes, 0.1), 0.9))
            for weights, move in zip(group, moves, strict=True):
                weights.mul_(1 - MIXER_RATE * pace * DECAY).sub_(move, alpha=MIXER_RATE * pace)


def loss_of(outputs: Tensor, answer: Tensor, word: Tensor, length: Tensor, words: int) -> Tensor:
    """The answer at every step; and where one is due, its word alone and its length."""
    logits = functional.pad(outputs[:, :-1], (0, 1))
    weights = torch.full(logits.shape[1:], ANSWER_WEIGHT)
    weights[-1] = 1
    loss = functional.cross_entropy(logits.T[None], answer[None], weights, ignore_index=UNLABELLED)
    due = length.nonzero()[:, 0]
    outputs, word, length = outputs[due], word[due], length[due] / FRAMES_A_UNIT
    naming = functional.cross_entropy(
        outputs[:, :words], word, ignore_index=UNLABELLED, reduction="sum"
    )
    timing = functional.smooth_l1_loss(outputs[:, -1], length, reduction="sum")
    return loss + (WORD_WEIGHT * naming + LENGTH_WEIGHT * timing) / max(len(due), 1)


def fit(network: Network, tapes: Tapes, front: dict[str, Any], steps: int) -> None:
    optimiser = Optimiser(network)
    for first in track(range(0, steps, STEPS_A_BATCH), "Training the net"):
        batch = tapes.batch(TAPES_A_STEP * STEPS_A_BATCH)
        values = features(batch.frames, front).chunk(STEPS_A_BATCH, dim=1)
        targets = [
            torch.from_numpy(target).reshape(STEPS_A_BATCH, -1)
            for target in (batch.answer, batch.word, batch.length)
        ]
        for n, (inputs, answer, word, length) in enumerate(zip(values, *targets, strict=True)):
            network.zero_grad()
            loss_of(network(inputs), answer, word, length, tapes.words).backward()
            done = min((first + n + 1) / steps, 1)
            optimiser.step(min(done / 0.05, 1, (1 - done) / 0.7))
    network.eval()
