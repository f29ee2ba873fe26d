"""Words as chains of states, searched with a free start: any frame may begin any word."""

from typing import Any

from microear_codegen.language import (
    I8,
    U16,
    Array,
    Range,
    SpecError,
    Stage,
    Stored,
    Table,
    bounded,
    variable,
)
from microear_codegen.spec.embedding import DIMENSIONS, GAIN_BITS, UNIT_BITS, Embedding
from microear_codegen.spec.primitives import clamp, dot
from microear_codegen.spec.surroundings import TICKS

# A path is 16 bits: its score plus ZERO, above the tick at which it began. A score of 0 is dead.
TICK_BITS = 6
ZERO = 192
TOP = 1023
BEAM = 48  # a path that falls this far below zero ends, which spares most states most frames
SKIP_COST = 4
MIN_STATES, MAX_STATES = 4, 40

# A slot holds a word that was enrolled on the board. Its directions are stored plus 128.
SLOT_STATES = 11
SLOT_HEADER = ("states", "frames", "expected")
STATES, FRAMES, EXPECTED = range(len(SLOT_HEADER))
SLOT_BYTES = len(SLOT_HEADER) + SLOT_STATES * DIMENSIONS
MAX_SLOTS = 100
EXPECTED_BITS = 2


class Chains(Stage):
    """Trained words come first, then the slots. Each has a header, laid out as a slot's is."""

    def __init__(self, words: int, embedding: Embedding, parameters: dict[str, Any]) -> None:
        self.embedding = embedding
        self.trained = words
        self.slots = parameters["slots"]
        self.headers = Table(parameters["headers"])
        self.directions = Table(parameters["directions"])
        lengths = self.headers.values[STATES :: len(SLOT_HEADER)]
        self.trained_states = sum(lengths)
        fitting = (
            0 <= self.slots <= MAX_SLOTS
            and len(self.headers) == words * len(SLOT_HEADER)
            and self.headers.range in Range(0, 255)
            and all(MIN_STATES <= length <= MAX_STATES for length in lengths)
            and len(self.directions) == self.trained_states * DIMENSIONS
            and self.directions.range in Range(-127, 127)
        )
        if not fitting:
            raise SpecError("the templates do not fit the words")
        self.stored = Stored(self.slots * SLOT_BYTES)
        self.states = self.trained_states + self.slots * SLOT_STATES
        self.paths = Array(U16, self.states)
        self.best_gain = variable(I8)  # of any state in this frame

    def header(self, word: int, field: int) -> int:
        if self.slots > 0:
            if self.trained == 0 or word >= self.trained:
                return self.stored[
                    clamp(word - self.trained, 0, self.slots - 1) * SLOT_BYTES + field
                ]
        if self.trained > 0:
            return self.headers[clamp(word, 0, self.trained - 1) * len(SLOT_HEADER) + field]
        return 0

    def drop(self, tick: int, ago: int) -> None:
        """End every path that began at least `ago` ticks before `tick`."""
        for state in range(self.states):
            if (tick - self.paths[state]) & (TICKS - 1) >= ago:
                self.paths[state] = 0

    def trained_match(self, state: int) -> int:
        row = bounded(state, 0, self.trained_states - 1) * DIMENSIONS
        values = self.embedding.output
        return dot(self.embedding.network.values, values, self.directions, row, DIMENSIONS)

    def enrolled_match(self, word: int, step: int) -> int:
        slot = bounded(word - self.trained, 0, self.slots - 1)
        row = slot * SLOT_BYTES + len(SLOT_HEADER) + bounded(step, 0, SLOT_STATES - 1) * DIMENSIONS
        total = 0
        for index in range(DIMENSIONS):
            value = self.embedding.network.values[self.embedding.output + index]
            total += value * (self.stored[row + index] - 128)
        return total

    def match(self, word: int, state: int, step: int) -> int:
        if self.slots > 0:
            if self.trained == 0 or word >= self.trained:
                return self.enrolled_match(word, step)
        if self.trained > 0:
            return self.trained_match(state)
        return 0

    def follow(self, word: int, first: int, count: int, tick: int) -> int:
        """Move one word's paths on by a frame; each may stay, step or skip. Returns the last."""
        two_back = 0
        one_back = ZERO * TICKS + tick
        path = 0
        for step in range(count):
            state = bounded(first + step, 0, self.states - 1)
            here = self.paths[state]
            path = max(here, one_back, max(two_back, SKIP_COST * TICKS) - SKIP_COST * TICKS)
            two_back = one_back
            one_back = here
            if path < (ZERO - BEAM) * TICKS:
                path = 0
            else:
                match = self.match(word, state, step) >> (UNIT_BITS + GAIN_BITS)
                gain = clamp(match - self.embedding.background, -128, 127)
                self.best_gain = max(self.best_gain, gain)
                path = min(path, (TOP - 127) * TICKS + (TICKS - 1)) + gain * TICKS
            self.paths[state] = path
        return path
