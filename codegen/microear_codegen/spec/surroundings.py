"""What was heard around a word: a command stands alone, and a word in a sentence does not."""

from microear_codegen.language import U8, Array, Range, Stage, variable
from microear_codegen.spec.embedding import Embedding
from microear_codegen.spec.primitives import clamp

TICKS = 64  # of two frames each
EVIDENCE = Range(0, 1023)
QUIET_BELOW_PEAK = 36
CLEAR_GAIN = 3


def accumulate(total: int, gain: int) -> int:
    """The score of the best recent stretch of frames."""
    return clamp(total - ((total + 16) >> 5) + gain, EVIDENCE.low, EVIDENCE.high)


class Surroundings(Stage):
    def __init__(self, embedding: Embedding) -> None:
        self.embedding = embedding
        self.levels = Array(U8, TICKS)
        self.tick = variable(Range(0, TICKS - 1))
        self.silence = variable(U8)  # frames since the last one of clear speech
        self.ideal = variable(EVIDENCE)  # what a perfect template would have scored
        self.free = variable(EVIDENCE)  # what the best state of any word in each frame scored
        self.highest = variable(U8)
        self.total = variable(Range(0, 40 * TICKS))

    def forget(self, ago: int) -> None:
        """A recognised word, and what came before it, is no evidence against the next one."""
        for back in range(ago, TICKS):
            self.levels[(self.tick - back) & (TICKS - 1)] = 0
        self.ideal = 0
        self.free = 0

    def reset(self) -> None:
        self.tick = 0
        self.silence = 255
        self.forget(0)

    def listen(self) -> None:
        speech = self.embedding.speech
        tick = self.embedding.clock >> 1
        self.levels[tick] = max(speech, self.levels[tick] if tick == self.tick else 0)
        self.tick = tick
        gain = self.embedding.ideal_gain
        # What came before a much louder sound was background, and need not be explained.
        halvings = self.embedding.rise >> 2
        self.free >>= halvings
        self.ideal = accumulate(self.ideal >> halvings, gain)
        self.silence = min(self.silence + 1, 255)
        if gain >= CLEAR_GAIN and speech + QUIET_BELOW_PEAK > self.embedding.peak:
            self.silence = 0

    def survey(self, ago: int, count: int, base: int) -> None:
        """The highest and the total height above `base` of `count` ticks, from `ago` backwards."""
        highest = 0
        total = 0
        for back in range(ago, min(ago + count, TICKS)):
            height = max(self.levels[(self.tick - back) & (TICKS - 1)] - base, 0)
            highest = max(highest, height)
            total = min(total + min(height, 40), 40 * TICKS)
        self.highest = min(highest, 255)
        self.total = total
