"""The default networks, and the losses that they share with the papers'."""

from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from microear.offline.layers import Encoder, valid_steps
from microear.offline.loop import Network

SPELLING_WEIGHT = 0.3
SPREADING = (0.15, 0.3), (0.7, 0.0)  # shares of training done, and the spread at each


def ctc_losses(log_probs: Tensor, lengths: Tensor, targets: list[list[int]]) -> Tensor:
    """A loss for each clip; infinite where the clip is too short. Unit 0 is the blank."""
    flat = torch.tensor(list(chain(*targets)), dtype=torch.long, device=log_probs.device)
    sizes = torch.tensor([len(target) for target in targets])
    return functional.ctc_loss(
        log_probs.transpose(0, 1),
        flat,
        lengths,
        sizes,
        reduction="none",
        zero_infinity=log_probs.requires_grad,  # speeding a clip up can leave it too short
    )


def _spread_loss(
    log_probs: Tensor, lengths: Tensor, targets: list[list[int]], spread: float
) -> Tensor:
    """CTC with each unit's probability divided by a power of its mean, which handicaps the blank.

    Plain CTC learns to guess a formulaic sentence at the clip's edges and to ignore the lips in
    between. Made to cover the clip with words early on, it has to find them where they are.
    """
    valid = valid_steps(lengths, log_probs.shape[1])
    usual = (log_probs.detach().exp() * valid).sum(dim=(0, 1)) / valid.sum()
    scaled = log_probs - spread * (usual + 1e-4).log()
    totals = scaled.logsumexp(dim=-1, keepdim=True)  # PyTorch's gradient assumes a sum of one
    losses = ctc_losses(scaled - totals, lengths, targets)
    return ((losses - (totals * valid).sum(dim=(1, 2))) * (losses > 0)).mean()


class Classifier(Network):
    smoothing = 0.0

    def error(self, scores: Tensor, truth: Tensor) -> Tensor:
        return functional.cross_entropy(scores, truth, label_smoothing=self.smoothing)

    def loss(self, targets: list[Any], lengths: Tensor, *views: Tensor) -> dict[str, Tensor]:
        scores = self(lengths, *views)
        truth = torch.tensor(targets, device=scores.device)
        accuracy = (scores.argmax(dim=1) == truth).float().mean()
        return {"loss": self.error(scores, truth), "accuracy": accuracy}


class PooledClassifier(Classifier):
    smoothing = 0.1

    def __init__(self, encoder: Encoder, classes: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.output = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * encoder.width, classes))

    def forward(self, lengths: Tensor, view: Tensor) -> Tensor:
        hidden, lengths = self.encoder(view, lengths)
        hidden = hidden.float().relu() * valid_steps(lengths, hidden.shape[1])
        pooled = torch.cat([hidden.sum(dim=1) / lengths[:, None], hidden.amax(dim=1)], dim=1)
        return self.output(pooled).float().log_softmax(dim=-1)


class CtcNetwork(Network):
    """Targets are a transcript's units and its spelling. Learning both lets words share sounds."""

    def __init__(self, encoder: Encoder, units: int, letters: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.output = nn.Linear(encoder.width, units)
        self.speller = nn.Linear(encoder.width, letters) if letters else None

    def forward(self, lengths: Tensor, view: Tensor) -> Tensor:
        return self.output(self.encoder(view, lengths)[0]).log_softmax(dim=-1)

    def loss(self, targets: list[Any], lengths: Tensor, *views: Tensor) -> dict[str, Tensor]:
        hidden, lengths = self.encoder(views[0], lengths)

        units, spellings = (list(part) for part in zip(*targets, strict=True))
        spread = float(np.interp(self.progress, *SPREADING))
        log_probs = self.output(hidden).float().log_softmax(dim=-1)
        loss = ctc_losses(log_probs.detach(), lengths, units)
        measures = {"loss": loss.nan_to_num(posinf=0).mean()}
        if self.training:
            measures["objective"] = _spread_loss(log_probs, lengths, units, spread)
            if self.speller is not None:
                letters = self.speller(hidden).float().log_softmax(dim=-1)
                spelling = _spread_loss(letters, lengths, spellings, spread)
                measures["objective"] += SPELLING_WEIGHT * spelling
        return measures
