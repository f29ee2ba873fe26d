"""Fit the layers that every net starts from, by naming hundreds of words. Needs PyTorch.

None of the benchmarks' words or speakers is among them, so that a user's own words fare as well.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from microear.audio import DEFAULT_RATE as RATE
from microear.audio import Audio
from microear.training.hearing import plain_span
from microear.training.net.fitting import fit, loss_of
from microear.training.net.material import Recordings, prepare
from microear.training.net.network import Network
from microear.training.net.recipe import front_for
from microear.training.net.sizes import LARGE, SMALL, Shape
from microear.training.net.tapes import UNLABELLED, Tapes
from microear.training.net.trunk import save_trunk
from microear.training.optimiser import Rates
from microear.training.shipped.corpus import Corpus, Speaker, spoken_words
from microear.training.shipped.scenes import faded
from microear.training.shipped.spoken import TESTED
from microear_codegen.design import design_bank
from microear_codegen.spec.events import NO_WORD

SHAPES = {"small": SMALL, "large": LARGE}
RATES = Rates(adam=0.015, muon=0.03, decay=0.05)
COPIES = 80_000
SECONDS = (0.15, 0.75)  # of a word
FEWEST_RECORDED, FEWEST_SPOKEN = 12, 4  # takes of a word
RECORDED_SHARE = 0.4  # of the words on the tapes: they are few, but have the many voices
NAMING_WEIGHT = 0.5


class Namer(Network):
    """To its head all words are one. They are told apart only where one has just ended."""

    def __init__(self, shape: Shape, bands: int, words: int) -> None:
        super().__init__(shape, bands, 1)
        self.names = nn.Linear(shape.width, words)

    def loss(self, values: Tensor, answer: Tensor, word: Tensor, length: Tensor) -> Tensor:
        signal, named = self.trunk(values), word != UNLABELLED
        naming = nn.functional.cross_entropy(self.names(signal[named]), word[named])
        merged = (answer - self.names.out_features + 1).clamp(min=0)
        answer = torch.where(answer == UNLABELLED, answer, merged)
        hearing = loss_of(self.head(signal), answer, word.clamp(max=0), length)
        return hearing + NAMING_WEIGHT * naming


def pooled(speakers: list[Speaker], fewest: int) -> list[list[Audio]]:
    """The takes of each word, by all speakers."""
    words = defaultdict(list)
    for speaker in speakers:
        for word in speaker:
            for take in [] if TESTED.fullmatch(word) else speaker[word]:
                if SECONDS[0] < np.ptp(plain_span(take)) / RATE < SECONDS[1]:
                    words[word].append(faded(take.copy()))
    return [takes for takes in words.values() if len(takes) >= fewest]


def tapes_of(corpus: Corpus, spoken: Path, random: np.random.Generator) -> Tapes:
    recorded = pooled(corpus.census_words(), FEWEST_RECORDED)
    words = recorded + pooled(spoken_words(spoken / "common", 500), FEWEST_SPOKEN)
    talk = corpus.sentences() + corpus.readings()
    recordings = Recordings({str(n): takes for n, takes in enumerate(words)}, talk, corpus.noises())
    tapes = prepare(recordings, design_bank(), COPIES, NO_WORD, random)[0]
    tapes.shares[: len(recorded)] = RECORDED_SHARE / len(recorded)
    tapes.shares[len(recorded) :] = (1 - RECORDED_SHARE) / (len(words) - len(recorded))
    return tapes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public recordings")
    parser.add_argument("spoken", type=Path, help="the folder that `spoken` wrote")
    parser.add_argument("size", choices=SHAPES)
    parser.add_argument("--steps", type=int, default=24_000)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    tapes = tapes_of(Corpus(args.data), args.spoken, np.random.default_rng(0))
    shape = SHAPES[args.size]
    network = Namer(shape, len(design_bank().bands), tapes.words)
    fit(network, network.loss, tapes, front_for(tapes), args.steps, RATES)
    save_trunk(network, shape.trunk)


if __name__ == "__main__":
    main()
