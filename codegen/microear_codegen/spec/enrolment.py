"""Learning a word on the board: three takes, each shared evenly among the states of one slot."""

from microear_codegen.language import I8, U8, U16, Array, Range, Stage, variable
from microear_codegen.spec import events
from microear_codegen.spec.chains import (
    EXPECTED,
    EXPECTED_BITS,
    FRAMES,
    MIN_STATES,
    SLOT_BYTES,
    SLOT_HEADER,
    SLOT_STATES,
    STATES,
)
from microear_codegen.spec.embedding import DIMENSIONS, square_root
from microear_codegen.spec.events import NO_WORD
from microear_codegen.spec.policy import Policy
from microear_codegen.spec.primitives import clamp
from microear_codegen.spec.surroundings import TICKS, Surroundings
from microear_codegen.spec.verifier import ratio

TAKES = 3
TAPE = 36  # ticks
LEAST_BULK = 80  # the ticks' total height above DEPTH; a click dies away too soon
LEAST_IDEAL = 24  # a breath scores less
PAUSE = 14  # frames of silence that end a take
DEPTH = 34  # the edges of a take that lie further below its peak are trimmed
POINTS = 4  # ticks sampled for each state
EXPECTED_SHARE = 11  # the score to expect, in 64ths of the three takes' total ideal score


class Enrolment(Stage):
    def __init__(self, policy: Policy, surroundings: Surroundings) -> None:
        self.policy = policy
        self.surroundings = surroundings
        self.embedding = surroundings.embedding
        self.tape = Array(I8, TAPE * DIMENSIONS)
        self.slot = Array(U8, SLOT_BYTES)
        self.wanted = variable(Range(0, TAKES))  # takes still to come
        self.frames = variable(U8)  # since this take began
        self.ideal = variable(U16)
        self.start = variable(Range(0, TAPE))
        self.stop = variable(Range(0, TAPE))

    def begin(self, on: int) -> None:
        self.wanted = TAKES if on != 0 else 0
        self.frames = 0
        if on != 0:
            for index in range(SLOT_BYTES):
                self.slot[index] = 0 if index < len(SLOT_HEADER) else 128

    def record(self) -> None:
        """Each tick of the tape is the mean of two frames."""
        tick = self.frames >> 1
        if tick < TAPE:
            for index in range(DIMENSIONS):
                value = self.embedding.network.values[self.embedding.output + index]
                if self.frames & 1 != 0:
                    value = (value + self.tape[tick * DIMENSIONS + index]) >> 1
                self.tape[tick * DIMENSIONS + index] = value
        self.ideal = min(self.ideal + max(self.embedding.ideal_gain, 0), 4095)
        self.frames = min(self.frames + 1, 255)

    def trim(self, ticks: int) -> None:
        began = (self.frames - 1) >> 1
        self.surroundings.survey(0, began + 2, 0)  # a take may begin in the middle of a tick
        limit = self.surroundings.highest - DEPTH
        self.surroundings.survey(0, began + 2, limit)
        self.start = TAPE
        self.stop = 0
        for tick in range(ticks):
            place = (self.surroundings.tick - began + tick) & (TICKS - 1)
            if self.surroundings.levels[place] > limit:
                self.start = min(self.start, tick)
                self.stop = tick + 1

    def add_take(self, ticks: int) -> None:
        """Each take adds a quarter of its directions, so that three cannot overflow a byte."""
        if self.wanted == TAKES:
            self.slot[STATES] = clamp(ticks, MIN_STATES, SLOT_STATES)
        states = min(self.slot[STATES], SLOT_STATES)
        for state in range(states):
            for index in range(DIMENSIONS):
                total = 0
                for point in range(POINTS):
                    along = ratio(2 * (state * POINTS + point) + 1, states * POINTS)
                    tick = min(self.start + (along * ticks >> 7), TAPE - 1)
                    total += self.tape[tick * DIMENSIONS + index]
                place = len(SLOT_HEADER) + state * DIMENSIONS + index
                self.slot[place] = clamp(self.slot[place] + ((total + 8) >> 4), 0, 255)
        expected = self.ideal * EXPECTED_SHARE >> (6 + EXPECTED_BITS)
        self.slot[EXPECTED] = min(self.slot[EXPECTED] + expected, 255)
        self.slot[FRAMES] = min(self.slot[FRAMES] + ((ticks * 11 + 8) >> 4), 255)

    def normalise(self) -> None:
        for first in range(len(SLOT_HEADER), SLOT_BYTES, DIMENSIONS):
            energy = 0
            for index in range(DIMENSIONS):
                value = self.slot[first + index] - 128
                energy += value * value
            length = square_root(clamp(energy, 0, 65535))
            for index in range(DIMENSIONS):
                value = self.slot[first + index] - 128
                size = ratio(2 * abs(value), length)
                self.slot[first + index] = 128 + size if value > 0 else 128 - size

    def finish_take(self) -> int:
        """The reason to report, or -1 for a sound that was no word at all."""
        spoken = self.frames - self.surroundings.silence
        if spoken > 2 * TAPE:
            return events.NO_MATCH
        self.trim(clamp((spoken >> 1) + 2, 0, TAPE))
        ticks = self.stop - self.start
        if ticks <= 0 or self.surroundings.total < LEAST_BULK or self.ideal < LEAST_IDEAL:
            return -1
        fault = self.policy.ruling(NO_WORD, events.TAKE_HEARD, self.frames)
        if fault == events.TOO_QUIET:
            return fault
        self.add_take(ticks)
        self.wanted = max(self.wanted - 1, 0)
        if self.wanted > 0:
            return events.TAKE_HEARD
        self.normalise()
        return events.ENROLLED

    def advance(self) -> int:
        """Take one frame; return 1 when there is an event."""
        silence = self.surroundings.silence
        if self.frames == 0:
            if silence > 0:
                return 0
            self.ideal = 0
        self.record()
        if silence < PAUSE and self.frames < 255:
            return 0
        reason = self.finish_take()
        began = self.frames
        self.frames = 0
        if reason < 0:
            return 0
        self.policy.publish(NO_WORD, reason, TAKES - self.wanted, began, silence)
        return 1
