"""The `net` kind: separable convolutions in bytes, which name a word just after it has ended."""

from typing import Any

from microear_codegen.design import BankDesign
from microear_codegen.language import (
    FLAG,
    I8,
    I16,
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
from microear_codegen.spec.filterbank import FilterBank
from microear_codegen.spec.policy import Policy
from microear_codegen.spec.primitives import clamp, dot
from microear_codegen.spec.recogniser import Recogniser

HOP = 2  # frames to each step of the network
SHIFT = Range(0, 8)
BYPASS_SHIFT = 6
MAX_WIDTH = 255
# The outputs that follow the words'. All but LENGTH are log odds against "nothing has just ended".
OTHER_WORD, SPEECH, LENGTH = range(3)
EXTRA_OUTPUTS = 3
PER_NAT = 16
LENGTH_SHIFT = 1  # LENGTH counts half frames
LOWEST_SCORE, HIGHEST_SCORE = -2047, 2047
SCORE = Range(LOWEST_SCORE, HIGHEST_SCORE)
BIAS = Range(-8191, 8191)


def table(values: list[int], length: int, within: Range = I8) -> Table:
    result = Table(values)
    if len(result) != length or result.range not in within:
        raise SpecError("a table of the network has the wrong size or range")
    return result


def shifted(total: int, shift: int) -> int:
    """`total >> shift` for shifts up to 8, in pieces that an 8-bit chip moves quickly."""
    low = total & 255
    low >>= shift
    return (total >> 8 << 8 - shift) + low


class Features(Stage):
    """The last two frames, each relative to a peak that decays; then that peak, and its rise."""

    def __init__(self, bands: int, parameters: dict[str, Any]) -> None:
        self.bands = bands
        self.depth = Range(1, 127).check(parameters["depth"])
        self.quietest = U8.check(parameters["quietest"])
        self.values = Array(U8, HOP * bands + 2)
        self.peak = variable(U8)

    def advance(self, frame: Memory, phase: int) -> None:
        before = max(self.peak, self.quietest)
        peak = max(before - 1, self.quietest)
        for band in range(self.bands):
            peak = max(peak, frame[band])
        for band in range(self.bands):
            above = frame[band] + self.depth - peak
            self.values[phase * self.bands + band] = 2 * clamp(above, 0, self.depth)
        rise = clamp(peak - before, 0, 63)
        if phase != 0:
            rise += self.values[HOP * self.bands + 1]
        self.values[HOP * self.bands] = max(peak - self.quietest, 0)
        self.values[HOP * self.bands + 1] = min(rise, 255)
        self.peak = peak


class Mixer(Stage):
    """A pointwise convolution."""

    def __init__(self, inputs: Array, width: int, parameters: dict[str, Any]) -> None:
        self.inputs = inputs
        self.count = Range(1, len(inputs)).check(len(parameters["weights"]) // width)
        self.weights = table(parameters["weights"], width * self.count)
        self.biases = table(parameters["biases"], width, BIAS)
        self.shift = SHIFT.check(parameters["shift"])

    def output(self, row: int) -> int:
        total = dot(self.inputs, 0, self.weights, row * self.count, self.count)
        return shifted(total, self.shift) + self.biases[row]


class Layer(Stage):
    """Mixes the channels, filters each of them in time, and adds some of the layer's input.

    With `smear`, each cell of a channel's delay line moves only part of the way to its neighbour,
    so that the same few bytes reach 2**smear times as far back.
    """

    def __init__(self, inputs: Array, outputs: Array, parameters: dict[str, Any]) -> None:
        self.width = len(outputs)
        self.cells = Range(1, 32).check(parameters["cells"])
        self.smear = Range(0, 3).check(parameters["smear"])
        self.mixer = Mixer(inputs, self.width, parameters)
        self.gains = table(parameters["gains"], self.width)
        self.taps = table(parameters["taps"], self.width * self.cells)
        self.shift = SHIFT.check(parameters["tap_shift"])
        self.offsets = table(parameters["offsets"], self.width, BIAS)
        self.bypassed = int("bypass" in parameters)
        if self.bypassed:
            Range(self.width, self.width).check(len(inputs))
            self.bypass = table(parameters["bypass"], self.width, U8)
        self.lines = Array(U8, self.width * self.cells)
        self.inputs = inputs
        self.outputs = outputs

    def reset(self) -> None:
        for cell in range(self.width * self.cells):
            self.lines[cell] = 0

    def advance(self) -> None:
        for channel in range(self.width):
            value = clamp(self.mixer.output(channel), 0, 255)
            line = channel * self.cells
            total = dot(self.lines, line, self.taps, line, self.cells) + value * self.gains[channel]
            result = shifted(total, self.shift) + self.offsets[channel]
            if self.bypassed != 0:
                result += shifted(self.inputs[channel] * self.bypass[channel], BYPASS_SHIFT)
            self.outputs[channel] = clamp(result, 0, 255)
            for cell in range(self.cells):
                held = self.lines[line + cell]
                if self.smear != 0:
                    move = (value - held + (1 << self.smear >> 1)) >> self.smear
                    value = bounded(held + move, 0, 255)
                self.lines[line + cell] = value
                value = held


class Network(Stage):
    """A step takes two frames, and half of the layers run in each of them."""

    def __init__(self, bands: int, outputs: int, parameters: dict[str, Any]) -> None:
        self.features = Features(bands, parameters)
        width = Range(1, MAX_WIDTH).check(len(parameters["layers"][0]["biases"]))
        spare = Array(U8, width), Array(U8, width)
        layers, source = [], self.features.values
        for index, layer in enumerate(parameters["layers"]):
            layers.append(Layer(source, spare[index % 2], layer))
            source = spare[index % 2]
        half = (len(layers) + 1) // 2
        self.early, self.late = tuple(layers[:half]), tuple(layers[half:])
        self.head = Mixer(source, outputs, parameters["head"])
        self.phase = variable(FLAG)
        self.started = variable(FLAG)

    def reset(self) -> None:
        self.features.peak = 0
        self.phase = 0
        self.started = 0
        for early in self.early:
            early.reset()
        for late in self.late:
            late.reset()

    def advance(self, frame: Memory) -> int:
        """Returns 1 when `head` has new outputs, which are about the frame before this one."""
        self.features.advance(frame, self.phase)
        self.phase = 1 - self.phase
        if self.phase == 0:
            for early in self.early:
                early.advance()
            self.started = 1
            return 0
        if self.started != 0:
            for late in self.late:
                late.advance()
        return self.started


class Net(Policy):
    """Accepts a word that has led every rival for long enough. Anything less waits for better."""

    def __init__(self, words: int, bands: int, parameters: dict[str, Any]) -> None:
        super().__init__(words, parameters["policy"])
        self.network = Network(bands, words + EXTRA_OUTPUTS, parameters)
        self.threshold = Range(0, HIGHEST_SCORE >> 2).check(parameters["threshold"])
        self.cap = Range(1, HIGHEST_SCORE).check(parameters["cap"])
        self.faintest = SCORE.check(parameters["faintest"])
        self.clear_other = SCORE.check(parameters["clear_other"])
        self.delay = Range(1, 100).check(parameters["delay"])
        self.patience = Range(1, 100).check(parameters["patience"])
        self.rest = U8.check(parameters["rest"])
        self.talk_steps = U8.check(parameters["talk_steps"])
        self.talk_penalty = SCORE.check(parameters["talk_penalty"])
        self.above_talk = U8.check(parameters["above_talk"])
        self.loudest = variable(Range(0, 1023))  # in quarters of a level
        self.talk_level = variable(Range(0, 1023))
        self.talk_left = variable(U8)
        self.resting = variable(U8)
        self.leader = variable(U8)
        self.evidence = variable(Range(0, HIGHEST_SCORE))
        self.waiting = variable(FLAG)
        self.age = variable(U8)
        self.best = variable(SCORE)
        self.word = variable(Range(0, words - 1))
        self.reason = variable(U8)
        self.lead = variable(I16)
        self.length = variable(U8)

    def reset(self) -> None:
        self.reset_policy()
        self.network.reset()
        self.loudest = 0
        self.talk_left = 0
        self.resting = 0
        self.evidence = 0
        self.waiting = 0
        for word in range(self.words):
            self.scores[word] = 0

    def output(self, row: int) -> int:
        return clamp(self.network.head.output(row), LOWEST_SCORE, HIGHEST_SCORE)

    def suspicion(self, speech: int) -> int:
        """Talk goes on after a pause, so soon after it a word must be clearer, or louder."""
        self.loudest = max(self.loudest - 1, 4 * self.network.features.peak)
        self.talk_left = max(self.talk_left - 1, 0)
        if speech > 0:
            self.talk_left = self.talk_steps
            self.talk_level = self.loudest
        if self.talk_left != 0 and self.loudest < self.talk_level + 4 * self.above_talk:
            return self.talk_penalty
        return 0

    def gather(self, word: int, lead: int) -> None:
        """Evidence grows while one word leads. The cap makes even a clear word take a few steps."""
        evidence = self.evidence if word == self.leader and lead > 0 else 0
        self.evidence = min(evidence + clamp(lead, 0, self.cap), HIGHEST_SCORE)
        self.leader = word

    def weigh(self, word: int, best: int, second: int) -> None:
        other = self.output(self.words + OTHER_WORD)
        speech = self.output(self.words + SPEECH)
        suspicion = self.suspicion(speech - max(best, 0))
        lead = best - max(max(second, 0), max(other, speech))
        if self.resting != 0:
            if self.scores[self.word] > 0:
                self.resting = max(self.resting, 2)
            self.evidence = 0
            return
        self.gather(word, lead - suspicion)
        reason = events.NO_MATCH
        caution = 64 + self.strictness
        if self.evidence > self.threshold * caution * caution >> 12:
            reason = events.ACCEPTED
        elif best < self.faintest and other < self.clear_other:
            return
        elif self.waiting != 0 and best <= self.best:
            return
        elif (suspicion != 0 and lead > 0) or speech > max(max(second, 0), other):
            reason = events.INSIDE_SPEECH
        elif second > max(other, 0):
            reason = events.AMBIGUOUS
        self.waiting = 1
        self.age = 0
        self.best = best
        self.word = word
        self.reason = reason
        self.lead = lead
        self.length = clamp(self.output(self.words + LENGTH) >> LENGTH_SHIFT, 1, 255)

    def advance(self, frame: Memory, meter: Memory) -> int:
        self.watch(meter)
        if self.network.advance(frame) == 0:
            return 0
        leader = 0
        best = LOWEST_SCORE
        second = LOWEST_SCORE
        for word in range(self.words):
            score = self.output(word)
            self.scores[word] = score
            second = max(second, min(best, score))
            if score > best:
                best = score
                leader = word
        self.age = min(self.age + 1, 255)
        self.resting = max(self.resting - 1, 0)
        self.weigh(leader, best, second)
        if self.waiting == 0 or (self.reason != events.ACCEPTED and self.age < self.patience):
            return 0
        self.waiting = 0
        if self.reason == events.ACCEPTED:
            self.resting = self.rest
        ended = self.delay + HOP * self.age
        self.report(self.word, self.reason, self.lead, ended + self.length - 1, ended)
        return 1


def assemble(words: int, design: BankDesign, parameters: dict[str, Any], block: int) -> Recogniser:
    return Recogniser(FilterBank(design, block), Net(words, len(design.bands), parameters))
