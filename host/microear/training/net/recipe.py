"""The steps from takes to a net, and the settings of its accept rule."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from microear.boards import Board
from microear.datasets import Dataset
from microear.model import Model
from microear.training.net.fitting import fit, loss_of
from microear.training.net.levelling import levelled
from microear.training.net.material import Recordings, prepare
from microear.training.net.network import Network, features
from microear.training.net.quantising import output_units, quantised
from microear.training.net.sizes import shape_for
from microear.training.net.tapes import ANSWER, Tapes
from microear.training.net.trunk import load_trunk
from microear.training.optimiser import Rates
from microear.training.wake import policy_parameters
from microear_codegen.blueprint import Blueprint
from microear_codegen.design import BankDesign
from microear_codegen.spec.net import PER_NAT

COPIES_A_STEP = 4
RATES = Rates(adam=0.01, muon=0.008, decay=0.02)  # gentle enough to keep what the trunk knows
CALIBRATION_TAPES = 512
DEPTH = 52  # the net hears 39 dB below the recent peak
ABOVE_HISS = 28  # and never takes less than this above one count of noise for that peak
RULE = {
    "threshold": 3 * PER_NAT,
    "cap": 2 * PER_NAT,
    "faintest": -2 * PER_NAT,
    "clear_other": 3 * PER_NAT,
    "delay": ANSWER[0] + 2,
    "patience": 8,
    "rest": 4,
    "talk_steps": 150,
    "talk_penalty": 6 * PER_NAT,
    "above_talk": 24,
}


@dataclass(frozen=True)
class Trained:
    """A network that is still in floating point."""

    network: Network
    tapes: Tapes
    words: tuple[str, ...]
    bank: BankDesign
    board: Board
    settings: dict[str, Any]

    def model(self) -> Model:
        frames = self.tapes.batch(CALIBRATION_TAPES).frames
        typical = features(frames, self.settings)
        with one_thread(), torch.no_grad():
            parameters = self.settings | quantised(self.network, typical)
            wanted = self.network(typical) * output_units(self.network)
        parameters = levelled(parameters, frames, wanted.unflatten(0, (len(frames), -1)).numpy())
        weights = sum(v.numel() for v in self.network.parameters() if v.ndim == 2)
        info = {"board": self.board.name, "weights": weights}
        return Model(Blueprint("net", self.words, self.bank, parameters), info)


@contextmanager
def one_thread() -> Iterator[None]:
    """Matrices this small gain nothing from more, and the result then follows the seed alone."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def front_for(tapes: Tapes) -> dict[str, int]:
    return {"depth": DEPTH, "quietest": round(float(tapes.hiss.mean())) + ABOVE_HISS}


def trained(
    dataset: Dataset, bank: BankDesign, board: Board, seed: int, wake: str | None, steps: int
) -> Trained:
    words = len(dataset.words)
    policy = policy_parameters(dataset.words, bank, wake)
    shape = shape_for(board, bank, words)
    random = np.random.default_rng(seed)
    tapes, reach = prepare(
        Recordings.of(dataset), bank, COPIES_A_STEP * steps, policy["wake"], random
    )
    front = front_for(tapes)
    with one_thread(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = Network(shape.reaching(reach), len(bank.bands), words)
        load_trunk(network, shape.trunk, bank)
        fit(network, lambda x, *truth: loss_of(network(x), *truth), tapes, front, steps, RATES)
    return Trained(network, tapes, dataset.words, bank, board, front | RULE | {"policy": policy})
