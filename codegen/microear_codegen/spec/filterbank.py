"""Samples to frames: a bank of resonators, rectified, summed over a frame and put on a log scale."""

from microear_codegen.design import BankDesign, Resonator
from microear_codegen.language import (
    FLAG,
    U8,
    Array,
    Memory,
    Range,
    Stage,
    Table,
    bounded,
    variable,
)
from microear_codegen.spec.primitives import clamp, log2_eighths, magnitude

SAMPLE = Range(0, 1023)
LOW, HIGH = range(2)


class Resonators(Stage):
    """Neighbouring bands that share an input, and the sign of their first feedback term."""

    def __init__(self, bands: list[Resonator], first: int, count: int, per_frame: int) -> None:
        self.first = first
        self.bands = len(bands)
        self.count = count
        self.sign = bands[0].sign
        self.limit = max(band.limit for band in bands)
        self.sum_limit = self.limit * per_frame
        self.tuning = Table(band.tuning for band in bands)
        self.damping = Table(band.damping for band in bands)
        self.offset = Table(band.offset for band in bands)
        self.last = Array(Range(-self.limit, self.limit), self.bands)
        self.before_last = Array(Range(-self.limit, self.limit), self.bands)
        self.sums = Array(Range(0, self.sum_limit), self.bands)

    def reset(self) -> None:
        for band in range(self.bands):
            self.last[band] = 0
            self.before_last[band] = 0
            self.sums[band] = 0

    def ring(self, drive: int, last: int, before_last: int, tuning: int, damping: int) -> int:
        """One sample of one band. `limit` comes from the L1 norm of its impulse response."""
        output = drive - (before_last * damping >> 8) + self.sign * (last * tuning >> 7)
        return bounded(output, -self.limit, self.limit)

    def filter(self, drive: Memory) -> None:
        """A band at a time, so that its state stays in registers for the whole block."""
        for band in range(self.bands):
            tuning = self.tuning[band]
            damping = self.damping[band]
            odd = self.last[band]
            even = self.before_last[band]
            total = self.sums[band]
            for n in range(0, self.count, 2):
                even = self.ring(drive[n], odd, even, tuning, damping)
                total += magnitude(even)
                odd = self.ring(drive[n + 1], even, odd, tuning, damping)
                total += magnitude(odd)
            self.last[band] = odd
            self.before_last[band] = even
            self.sums[band] = bounded(total, 0, self.sum_limit)

    def finish(self, frame: Array) -> None:
        for band in range(self.bands):
            level = log2_eighths(self.sums[band]) + self.offset[band]
            frame[self.first + band] = clamp(level, 0, 255)
            self.sums[band] = 0


class FilterBank(Stage):
    """`frame` holds each band's level in eighths of an octave; `meter` the lowest and highest sample.

    The lower bands run at half the sample rate. Both inputs are differences, which removes any DC.
    """

    def __init__(self, design: BankDesign, block: int) -> None:
        self.block = block
        self.frame_samples = design.frame_samples
        self.frame = Array(U8, len(design.bands))
        self.meter = Array(SAMPLE, 2)
        self.lowest = variable(SAMPLE)
        self.highest = variable(SAMPLE)
        self.primed = variable(FLAG)
        self.sample1 = variable(SAMPLE)
        self.sample2 = variable(SAMPLE)
        self.slope1 = variable(Range(-1023, 1023))
        self.slope2 = variable(Range(-1023, 1023))
        self.smooth1 = variable(Range(-4092, 4092))
        self.fast = Array(Range(-2046, 2046), block)
        self.slow = Array(Range(-8184, 8184), block // 2)
        self.low_bands, self.high_bands = (
            tuple(
                Resonators(bands, first, block // step, design.frame_samples // step)
                for first, bands in design.groups(step)
            )
            for step in (2, 1)
        )

    def reset(self) -> None:
        self.primed = 0
        self.slope1 = 0
        self.slope2 = 0
        self.smooth1 = 0
        self.lowest = 1023
        self.highest = 0
        for group in self.low_bands + self.high_bands:
            group.reset()

    def split(self, samples: Memory) -> None:
        """Make the two inputs that the resonators share; `design.DRIVES` describes them."""
        sample1 = self.sample1
        sample2 = self.sample2
        slope1 = self.slope1
        slope2 = self.slope2
        smooth1 = self.smooth1
        for n in range(self.block // 2):
            sample = samples[2 * n]
            slope = sample - sample2
            sample2 = sample
            self.fast[2 * n] = slope - slope1
            smooth = slope2 + slope1 + slope1 + slope
            self.slow[n] = smooth + smooth1
            smooth1 = smooth
            slope2 = slope
            sample = samples[2 * n + 1]
            slope1 = sample - sample1
            sample1 = sample
            self.fast[2 * n + 1] = slope1 - slope
        self.sample1 = sample1
        self.sample2 = sample2
        self.slope1 = slope1
        self.slope2 = slope2
        self.smooth1 = smooth1

    def watch(self, samples: Memory) -> None:
        """One sample in eight is enough to show the level, clipping or a stuck input."""
        lowest = self.lowest
        highest = self.highest
        for n in range(0, self.block, 8):
            sample = samples[n]
            lowest = min(lowest, sample)
            highest = max(highest, sample)
        self.lowest = lowest
        self.highest = highest

    def push(self, samples: Memory) -> None:
        if self.primed == 0:
            # Otherwise the step from zero to the microphone's bias would ring like a knock.
            self.sample1 = samples[0]
            self.sample2 = samples[0]
            self.primed = 1
        self.split(samples)
        self.watch(samples)
        for group in self.low_bands:
            group.filter(self.slow)
        for group in self.high_bands:
            group.filter(self.fast)

    def finish(self) -> None:
        for group in self.low_bands + self.high_bands:
            group.finish(self.frame)
        self.meter[LOW] = self.lowest
        self.meter[HIGH] = self.highest
        self.lowest = 1023
        self.highest = 0
