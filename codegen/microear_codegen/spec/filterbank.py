"""Samples to frames: resonators, rectified, summed over a frame and put on a log scale."""

from microear_codegen.design import BankDesign, Resonator
from microear_codegen.language import (
    FLAG,
    Array,
    Memory,
    Range,
    Stage,
    Table,
    bounded,
    variable,
)
from microear_codegen.spec.bank import SAMPLE, Bank
from microear_codegen.spec.primitives import clamp, log2_eighths, magnitude


class Resonators(Stage):
    """Neighbouring bands that share an input, and the sign of their first feedback term."""

    def __init__(
        self, bank: "FilterBank", drive: Array, first: int, bands: list[Resonator]
    ) -> None:
        self.bank = bank
        self.drive = drive
        self.first = first
        self.stop = first + len(bands)
        self.sign = bands[0].sign

    def ring(self, drive: int, last: int, before_last: int, tuning: int, damping: int) -> int:
        """One sample of one band. The bound comes from the L1 norm of its impulse response."""
        return bounded(
            drive - (before_last * damping >> 8) + self.sign * (last * tuning >> 7),
            -self.bank.limit,
            self.bank.limit,
        )

    def filter(self) -> None:
        """A band at a time, so that its state stays in registers for the whole block."""
        for band in range(self.first, self.stop):
            tuning = self.bank.tuning[band]
            damping = self.bank.damping[band]
            odd = self.bank.last[band]
            even = self.bank.before_last[band]
            total = self.bank.sums[band]
            for n in range(0, len(self.drive), 2):
                even = self.ring(self.drive[n], odd, even, tuning, damping)
                total += magnitude(even)
                odd = self.ring(self.drive[n + 1], even, odd, tuning, damping)
                total += magnitude(odd)
            self.bank.last[band] = odd
            self.bank.before_last[band] = even
            self.bank.sums[band] = bounded(total, 0, self.bank.sum_limit)


class FilterBank(Bank):
    """`frame` holds band levels in eighths of an octave.

    The lower bands run at half the sample rate. Both inputs are differences, which removes DC.
    """

    def __init__(self, design: BankDesign, block: int) -> None:
        super().__init__(design, block)
        self.primed = variable(FLAG)
        self.sample1 = variable(SAMPLE)
        self.sample2 = variable(SAMPLE)
        self.slope1 = variable(Range(-1023, 1023))
        self.slope2 = variable(Range(-1023, 1023))
        self.smooth1 = variable(Range(-4092, 4092))
        self.fast = Array(Range(-2046, 2046), block)
        self.slow = Array(Range(-8184, 8184), block // 2)
        resonators = design.of(Resonator)
        self.tuning = Table(band.tuning for band in resonators)
        self.damping = Table(band.damping for band in resonators)
        self.offset = Table(band.offset for band in resonators)
        self.limit = max(band.limit for band in resonators)
        self.sum_limit = self.limit * design.frame_samples
        self.last = Array(Range(-self.limit, self.limit), self.bands)
        self.before_last = Array(Range(-self.limit, self.limit), self.bands)
        self.sums = Array(Range(0, self.sum_limit), self.bands)
        self.groups = tuple(
            Resonators(self, drive, first, bands)
            for step, drive in ((2, self.slow), (1, self.fast))
            for first, bands in design.groups(step)
        )

    def reset(self) -> None:
        self.primed = 0
        self.slope1 = 0
        self.slope2 = 0
        self.smooth1 = 0
        self.clear_meter()
        for band in range(self.bands):
            self.last[band] = 0
            self.before_last[band] = 0
            self.sums[band] = 0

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
            self.slow[n] = smooth - smooth1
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

    def push(self, samples: Memory) -> None:
        if self.primed == 0:
            # Otherwise the step from zero to the microphone's bias would ring like a knock.
            self.sample1 = samples[0]
            self.sample2 = samples[0]
            self.primed = 1
        self.split(samples)
        self.watch(samples)
        for group in self.groups:
            group.filter()

    def finish(self) -> None:
        for band in range(self.bands):
            self.frame[band] = clamp(log2_eighths(self.sums[band]) + self.offset[band], 0, 255)
            self.sums[band] = 0
        self.read_meter()
