"""The training loop: seeded, resumable after any epoch, and on a GPU when there is one."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from microear.errors import MicroearError
from microear.offline import storage
from microear.offline.augment import Rng
from microear.offline.features import Features
from microear.offline.job import Checkpoints, History
from microear.progress import note

Views = tuple[np.ndarray, ...]
SAVE_SECONDS = 5
NOTE_SECONDS = 5
PADDED_LENGTHS = 8  # to an octave: every new shape makes PyTorch plan its kernels again


class Network(nn.Module):
    """`forward(lengths, *views)` gives log-probabilities; the lengths are the first view's."""

    progress = 1.0  # the share of training that is done

    def loss(self, targets: list[Any], lengths: Tensor, *views: Tensor) -> dict[str, Tensor]:
        """The batch's mean "loss", other measures to plot, and the "objective" if that differs."""
        raise NotImplementedError


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    optimiser: Callable[[Any], torch.optim.Optimizer]
    one_cycle: bool = False
    good_enough: float = -math.inf  # the training loss at which to stop early


@dataclass(frozen=True)
class Branch:
    """One network, and its view of a trial's features."""

    name: str
    inputs: tuple[str, ...]
    build: Callable[[], Network]
    view: Callable[[Features, Rng], Views]
    schedule: Schedule


def _device() -> torch.device:
    # Apple's GPU is left out: PyTorch has no CTC loss for it.
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def _arrays(tensors: dict[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def _tensors(arrays: dict[str, np.ndarray]) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}


def _collate(views: list[Views], pad: bool = True) -> list[Tensor]:
    tensors = [torch.tensor([len(view[0]) for view in views])]
    for arrays in zip(*views, strict=True):
        longest = max(map(len, arrays))
        step = max(1, 2 ** longest.bit_length() // 2 // PADDED_LENGTHS) if pad else 1
        shape = len(arrays), -(-longest // step) * step, *arrays[0].shape[1:]
        batch = np.zeros(shape, np.float32)
        for slot, array in zip(batch, arrays, strict=True):
            slot[: len(array)] = array
        tensors.append(torch.from_numpy(batch))
    return [tensor.to(_device()) for tensor in tensors]


def _batches(lengths: np.ndarray, size: int, rng: Rng) -> list[np.ndarray]:
    """Clips of about one length go together, so that little of a batch is padding."""
    order = np.argsort(lengths * (rng.uniform(0.8, 1.25, len(lengths)) if rng else 1))
    batches = np.array_split(order, math.ceil(len(order) / size))
    return [batches[index] for index in rng.permutation(len(batches))] if rng else batches


class _Trainer:
    def __init__(self, branch: Branch) -> None:
        self.branch = branch
        self.network = branch.build().to(_device())
        self.optimiser = branch.schedule.optimiser(self.network.parameters())
        self.peak_rate = self.optimiser.param_groups[0]["lr"]
        self.history: History = {"loss": []}
        self.bfloat16 = branch.schedule.one_cycle and _fast_bfloat16(_device())

    def snapshot(self) -> dict[str, Any]:
        moments = self.optimiser.state_dict()["state"]
        return {
            "weights": _arrays(self.network.state_dict()),
            "moments": {index: _arrays(state) for index, state in moments.items()},
            "history": self.history,
        }

    def restore(self, saved: dict[str, Any]) -> None:
        self.network.load_state_dict(_tensors(saved["weights"]))
        moments = {int(index): _tensors(state) for index, state in saved["moments"].items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        # The fused optimiser walks raw memory, so moments must be laid out as their weights are.
        for weight, state in self.optimiser.state.items():
            for name in state.keys() - {"step"}:
                state[name] = torch.empty_like(weight).copy_(state[name])
        self.history = saved["history"]

    def _step(self, loss: Tensor) -> None:
        if self.branch.schedule.one_cycle:
            share = np.interp(self.network.progress, [0, 0.15, 1], [0.04, 1, 0])
            self.optimiser.param_groups[0]["lr"] = self.peak_rate * float(share)
        self.optimiser.zero_grad()
        loss.backward()
        if nn.utils.clip_grad_norm_(self.network.parameters(), 5, foreach=True).isfinite():
            self.optimiser.step()

    def run(self, examples: Sequence[tuple[Features, Any]], epoch: int, rng: Rng) -> None:
        """One pass: of training with a generator, of validation without."""
        schedule, totals = self.branch.schedule, dict[str, float]()
        lengths = np.array([len(features[self.branch.inputs[0]]) for features, _ in examples])
        batches = _batches(lengths, schedule.batch, rng)
        self.network.train(rng is not None)
        for done, batch in enumerate(batches):
            self.network.progress = (epoch + done / len(batches)) / schedule.epochs if rng else 1
            tensors = _collate([self.branch.view(examples[index][0], rng) for index in batch])
            with (
                torch.set_grad_enabled(rng is not None),
                torch.autocast(_device().type, torch.bfloat16, enabled=self.bfloat16),
            ):
                measures = self.network.loss([examples[index][1] for index in batch], *tensors)
            if rng:
                self._step(measures.pop("objective", measures["loss"]))
            for name, value in measures.items():
                totals[name] = totals.get(name, 0) + value.item() * len(batch) / len(examples)
        for name, total in totals.items():
            self.history.setdefault(name if rng else f"validation {name}", []).append(total)


def train_branch(
    branch: Branch,
    training: Sequence[tuple[Features, Any]],
    validation: Sequence[tuple[Features, Any]],
    seed: Sequence[int],
    checkpoints: Checkpoints | None,
) -> dict[str, Any]:
    """The trained "weights" and their "history". Resuming gives the same as never stopping."""
    torch.manual_seed(np.random.default_rng(seed).integers(2**62))
    trainer, schedule = _Trainer(branch), branch.schedule
    path = checkpoints.path(branch.name) if checkpoints else None
    if path and path.exists():
        trainer.restore(storage.load(path))
        note(f"{branch.name}: resuming after epoch {len(trainer.history['loss'])}")
    losses = trainer.history["loss"]
    saved = noted = time.monotonic()
    for epoch in range(len(losses), schedule.epochs):
        if losses and losses[-1] <= schedule.good_enough:
            break
        rng = np.random.default_rng([*seed, epoch + 1])
        torch.manual_seed(rng.integers(2**62))
        trainer.run(training, epoch, rng)
        if validation:
            trainer.run(validation, epoch, None)
        now, last = time.monotonic(), epoch + 1 == schedule.epochs
        if path and (last or now - saved >= SAVE_SECONDS):
            storage.save(path, trainer.snapshot())
            saved = now
        if last or epoch == 0 or now - noted >= NOTE_SECONDS:
            latest = ", ".join(f"{name} {run[-1]:.3f}" for name, run in trainer.history.items())
            note(f"{branch.name}: epoch {epoch + 1}/{schedule.epochs}, {latest}")
            noted = now
    return {"weights": _arrays(trainer.network.state_dict()), "history": trainer.history}


def infer(
    branch: Branch, weights: dict[str, np.ndarray], features: Sequence[Features]
) -> Iterator[np.ndarray]:
    """One trial at a time, so that no answer depends on the other rows."""
    network = branch.build().to(_device()).eval()
    try:
        network.load_state_dict(_tensors(weights))
    except RuntimeError as error:
        raise MicroearError("The model's weights do not fit its recipe. Train it again.") from error
    for one in features:
        with torch.inference_mode():
            output = network(*_collate([branch.view(one, None)], pad=False))
        yield output[0].cpu().numpy().astype(np.float64)
