"""From a digital microphone's wide samples to blocks of 10-bit ones, with gain first."""

from typing import Annotated

from microear_codegen.language import (
    FLAG,
    I32,
    U16,
    Array,
    Input,
    Memory,
    Range,
    Stage,
    bounded,
    u16,
    variable,
)
from microear_codegen.spec.bank import SAMPLE
from microear_codegen.spec.primitives import clamp

MAX_DOUBLINGS = 10
REST_LIMIT = 1 << 27  # the DC offset has four bits of fraction below a 24-bit sample's
CENTRED = Range(-(1 << 24), 1 << 24)
ENTRIES = ("configure", "wanted", "take_32", "take_16")

doublings = Annotated[int, Range(0, MAX_DOUBLINGS)]
flag = Annotated[int, FLAG]


class Narrower(Stage):
    def __init__(self, block: int) -> None:
        self.block = block
        self.samples = Array(SAMPLE, block)
        self.filled = variable(Range(0, block))
        self.shift = variable(Range(0, 14))
        self.halving = variable(FLAG)
        self.between = variable(FLAG)
        self.primed = variable(FLAG)
        self.rest = variable(Range(-REST_LIMIT, REST_LIMIT))
        self.kept = Array(CENTRED, 3)
        self.dropped = Array(CENTRED, 2)
        self.inputs = {"take_32": [Input(I32, 2 * block)], "take_16": [Input(U16, 2 * block)]}

    def configure(self, gain: doublings, halving: flag) -> None:
        """Start afresh. With `halving`, the input comes at twice the model's rate."""
        self.shift = 14 - gain
        self.halving = halving
        self.between = halving
        self.filled = 0
        self.primed = 0
        for n in range(3):
            self.kept[n] = 0
        for n in range(2):
            self.dropped[n] = 0

    def wanted(self) -> int:
        """How many input samples will fill the block. Pass no more than this."""
        room = self.block - self.filled
        return room if self.halving == 0 else 2 * room - 1 + self.between

    def take_32(self, slots: Memory, count: u16) -> int:
        """Take signed 32-bit samples. Returns 1 when `samples` holds a whole block."""
        for n in range(min(count, 2 * self.block)):
            self.put(slots[n] >> 8)
        return self.deliver()

    def take_16(self, words: Memory, count: u16, signed: flag) -> int:
        """As `take_32`, for 16-bit samples that are signed, or else rest at half scale."""
        for n in range(min(count, 2 * self.block)):
            self.put((words[n] ^ (signed << 15)) - 32768 << 8)
        return self.deliver()

    def deliver(self) -> int:
        if self.filled < self.block:
            return 0
        self.filled = 0
        return 1

    def put(self, value: int) -> None:
        """An offset must go first: an SPH0645's is so large that gain would saturate it."""
        if self.primed == 0:
            self.rest = value << 4
            self.primed = 1
        value -= self.rest >> 4
        self.rest = bounded(self.rest + (value >> 3), -REST_LIMIT, REST_LIMIT)
        if self.between != 0:
            self.dropped[1] = self.dropped[0]
            self.dropped[0] = value
            self.between = 0
            return
        if self.halving != 0:
            value = self.halve(value)
        filled = self.filled
        if filled < self.block:
            self.samples[filled] = clamp((value >> self.shift) + 512, 0, 1023)
            self.filled = filled + 1

    def halve(self, value: int) -> int:
        """A half-band filter: (-1, 0, 9, 16, 9, 0, -1) / 32."""
        total = 9 * (self.kept[0] + self.kept[1]) + 16 * self.dropped[1] - self.kept[2] - value
        self.kept[2] = self.kept[1]
        self.kept[1] = self.kept[0]
        self.kept[0] = value
        self.between = 1
        return total >> 5
