"""Audio as the template recogniser hears it, computed by the spec itself."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from microear.audio import Audio, narrow
from microear.code_cache import cached_machine
from microear.engine import frames_of
from microear.training import shipped
from microear.training.alignment import Floats, word_span
from microear_codegen.compiler.native import Machine
from microear_codegen.design import BankDesign, design_bank
from microear_codegen.language import I16, U8, Array, Input, Memory, Stage
from microear_codegen.spec.embedding import DIMENSIONS, GAIN_BITS, WIDTH, Embedding

MIXING_ONE = 64


class Heard(NamedTuple):
    directions: Floats  # (frames, DIMENSIONS)
    background: Floats
    speech: Floats


class Embedder(Stage):
    """Many clips in one call: `marks` holds 1 at the first frame of each, then a starting peak."""

    def __init__(self, bands: int, parameters: dict[str, Any]) -> None:
        self.embedding = Embedding(bands, parameters)
        self.extras = Array(I16, 2)
        self.inputs = {name: [Input(U8, bands), Input(U8, 2)] for name in ("prepare", "advance")}

    def restart(self, marks: Memory) -> None:
        if marks[0] != 0:
            self.embedding.reset()
            self.embedding.peak = marks[1]

    def prepare(self, frame: Memory, marks: Memory) -> int:
        self.restart(marks)
        return self.embedding.prepare(frame)

    def advance(self, frame: Memory, marks: Memory) -> None:
        self.restart(marks)
        self.embedding.advance(frame)
        self.extras[0] = (self.embedding.background << GAIN_BITS) + 1  # the search rounds down
        self.extras[1] = self.embedding.speech


def mixing_for(bank: BankDesign) -> list[int]:
    """Weights that turn this bank's levels into those of the bank that the network knows."""
    known = design_bank()
    if bank == known:
        return []
    wanted, given = (np.log(700 + design.centres()) for design in (known, bank))
    reach = max(np.diff(wanted).mean(), np.diff(given).mean())
    nearness = (1 - np.abs(wanted.clip(given[0], given[-1])[:, None] - given) / reach).clip(0)
    edges = np.rint(nearness.cumsum(1) / nearness.sum(1, keepdims=True) * MIXING_ONE)
    return np.diff(edges, axis=1, prepend=0).astype(int).ravel().tolist()


class FrontEnd(NamedTuple):
    """A filter bank, and the shipped weights that follow it.

    A word that was enrolled on a board means something only to the weights that heard it. So a
    model with slots has weights of its own, which are never fitted again.
    """

    bank: BankDesign
    has_slots: bool = False

    def weights(self, name: str) -> dict[str, Any]:
        return shipped.load(f"slot_{name}" if self.has_slots else name)

    def embedding(self) -> dict[str, Any]:
        return {**self.weights("embedding"), "mixing": mixing_for(self.bank)}


@cache
def _embedder(front: FrontEnd) -> tuple[Machine, int]:
    stage = Embedder(len(front.bank.bands), front.embedding())
    recorded = [stage.embedding.network.values, stage.extras]
    return cached_machine(stage, ["prepare", "advance"], recorded), stage.embedding.output


def hear(front: FrontEnd, frames: NDArray) -> Heard:
    machine, output = _embedder(front)
    marks = np.zeros((len(frames), 2), np.uint8)
    marks[0, 0] = 1
    _, values, extras = machine.copy().stream("advance", frames, marks)
    directions = values[:, output : output + DIMENSIONS].astype(np.float32)
    return Heard(directions, *extras.T.astype(np.float32))


def network_inputs(front: FrontEnd, frames: NDArray, begins: NDArray, peaks: NDArray) -> Floats:
    """(clips, frames, WIDTH), with each clip reset at its own frame."""
    marks = np.zeros((*frames.shape[:2], 2), np.uint8)
    marks[np.arange(len(frames)), begins] = np.column_stack([np.ones_like(peaks), peaks])
    values = _embedder(front)[0].copy().stream("prepare", frames, marks)[1]
    return values[:, :WIDTH].reshape(len(frames), -1, WIDTH).astype(np.float32)


def plain_span(sound: Audio, depth: float = 36) -> tuple[int, int]:
    """In samples, by level alone, for audio at the default rate."""
    bank = design_bank()
    loud = np.pad(sound / (2 * np.abs(sound).max()), (0, bank.frame_samples))
    start, stop = word_span(frames_of(bank, narrow(loud))[0].max(1), depth)
    return start * bank.frame_samples, stop * bank.frame_samples
