"""The `template` kind: every word is scored on every frame, and a fitted rule accepts or not."""

from typing import Any

from microear_codegen.design import BankDesign
from microear_codegen.language import Memory, SpecError
from microear_codegen.spec.chains import (
    MIN_STATES,
    SLOT_BYTES,
    SLOT_STATES,
    STATES,
    TICK_BITS,
    ZERO,
    Chains,
)
from microear_codegen.spec.decision import Decision
from microear_codegen.spec.embedding import Embedding
from microear_codegen.spec.enrolment import Enrolment
from microear_codegen.spec.events import NO_WORD
from microear_codegen.spec.filterbank import FilterBank
from microear_codegen.spec.policy import Policy
from microear_codegen.spec.recogniser import Recogniser
from microear_codegen.spec.surroundings import TICKS, Surroundings, accumulate

RECENT = 6  # a word ends within this many frames of clear speech


class Templates(Policy):
    def __init__(self, trained: int, bands: int, parameters: dict[str, Any]) -> None:
        self.slots = parameters["slots"]
        if not 0 < trained + self.slots <= 255:
            raise SpecError("a model holds 1 to 255 words and slots")
        self.embedding = Embedding(bands, parameters["embedding"])
        self.chains = Chains(trained, self.embedding, parameters)
        super().__init__(trained + self.slots, parameters["policy"])
        self.surroundings = Surroundings(self.embedding)
        self.decision = Decision(self, self.chains, self.surroundings, parameters["decision"])
        if self.slots > 0:
            self.enrolment = Enrolment(self, self.surroundings)
            self.exports |= {"slot": self.enrolment.slot, "slots": self.chains.stored}
            self.constants |= {"SLOTS": self.slots, "SLOT_BYTES": SLOT_BYTES}

    def reset(self) -> None:
        self.reset_policy()
        self.embedding.reset()
        self.surroundings.reset()
        self.start_afresh(0)

    def enrol(self, on: int) -> None:
        if self.slots > 0:
            self.start_afresh(on)

    def start_afresh(self, enrolling: int) -> None:
        self.chains.drop(0, 0)
        self.decision.reset()
        if self.slots > 0:
            self.enrolment.begin(enrolling)

    def search(self) -> None:
        tick = self.surroundings.tick
        self.chains.best_gain = -128
        first = 0
        for word in range(self.words):
            count = self.chains.header(word, STATES)
            room = count
            if word >= self.chains.trained:
                room = SLOT_STATES
                if count < MIN_STATES or count > SLOT_STATES:
                    count = 0
            path = self.chains.follow(word, first, count, tick)
            first = min(first + room, self.chains.states)
            score = (path >> TICK_BITS) - ZERO
            self.scores[word] = score
            if score > -ZERO and self.surroundings.silence <= RECENT:
                length = 2 * ((tick - path) & (TICKS - 1)) + (self.embedding.clock & 1)
                self.decision.offer(word, score, length)
        self.surroundings.free = accumulate(self.surroundings.free, self.chains.best_gain)

    def advance(self, frame: Memory, meter: Memory) -> int:
        self.watch(meter)
        self.embedding.advance(frame)
        self.surroundings.listen()
        if self.slots > 0:
            if self.enrolment.wanted > 0:
                return self.enrolment.advance()
        self.search()
        if self.surroundings.silence == 0:
            self.decision.offer(NO_WORD, -ZERO, 0)
        return self.decision.conclude()


def assemble(words: int, design: BankDesign, parameters: dict[str, Any], block: int) -> Recogniser:
    return Recogniser(FilterBank(design, block), Templates(words, len(design.bands), parameters))
