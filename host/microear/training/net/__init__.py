"""Training of the `net` kind. PyTorch is imported only when a net is trained."""

from microear.boards import Board
from microear.datasets import Dataset
from microear.errors import import_extra
from microear.model import Model
from microear_codegen.design import BankDesign

STEPS = 6000


def train_net(
    dataset: Dataset,
    bank: BankDesign,
    board: Board,
    seed: int = 0,
    wake: str | None = None,
    steps: int = STEPS,
) -> Model:
    """The largest net that suits `board`. The time taken follows `steps`, not the takes."""
    import_extra("torch", "net")
    from microear.training.net.recipe import trained

    return trained(dataset, bank, board, seed, wake, steps).model()
