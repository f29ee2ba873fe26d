"""The `template` kind: each word is a chain of states, and any frame may start a word."""

import math
from typing import Any

from microear_codegen.design import BankDesign
from microear_codegen.language import FLAG, I16, U8, Array, Memory, Range, Stage, Table, variable
from microear_codegen.spec import events
from microear_codegen.spec.events import Matcher
from microear_codegen.spec.filterbank import FilterBank
from microear_codegen.spec.primitives import clamp, dot, l1_distance
from microear_codegen.spec.recogniser import Recogniser

DIMENSIONS = 12
STATES = 10
WAIT = 9
ZERO = 256  # the path score that stands for "no evidence"


class Features(Stage):
    def __init__(self, bands: int) -> None:
        self.bands = bands
        self.weights = Table(
            round(60 * math.cos(math.pi * order * (band + 0.5) / bands))
            for order in range(1, DIMENSIONS + 1)
            for band in range(bands)
        )
        self.values = Array(U8, DIMENSIONS)
        self.level = variable(U8)

    def advance(self, frame: Memory) -> None:
        for row in range(DIMENSIONS):
            total = dot(frame, 0, self.weights, row * self.bands, self.bands)
            self.values[row] = clamp((total >> 7) + 128, 0, 255)
        level = 0
        for band in range(self.bands):
            level = max(level, frame[band])
        self.level = level


class Templates(Matcher):
    def __init__(self, words: int, bands: int, parameters: dict[str, Any]) -> None:
        super().__init__(words)
        self.features = Features(bands)
        self.means = Table(parameters["means"])
        self.allowance = parameters["allowance"]
        self.paths = Array(Range(0, 65535), words * STATES)
        self.muted = Array(FLAG, words)
        self.strictness = variable(Range(-50, 50))
        self.clock = variable(Range(0, 127))
        self.floor = variable(U8)
        self.best = variable(I16)
        self.word = variable(U8)
        self.age = variable(U8)
        self.length = variable(U8)

    def forget(self) -> None:
        for state in range(self.words * STATES):
            self.paths[state] = 0
        self.best = 0
        self.age = 0

    def reset(self) -> None:
        self.forget()
        self.clock = 0
        self.floor = 0

    def follow(self, word: int, allowance: int) -> int:
        before = (ZERO << 6) + (self.clock >> 1)
        path = 0
        for step in range(STATES):
            state = word * STATES + step
            cost = l1_distance(self.features.values, 0, self.means, state * DIMENSIONS, DIMENSIONS)
            here = self.paths[state]
            path = clamp(max(here, before) + ((allowance - cost) >> 2 << 6), 0, 65535)
            self.paths[state] = path
            before = here
        return path

    def advance(self, frame: Memory, meter: Memory) -> int:
        self.features.advance(frame)
        self.clock = (self.clock + 1) & 127
        level = self.features.level
        self.floor = min(self.floor + 1, level)
        allowance = self.allowance if level > self.floor + 8 and meter[1] > meter[0] else 0
        self.age = min(self.age + 1, 255)
        for word in range(self.words):
            path = self.follow(word, allowance)
            score = (path >> 6) - ZERO
            self.scores[word] = score
            if score > self.best:
                self.best = score
                self.word = word
                self.age = 0
                self.length = (self.clock - 2 * (path & 63)) & 127
        if self.best == 0 or self.age < WAIT:
            return 0
        reason = events.ACCEPTED if self.best > 55 + self.strictness else events.NO_MATCH
        if self.muted[min(self.word, self.words - 1)] != 0:
            reason = events.NOT_ACTIVE
        self.event[events.WORD] = self.word
        self.event[events.REASON] = reason
        self.event[events.SCORE] = self.best
        self.event[events.START_AGO] = self.age + self.length
        self.event[events.END_AGO] = self.age
        self.forget()
        return 1

    def set_active(self, word: int, active: int) -> None:
        self.muted[word] = 1 - active

    def set_sensitivity(self, sensitivity: int) -> None:
        self.strictness = 50 - sensitivity


def assemble(words: int, design: BankDesign, parameters: dict[str, Any], block: int) -> Recogniser:
    return Recogniser(FilterBank(design, block), Templates(words, len(design.bands), parameters))
