"""The template recogniser, compiled once and then given one set of templates after another."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from microear.code_cache import cached_machine
from microear.engine import FromFrames, as_trace
from microear.training.hearing import FrontEnd
from microear.training.parameters import Tables, network_tables, parameters_of, template_tables
from microear.training.templates import Template
from microear_codegen.compiler.native import Machine
from microear_codegen.language import I8, I16, U8, Array, Memory
from microear_codegen.spec.chains import MAX_STATES
from microear_codegen.spec.embedding import DIMENSIONS, WIDTH
from microear_codegen.spec.template import assemble
from microear_codegen.spec.verifier import Verifier

JUDGED, WORD, AGE, LENGTH, ODDS = range(WIDTH, WIDTH + 5)


class WatchedVerifier(Verifier):
    """Leaves in `seen` what it measured and what it made of that."""

    seen: Array

    def odds(self, heeded_from: int) -> int:
        self.measure(heeded_from)
        if heeded_from != 0:
            return self.weigh()
        for index in range(WIDTH):
            self.seen[index] = self.network.values[index]
        odds = self.weigh()
        self.seen[JUDGED] = (self.seen[JUDGED] + 1) & 255
        self.seen[WORD] = self.candidate.word
        self.seen[AGE] = self.candidate.age
        self.seen[LENGTH] = self.candidate.length
        self.seen[ODDS] = odds
        return odds


class Hearing(NamedTuple):
    events: NDArray  # as in a Trace
    judged: NDArray  # a row for each time that the verifier was asked: `seen`, then the frame


@lru_cache(maxsize=4)
def _compiled(front: FrontEnd, words: int) -> tuple[Machine, dict[str, Memory]]:
    largest = Template(np.zeros((MAX_STATES, DIMENSIONS), np.int64), 0, 0)
    parameters = parameters_of([largest] * words, front)
    recogniser = assemble(words, front.bank, parameters, front.bank.frame_samples)
    stage = FromFrames(recogniser)
    chains, verifier = stage.matcher.chains, stage.matcher.decision.verifier  # type: ignore[attr-defined]
    tables: dict[str, Memory] = {}
    for owner, name, values in (
        (chains, "headers", U8),
        (chains, "directions", I8),
        (verifier.network, "weights", I8),
        (verifier.network, "biases", I16),
    ):
        tables[name] = Array(values, len(getattr(owner, name)))
        setattr(owner, name, tables[name])
    verifier.__class__ = WatchedVerifier
    verifier.seen = Array(I16, ODDS + 1)
    recorded = [stage.matcher.event, verifier.seen]
    return cached_machine(stage, ["reset", "advance"], recorded, list(tables.values())), tables


class Rehearsal:
    """`room` is the number of words to compile for, when several vocabularies can share one."""

    def __init__(
        self,
        templates: Sequence[Template],
        front: FrontEnd,
        room: int = 0,
        tuned: Tables | None = None,
    ) -> None:
        machine, tables = _compiled(front, max(room, len(templates)))
        self.machine = machine.copy()
        self.count = 0
        for name, values in (template_tables(templates) | network_tables(front, tuned)).items():
            self.machine.view(tables[name])[: len(values)] = values

    def hear(self, frames: NDArray, meters: NDArray) -> Hearing:
        self.machine.call("reset")
        fired, events, seen = self.machine.stream("advance", frames, meters)
        asked = np.flatnonzero(np.diff(seen[:, JUDGED], prepend=self.count))
        self.count = seen[-1, JUDGED]
        judged = np.column_stack([seen[asked], asked])
        return Hearing(as_trace((), (), events, fired, 0).events, judged)
