"""What every front end has: blocks of samples in, a frame and a level meter out."""

from microear_codegen.design import BankDesign
from microear_codegen.language import U8, Array, Memory, Range, Stage, variable

SAMPLE = Range(0, 1023)
LOW, HIGH = range(2)


class Bank(Stage):
    """After `finish`, `frame` holds a byte for each band, and `meter` the extreme samples."""

    def __init__(self, design: BankDesign, block: int) -> None:
        self.block = block
        self.frame_samples = design.frame_samples
        self.bands = len(design.bands)
        self.frame = Array(U8, self.bands)
        self.meter = Array(SAMPLE, 2)
        self.lowest = variable(SAMPLE)
        self.highest = variable(SAMPLE)

    def reset(self) -> None:
        raise NotImplementedError

    def push(self, samples: Memory) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        raise NotImplementedError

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

    def clear_meter(self) -> None:
        self.lowest = SAMPLE.high
        self.highest = SAMPLE.low

    def read_meter(self) -> None:
        self.meter[LOW] = self.lowest
        self.meter[HIGH] = self.highest
        self.clear_meter()
