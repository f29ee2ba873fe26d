"""Fit the rule of `spec.verifier`. Needs PyTorch."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn

from microear.training import shipped
from microear.training.shipped.corpus import Corpus
from microear.training.shipped.trials import (
    COMMAND,
    CONFUSED,
    HALF,
    NOISE,
    SPEECH,
    UNKNOWN,
    Trials,
    gather,
)
from microear_codegen.spec.embedding import WEIGHT_BITS, WIDTH
from microear_codegen.spec.verifier import FIT_MEASURES

ONE = 32
STEPS_PER_NAT = 8
LIMIT = 127 / (1 << WEIGHT_BITS)
BATCH, BATCHES = 512, 100
JITTER = 3  # added to each measure, so that the rule leans on none too finely
QUOTED, QUOTATIONS = HALF + 1, 100_000
# How much each kind of example counts in all. Speech goes on for hours, so its errors cost most.
WEIGHTS = {COMMAND: 1, UNKNOWN: 0.1, SPEECH: 150, NOISE: 2, CONFUSED: 0.4, HALF: 0.1, QUOTED: 20}
# A poor fit says more in a quiet room, where nothing else can explain it.
UNKNOWN_IN_QUIET, COMMAND_OVER_SOUND = 4, 4

# Places among the measures of `Verifier.measure_fit`, and levels of them.
OF_THE_MATCH, OF_THE_UTTERANCE = [0, 3, 4, 5, 6, 7, 8], [1, 2]
SCORE, FAINTEST = 6, 13
CLEARANCE, CLEAR = 9, 50
AUDIBLE, AS_LOUD = 40, 56  # of the speech around a word


def quoted(kinds: NDArray, measures: NDArray, random: Generator) -> NDArray:
    """Commands' matches, in the midst of speech: too rare in the recordings to be learnt there."""
    talk = measures[(kinds == SPEECH) & (measures[:, FIT_MEASURES + 2 :].max(1) >= AS_LOUD)]
    rows, commands = (
        random.choice(talk, QUOTATIONS),
        random.choice(measures[kinds == COMMAND], QUOTATIONS),
    )
    rows[:, OF_THE_MATCH] = commands[:, OF_THE_MATCH]
    rows[:, OF_THE_UTTERANCE] = commands[:, OF_THE_UTTERANCE] * random.uniform(
        0.6, 1, (QUOTATIONS, 1)
    )
    return rows


def weighed(kinds: NDArray, measures: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The kind, measures and weight of each example to fit on."""
    # Many of the faintest commands are badly cut, and would teach the rule to accept anything.
    kept = (kinds != COMMAND) | (measures[:, SCORE] >= FAINTEST)
    more = quoted(kinds[kept], measures[kept], np.random.default_rng(0))
    kinds, measures = np.r_[kinds[kept], [QUOTED] * len(more)], np.r_[measures[kept], more]
    weights = np.vectorize(WEIGHTS.get, [float])(kinds) / np.bincount(kinds)[kinds]
    quiet = (measures[:, FIT_MEASURES:].max(1) <= AUDIBLE) & (measures[:, CLEARANCE] >= CLEAR)
    weights[(kinds == UNKNOWN) & quiet] *= UNKNOWN_IN_QUIET
    weights[(kinds == COMMAND) & ~quiet] *= COMMAND_OVER_SOUND
    return kinds, measures, weights


def fit(kinds: NDArray, measures: NDArray, steps: int = 4000) -> dict[str, Any]:
    kinds, measures, weighting = weighed(kinds, measures)
    centre = torch.tensor(measures[kinds == COMMAND].mean(0) / ONE, dtype=torch.float32)
    inputs = torch.tensor(measures / ONE, dtype=torch.float32) - centre
    signs, shares = torch.tensor(np.where(kinds == COMMAND, -1, 1)), torch.tensor(weighting).float()
    layers = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 1)
    rule = nn.Sequential(layers[0], nn.Hardtanh(0, 127 / ONE), layers[1])
    optimiser = torch.optim.AdamW(rule.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, steps)

    def odds_of(values: Tensor) -> Tensor:
        return rule(values)[:, 0] * ONE / STEPS_PER_NAT

    for _ in range(steps // BATCHES):
        # Most speech is easy to refuse, so the examples that are hard are drawn more often.
        chances = shares * (torch.sigmoid(odds_of(inputs).detach() * signs + 1) + 0.003)
        chances /= chances.sum()
        for rows in torch.multinomial(chances, BATCH * BATCHES, True).view(BATCHES, BATCH):
            odds = odds_of(inputs[rows] + JITTER / ONE * torch.randn(BATCH, WIDTH))
            losses = nn.functional.softplus(odds * signs[rows]) * shares[rows] / chances[rows]
            optimiser.zero_grad()
            losses.mean().backward()
            nn.utils.clip_grad_norm_(rule.parameters(), 1)
            optimiser.step()
            schedule.step()
            for layer in layers:
                layer.weight.data.clamp_(-LIMIT, LIMIT)
    weights = (torch.cat([layer.weight for layer in layers]).detach() * (1 << WEIGHT_BITS)).round()
    first = layers[0].bias - weights[:WIDTH] @ centre / (1 << WEIGHT_BITS)
    biases = torch.cat([first, layers[1].bias]).detach() * ONE + 0.5
    return {"weights": weights.int().flatten().tolist(), "biases": biases.round().int().tolist()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public recordings")
    parser.add_argument("spoken", type=Path, help="the folder that `spoken` wrote")
    parser.add_argument("--vocabularies", type=int, default=600)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    trials = Trials(Corpus(args.data), args.spoken, np.random.default_rng(0))
    shipped.save("verifier", fit(*gather(trials, args.vocabularies)))


if __name__ == "__main__":
    main()
