"""Layers that have already learnt to tell many words apart, for a new net to start from."""

import torch

from microear.training import shipped
from microear.training.hearing import MIXING_ONE, mixing_for
from microear.training.net.network import Network
from microear_codegen.design import BankDesign
from microear_codegen.spec.embedding import BANDS
from microear_codegen.spec.net import HOP

DECIMALS = 3


def save_trunk(network: Network, name: str) -> None:
    layers = network.registered.named_parameters()
    shipped.save(
        name, {key: part.double().round(decimals=DECIMALS).tolist() for key, part in layers}
    )


@torch.no_grad()
def load_trunk(network: Network, name: str, bank: BankDesign) -> None:
    """A narrower net takes the first channels, and another bank is mixed to the trunk's."""
    trunk = {key: torch.tensor(values) for key, values in shipped.load(name).items()}
    if mixing := mixing_for(bank):
        bands = torch.tensor(mixing).view(BANDS, -1) / MIXING_ONE
        trunk["0.weights"] = trunk["0.weights"] @ torch.block_diag(*[bands] * HOP, torch.eye(2))
    for key, part in network.registered.named_parameters():
        part.copy_(trunk[key][tuple(map(slice, part.shape))])
