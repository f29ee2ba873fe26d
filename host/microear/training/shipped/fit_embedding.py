"""Fit the network of `spec.embedding`, end to end through the search. Needs PyTorch."""

import argparse
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, smooth_l1_loss, softplus

from microear.progress import track
from microear.training import shipped
from microear.training.alignment import UNUSABLE, Search, even_shares, states_for
from microear.training.hearing import FrontEnd, network_inputs
from microear.training.optimiser import Optimiser, Rates
from microear.training.shipped.corpus import Corpus
from microear.training.shipped.episodes import FRAMES, QUERIES, WORDS, Episode, Episodes
from microear.training.staging import Clips
from microear_codegen.design import design_bank
from microear_codegen.spec.embedding import (
    DIMENSIONS,
    DOUBT,
    GAIN_BITS,
    LOWEST_LEVEL,
    SPEECH,
    WEIGHT_BITS,
    WIDTH,
)

FRONT = FrontEnd(design_bank())
HIDDEN_LAYERS = 2
ONE = 32  # the integer that stands for 1.0 inside the network
LIMIT = 127 / (1 << WEIGHT_BITS)
ROUNDING, PAST_ROUNDING = 0.5, 0.4  # the spread of the error in a neuron, and in its past
WINDOW = 52  # the last frames of a clip; those before only settle the noise floor
MOST_STATES = 14
# Nats taken off the same word in another voice. It is still a rival: what tells voices apart also
# tells words apart, and keeps a television from giving commands.
STRANGER = 2.0
SHARPNESS = 0.15  # nats to a unit of score
RATES = Rates(adam=0.008, muon=0.02, decay=0.01)


def rounded(values: Tensor) -> Tensor:
    """With the slope of `values` itself."""
    return values + (values.round() - values).detach()


class Network(nn.Module):
    """The spec's arithmetic. Noise stands for its rounding, so that fitting learns to drown it."""

    def __init__(self) -> None:
        super().__init__()
        sizes = [WIDTH] * (HIDDEN_LAYERS + 1) + [DIMENSIONS + 2]
        self.weights = nn.ParameterList(torch.randn(b, a) * 0.12 for a, b in pairwise(sizes))
        self.biases = nn.ParameterList(torch.zeros(size) for size in sizes[1:])
        self.echoes = nn.ParameterList(torch.randn(size) * 0.4 for size in sizes[1:])
        for weights in list(self.weights)[1:-1]:
            weights.data = weights.data / 2 + 0.7 * torch.eye(WIDTH)
        self.strictness = nn.Parameter(torch.tensor(0.6))
        self.verdict = nn.Parameter(torch.tensor([3.0, -1.0]))  # used only by the loss
        lag = torch.arange(WINDOW)[:, None] - torch.arange(WINDOW)
        self.smoothing = 0.5 ** lag.clamp(0, 30) * (lag > 0)

    def forward(self, values: Tensor, live: Tensor) -> Tensor:
        for depth, (weights, biases, echoes) in enumerate(self.layers()):
            # Each of the spec's shifts rounds down, which takes off the constants below.
            values = nn.functional.linear(values, weights / (1 << WEIGHT_BITS), biases - 0.5)
            values = nn.functional.hardtanh(values, -255, 255) * live[..., None]
            error = (ROUNDING**2 + (PAST_ROUNDING * echoes / 16).square()).sqrt()
            values = values + self.smoothing @ values * (echoes / 32) - (0.75 * echoes / 16 + 0.5)
            least = -127 if depth == HIDDEN_LAYERS else 0
            values = nn.functional.hardtanh(values + error * torch.randn_like(values), least, 127)
        return values

    def layers(self) -> list[tuple[Tensor, Tensor, Tensor]]:
        """The weights, biases and echoes of each, as the spec's integers."""
        return [
            (rounded(weights * (1 << WEIGHT_BITS)), rounded(biases * ONE), rounded(echoes * 64))
            for weights, biases, echoes in zip(self.weights, self.biases, self.echoes, strict=True)
        ]

    def quantised(self) -> dict[str, Any]:
        tables = zip(("weights", "biases", "echoes"), zip(*self.layers(), strict=True), strict=True)
        return {
            "network": {
                name: torch.cat([part.flatten() for part in parts]).round().int().tolist()
                for name, parts in tables
            },
            "hidden_layers": HIDDEN_LAYERS,
            "strictness": min(round(self.strictness.item() * 256), 255),
        }


def scores_of(directions: Tensor, background: Tensor, clips: Clips) -> Tensor:
    """(queries, templates)."""
    starts = (clips.start[:QUERIES] - FRAMES + WINDOW).clip(0)
    stops = clips.stop[:QUERIES] - FRAMES + WINDOW + 1
    states = np.array([min(states_for(n), MOST_STATES) for n in (stops - starts)[:WORDS]])
    shares = np.zeros((QUERIES, MOST_STATES, WINDOW), np.float32)
    for rows, start, stop, count in zip(shares, starts, stops, np.tile(states, 2), strict=True):
        rows[:count] = even_shares(start, stop, count, WINDOW)
    sums = torch.from_numpy(shares) @ directions[:QUERIES]
    means = normalize(sums[:WORDS] + sums[WORDS:], dim=-1)
    queries = torch.cat([directions[QUERIES:], -background[QUERIES:, :, None]], -1) / (
        1 << GAIN_BITS
    )
    means = nn.functional.pad(means, (0, 1), value=1.0)
    gains = queries.transpose(0, 1).contiguous()[:, None] @ means.permute(1, 2, 0)
    gains = gains.flatten(2)  # frames, states, pairs
    found = Search(gains.detach().numpy(), np.tile(states, len(queries)))
    steps = torch.from_numpy(found.paths())
    along = (gains.gather(1, steps.clamp(min=0)[:, None])[:, 0] * (steps >= 0)).sum(0)
    scores = torch.from_numpy(found.scores) + along - along.detach()
    return scores.view(len(queries), WORDS)


def loss_of(network: Network, episode: Episode, random: np.random.Generator) -> Tensor:
    clips, word, voice = episode
    louder_before = random.integers(-80, 24, len(clips.begin)).clip(0)
    peaks = np.where(louder_before, clips.speech.max(1) + louder_before, 0)
    inputs = torch.from_numpy(network_inputs(FRONT, clips.frames, clips.begin, peaks)[:, -WINDOW:])
    times = np.arange(FRAMES - WINDOW, FRAMES)
    live = torch.from_numpy(times >= clips.begin[:, None])
    outputs = network(inputs, live)
    directions = outputs[..., :DIMENSIONS]
    length = (directions.square().sum(-1) + 1e-4).sqrt()
    background = network.strictness * length + outputs[..., DOUBT] / 4 + UNUSABLE * ~live
    scores = scores_of(directions, background, clips)

    same = torch.from_numpy(word[QUERIES:, None] == word[:WORDS])
    own = torch.eye(*scores.shape, dtype=torch.bool)
    stranger = same & torch.from_numpy(voice[QUERIES:, None] != voice[:WORDS])
    handicap, same = STRANGER * stranger, same & ~stranger
    rivals = (scores * SHARPNESS - handicap).masked_fill(same & ~own, -1e4)[:WORDS]
    closest = cross_entropy(rivals, torch.arange(WORDS))
    spoken = torch.from_numpy(
        (times >= clips.start[:, None] - 2) & (times <= clips.stop[:, None] + 2)
    )
    frames = torch.from_numpy(clips.stop - clips.start + 1)[:WORDS]
    odds = scores / frames * network.verdict[0] / 2 + 2 * network.verdict[1]
    missed = softplus(-odds[own]).mean()
    fooled = softplus((odds - handicap).masked_fill(same, -30).logsumexp(1) - 1).mean()

    level = torch.from_numpy(clips.frames[:, -WINDOW:].max(2)).float()
    under = (level - torch.from_numpy(clips.speech[:, -WINDOW:])).clamp(0, 32)
    error = smooth_l1_loss(outputs[..., SPEECH] / ONE, 1 - under / 16, reduction="none", beta=0.5)
    speech = (error * live * (level > LOWEST_LEVEL + 8)).mean()
    # Outside a word nothing may gain, or paths would linger there and delay the answer.
    idle = ~spoken & live & ((under > 16) | (level < LOWEST_LEVEL + 8))
    lingering = ((length - background + 2).relu() * idle).mean()
    # Directions that use every dimension alike keep more of what other words will need.
    units = normalize(directions[spoken & live & (under < 8)], dim=-1)
    crowding = (units.T @ units * DIMENSIONS / len(units) - torch.eye(DIMENSIONS)).square().mean()
    return closest + missed + fooled + crowding + speech + 0.15 * lingering


def fit(episodes: Episodes, steps: int) -> Network:
    network = Network()
    vectors = [parameter for parameter in network.parameters() if parameter.ndim < 2]
    optimiser = Optimiser([[weights] for weights in network.weights], [], vectors, RATES)
    for step in track(range(steps), "Fitting"):
        network.zero_grad()
        loss_of(network, episodes.draw(), episodes.random).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step((step + 1) / steps)
        for parameter in (*network.weights, *network.echoes):
            parameter.data.clamp_(-LIMIT, LIMIT)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public recordings")
    parser.add_argument("spoken", type=Path, help="the folder that `spoken` wrote")
    parser.add_argument("--steps", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    episodes = Episodes(Corpus(args.data), args.spoken, np.random.default_rng(args.seed))
    shipped.save("embedding", fit(episodes, args.steps).quantised())


if __name__ == "__main__":
    main()
