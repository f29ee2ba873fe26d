"""Peter Balch's algorithm: 13 segments from the first loud sample, matched under small shifts.

Unlike his sketches it keeps listening while it matches, and it rejects what is far from every word.
"""

from collections.abc import Sequence
from typing import Any

from microear_codegen.design import MAX_CLASSIC_BANDS, BankDesign, Biquad
from microear_codegen.language import (
    FLAG,
    U8,
    Array,
    Memory,
    Range,
    SpecError,
    Stage,
    Table,
    bounded,
    variable,
)
from microear_codegen.spec import events
from microear_codegen.spec.bank import SAMPLE, Bank
from microear_codegen.spec.primitives import clamp
from microear_codegen.spec.recogniser import Recogniser

SEGMENTS = 13
SEGMENT_SAMPLES = 400
START_LEVEL = 100
HYSTERESIS = 20
SUB_SHIFTS = 4
MAX_SHIFT = 6
SHIFTS = 2 * MAX_SHIFT + 1
MAX_DISTANCE = 10_000
# A count rises by one a sample at most; takes from a faster board can hold more.
COUNT = Range(0, 1023)
STATE = Range(-32767, 32767)
WEIGHT_BITS = 10


def normal_total(bands: int) -> int:
    return 50 * SEGMENTS * bands


def weight(position: int, deviation: int, bands: int) -> int:
    """A value counts for less the more it varied in training. The first segment counts twice."""
    importance = 2 if position <= bands else 1
    return (importance * 1000 << WEIGHT_BITS) // (50 + deviation)


class Segmenter(Bank):
    """Fills `utterance`, segment by segment: zero crossings, then each band's amplitude."""

    def __init__(self, design: BankDesign, block: int) -> None:
        super().__init__(design, block)
        biquads = design.of(Biquad)
        # 14 bits of each coefficient keep the products within 32.
        self.a0 = Table(band.a0 + 2 >> 2 for band in biquads)
        self.b1 = Table(min(band.b1 + 2 >> 2, STATE.high) for band in biquads)
        self.b2 = Table(band.b2 + 2 >> 2 for band in biquads)
        self.last = Array(STATE, self.bands)
        self.before_last = Array(STATE, self.bands)
        self.columns = self.bands + 1
        self.counts = Array(COUNT, self.columns)
        self.utterance = Array(COUNT, SEGMENTS * self.columns)
        self.zero = variable(Range(-1, SAMPLE.high + 1))
        self.primed = variable(FLAG)
        self.positive = variable(FLAG)
        self.segment = variable(Range(0, SEGMENTS - 1))
        self.samples_left = variable(Range(0, SEGMENT_SAMPLES))  # 0 while waiting for a word
        self.complete = variable(FLAG)

    def reset(self) -> None:
        self.primed = 0
        self.samples_left = 0
        self.complete = 0
        self.clear_meter()
        self.clear_counts()

    def clear_counts(self) -> None:
        for column in range(self.columns):
            self.counts[column] = 0

    def begin(self) -> None:
        self.segment = 0
        self.samples_left = SEGMENT_SAMPLES
        self.positive = 1
        for band in range(self.bands):
            self.last[band] = 0
            self.before_last[band] = 0

    def measure(self, value: int) -> None:
        if (self.positive != 0 and value < -HYSTERESIS) or (
            self.positive == 0 and value > HYSTERESIS
        ):
            self.positive = 1 - self.positive
            self.counts[0] = bounded(self.counts[0] + 1, 0, SEGMENT_SAMPLES)
        for band in range(self.bands):
            last = self.last[band]
            before_last = self.before_last[band]
            inner = value - (self.b1[band] * last + self.b2[band] * before_last >> 14)
            inner = clamp(inner, STATE.low, STATE.high)
            self.before_last[band] = last
            self.last[band] = inner
            # The amplitude is a counter that chases the band's magnitude.
            if abs((inner - before_last >> 1) * self.a0[band] >> 13) > self.counts[band + 1]:
                self.counts[band + 1] = bounded(self.counts[band + 1] + 1, 0, SEGMENT_SAMPLES)

    def end_segment(self) -> None:
        for column in range(self.columns):
            self.utterance[self.segment * self.columns + column] = self.counts[column]
        self.clear_counts()
        if self.segment < SEGMENTS - 1:
            self.segment += 1
            self.samples_left = SEGMENT_SAMPLES
        else:
            self.complete = 1

    def take(self, sample: int) -> None:
        self.zero = bounded(self.zero + (-1 if sample < self.zero else 1), -1, SAMPLE.high + 1)
        value = sample - self.zero
        if self.samples_left == 0 and abs(value) > START_LEVEL:
            self.begin()
        if self.samples_left > 0:
            self.samples_left -= 1
            self.measure(value)
            if self.samples_left == 0:
                self.end_segment()

    def push(self, samples: Memory) -> None:
        if self.primed == 0:
            self.zero = samples[0]
            self.primed = 1
        self.watch(samples)
        for n in range(self.block):
            self.take(samples[n])

    def finish(self) -> None:
        for band in range(self.bands):
            self.frame[band] = min(self.counts[band + 1], 255)
        self.read_meter()


class Shifter(Stage):
    """`values` is an utterance moved later by quarter segments, and scaled to a fixed total."""

    def __init__(self, bands: int) -> None:
        self.columns = bands + 1
        self.size = SEGMENTS * self.columns
        self.total = normal_total(bands)
        self.values = Array(Range(0, max(self.total, SUB_SHIFTS * COUNT.high)), self.size)

    def scale_for(self, total: int) -> int:
        """`self.total / total` with 16 fractional bits, by long division."""
        remainder = 0
        quotient = 0
        for bit in range(28, -1, -1):
            remainder = (remainder << 1) + (self.total << 16 >> bit & 1)
            quotient <<= 1
            if remainder >= total:
                remainder -= total
                quotient += 1
            remainder = bounded(remainder, 0, 1 << 20)
        return quotient

    def shift(self, utterance: Memory, quarters: int) -> None:
        part = quarters & SUB_SHIFTS - 1
        offset = (quarters >> 2) * self.columns
        total = 0
        for position in range(self.size):
            value = 0
            source = position - offset
            if 0 <= source < self.size:
                value = utterance[source] * (SUB_SHIFTS - part)
            source -= self.columns
            if 0 <= source < self.size:
                value = bounded(value + utterance[source] * part, 0, SUB_SHIFTS * COUNT.high)
            self.values[position] = value
            total += value
        scale = self.scale_for(max(total, 1))
        for position in range(self.size):
            self.values[position] = bounded(share(self.values[position], scale), 0, self.total)


def share(value: int, scale: int) -> int:
    """value * scale >> 16, in halves: intervals cannot see that a large scale has small values."""
    return value * (scale >> 16) + (value * (scale & 0xFFFF) >> 16)


class ShiftedTemplates(events.Matcher):
    """Tries a few shifts on each frame, so that none takes long. A score is minus a distance."""

    def __init__(self, words: int, segmenter: Segmenter, parameters: dict[str, Any]) -> None:
        super().__init__(words)
        self.segmenter = segmenter
        self.shifter = Shifter(segmenter.bands)
        self.size = self.shifter.size
        means: Sequence[int] = parameters["means"]
        deviations: Sequence[int] = parameters["deviations"]
        if not len(means) == len(deviations) == words * self.size or min(*means, *deviations) < 0:
            raise SpecError("the templates do not match the words")
        self.means = Table(min(mean, STATE.high) for mean in means)
        self.weights = Table(
            weight(n % self.size, deviation, segmenter.bands)
            for n, deviation in enumerate(deviations)
        )
        self.limit = Range(0, MAX_DISTANCE).check(parameters["limit"])
        self.shifts_a_frame = clamp(20 // words, 1, SHIFTS)
        self.delay = -(-SHIFTS // self.shifts_a_frame) - 1
        self.length = SEGMENTS * SEGMENT_SAMPLES // segmenter.frame_samples
        self.heard = Array(COUNT, self.size)
        self.shifts_left = variable(Range(0, SHIFTS))
        self.leniency = variable(Range(-50, 50))
        self.muted = Array(U8, words)

    def reset(self) -> None:
        self.shifts_left = 0
        for word in range(self.words):
            self.scores[word] = -MAX_DISTANCE

    def set_active(self, word: int, active: int) -> None:
        self.muted[word] = 1 - active

    def set_sensitivity(self, sensitivity: int) -> None:
        self.leniency = sensitivity - 50

    def distance(self, word: int) -> int:
        total = 0
        for position in range(self.size):
            there = word * self.size + position
            total += (
                min(abs(self.shifter.values[position] - self.means[there]), 255)
                * self.weights[there]
            )
        return min(total >> WEIGHT_BITS, MAX_DISTANCE)

    def begin(self, utterance: Memory) -> None:
        self.reset()
        self.shifts_left = SHIFTS
        for position in range(self.size):
            self.heard[position] = utterance[position]

    def try_shift(self) -> None:
        if self.shifts_left > 0:
            self.shifts_left -= 1
            self.shifter.shift(self.heard, self.shifts_left - MAX_SHIFT)
            for word in range(self.words):
                self.scores[word] = max(self.scores[word], -self.distance(word))

    def decide(self) -> None:
        best = 0
        for word in range(1, self.words):
            if self.scores[word] > self.scores[best]:
                best = word
        reason = events.ACCEPTED
        if -self.scores[best] >= min(self.limit + (self.limit * self.leniency >> 6), MAX_DISTANCE):
            reason = events.NO_MATCH
        elif self.muted[best] != 0:
            reason = events.NOT_ACTIVE
        self.event[events.WORD] = best
        self.event[events.REASON] = reason
        self.event[events.SCORE] = self.scores[best]
        self.event[events.START_AGO] = self.delay + self.length
        self.event[events.END_AGO] = self.delay

    def advance(self, frame: Memory, meter: Memory) -> int:
        if self.segmenter.complete != 0:
            self.segmenter.complete = 0
            self.begin(self.segmenter.utterance)
        if self.shifts_left == 0:
            return 0
        for _ in range(self.shifts_a_frame):
            self.try_shift()
        if self.shifts_left > 0:
            return 0
        self.decide()
        return 1


def assemble(words: int, design: BankDesign, parameters: dict[str, Any], block: int) -> Recogniser:
    # With a longer frame, the next word could overwrite `utterance` before it is matched.
    if len(design.bands) > MAX_CLASSIC_BANDS or design.frame_samples > SEGMENT_SAMPLES:
        raise SpecError("a classic model has too many bands, or too long a frame")
    segmenter = Segmenter(design, block)
    return Recogniser(segmenter, ShiftedTemplates(words, segmenter, parameters))
