"""The entry points that every target exposes."""

from typing import Annotated

from microear_codegen.language import Array, Input, Memory, Range, Stage, bounded, u8, variable
from microear_codegen.spec.bank import SAMPLE, Bank
from microear_codegen.spec.events import EVENT_READY, FRAME_READY, Matcher

MAX_FEED = 32767
position = Annotated[int, Range(0, MAX_FEED)]


class Recogniser(Stage):
    """Each method is an entry point, and each of `exports` an array that callers may use."""

    def __init__(self, bank: Bank, matcher: Matcher) -> None:
        self.bank = bank
        self.matcher = matcher
        self.block = bank.block
        self.blocks = bank.frame_samples // bank.block
        self.blocks_done = variable(Range(0, self.blocks))
        self.pending = Array(SAMPLE, bank.block)
        self.filled = variable(Range(0, bank.block))
        self.inputs = {"step": [Input(SAMPLE, bank.block)], "feed": [Input(SAMPLE, MAX_FEED)]}
        self.exports = {"frame": bank.frame, "meter": bank.meter, **matcher.exports}

    def reset(self) -> None:
        """Forget all that was heard. Call it once before the first sample."""
        self.blocks_done = 0
        self.filled = 0
        self.bank.reset()
        self.matcher.reset()

    def step(self, samples: Memory) -> int:
        """Take exactly one block of 10-bit samples. Returns FRAME_READY and EVENT_READY bits."""
        self.bank.push(samples)
        done = self.blocks_done + 1
        if done < self.blocks:
            self.blocks_done = done
            return 0
        self.blocks_done = 0
        self.bank.finish()
        if self.matcher.advance(self.bank.frame, self.bank.meter) != 0:
            return FRAME_READY | EVENT_READY
        return FRAME_READY

    def room(self) -> int:
        """How many samples `feed` can take before the next step."""
        return self.block - self.filled

    def feed(self, samples: Memory, start: position, count: position) -> int:
        """Take `count` samples from `start`, but no more than `room()`. Returns as `step` does."""
        filled = self.filled
        count = min(count, self.block - filled)
        for n in range(count):
            source = bounded(start + n, 0, MAX_FEED - 1)
            self.pending[bounded(filled + n, 0, self.block - 1)] = samples[source]
        filled += count
        if filled < self.block:
            self.filled = filled
            return 0
        self.filled = 0
        return self.step(self.pending)

    def set_active(self, word: u8, active: u8) -> None:
        """Leave a word out of the results (0), or put it back (1). `reset` keeps the choice."""
        if word < self.matcher.words:
            self.matcher.set_active(word, min(active, 1))

    def set_sensitivity(self, sensitivity: u8) -> None:
        """0 accepts least, 100 most. `reset` keeps the setting."""
        self.matcher.set_sensitivity(min(sensitivity, 100))

    def enrol(self, on: u8) -> None:
        """Start (1) or give up (0) learning a word for a slot. Until then no word is recognised."""
        self.matcher.enrol(on)


ENTRIES = tuple(name for name in vars(Recogniser) if not name.startswith("_"))
