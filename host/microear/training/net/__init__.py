"""Training of the `net` kind. PyTorch is imported only when a net is trained."""

from microear.boards import Board
from microear.datasets import Dataset
from microear.errors import MicroearError, import_extra
from microear.model import Model
from microear_codegen.design import BankDesign

STEPS = 5000
FEWEST_STEPS = 16
TRIAL_SHARE = 8  # the net that gives the estimate is trained for an eighth as long
FRAME_MS = (16, 24)  # its pauses and delays are counted in frames


def train_net(
    dataset: Dataset,
    bank: BankDesign,
    board: Board,
    seed: int = 0,
    wake: str | None = None,
    review: bool = False,
    steps: int = STEPS,
) -> Model:
    """The largest net that suits `board`. The time taken follows `steps`, not the takes.

    With `review`, `info` also tells how a second net did on takes that were kept from it.
    """
    frame_ms = 1000 * bank.frame_samples / bank.sample_rate
    if not FRAME_MS[0] <= frame_ms <= FRAME_MS[1]:
        raise MicroearError(
            f"A net needs frames of {FRAME_MS[0]} to {FRAME_MS[1]} ms, not {frame_ms:g}. "
            "Choose such a length, or use --kind template."
        )
    if steps < FEWEST_STEPS:
        raise MicroearError(f"A net needs at least {FEWEST_STEPS} steps of training, not {steps}.")
    import_extra("torch", "net")
    from microear.training.net.recipe import trained
    from microear.training.net.trial import findings

    model = trained(dataset, bank, board, seed, wake, steps).model()
    if not review:
        return model
    briefly = max(steps // TRIAL_SHARE, FEWEST_STEPS)
    found = findings(dataset, lambda part: trained(part, bank, board, seed, None, briefly).model())
    return Model(model.blueprint, model.info | found)
