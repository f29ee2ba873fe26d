"""The board's side of the wire protocol, for `microear listen`, `record` and `check`."""

import gc
import os
import sys
from array import array
from struct import pack, unpack

import microear_model as model
from micropython import const

from . import wire, wiring
from .clock import ticks_diff, ticks_us
from .ear import Ear

_VERSION = const(1)
_HELLO = const(1)
_WORD = const(2)
_EVENT = const(3)
_STATUS = const(4)
_TRACE = const(5)
_AUDIO = const(6)
_ACK = const(7)
_SLOT = const(0x10)
_GREET = const(0x81)
_MODE = const(0x82)
_RESET = const(0x83)
_SAMPLES = const(0x84)
_SET_ACTIVE = const(0x85)
_SET_SENSITIVITY = const(0x86)
_ENROL = const(0x90)
_FORGET = const(0x91)
_READ_SLOTS = const(0x92)
_LISTENING = const(0)
_TRACING = const(1)
_SENDING_AUDIO = const(2)
_FED = const(3)
_FED_FILTER_ONLY = const(4)
_STATUS_US = const(200_000)
_U32 = 0xFFFFFFFF


class Monitor:
    def __init__(self, ear: Ear) -> None:
        self.ear = ear
        self.mode = _LISTENING
        self.take: "bytearray | None" = None
        self.microseconds = 0
        self.flash_bytes = _flash_bytes()
        gc.collect()
        self.ram_bytes = gc.mem_alloc()  # type: ignore[attr-defined]
        self.clear_counts()

    def clear_counts(self) -> None:
        self.blocks = self.frames = self.listened_us = self.ear.microphone.overruns = 0
        self.begin_status()

    def begin_status(self) -> None:
        self.lowest, self.highest, self.asleep_us = 1023, 0, 0
        self.status_began = ticks_us()

    def run(self) -> None:
        self.greet()
        while True:
            self.serve()

    def serve(self) -> None:
        """Take a block, sleep until the next, and answer the host if it has spoken."""
        ear = self.ear
        block = ear.microphone.read() if ear.listening else None
        if block is not None:
            self.hear(block)
        if block is None or ear.microphone.caught_up:
            began = ticks_us()
            spoken_to = wire.wait_for_input(ear.wait_ms())
            self.asleep_us += ticks_diff(ticks_us(), began)
        else:
            spoken_to = self.blocks & 7 == 0 and wire.wait_for_input(0)
        if spoken_to:
            self.answer()
        elapsed = ticks_diff(ticks_us(), self.status_began)
        if elapsed >= _STATUS_US:
            self.send_status(elapsed)

    def hear(self, block: "array[int]") -> None:
        if self.mode == _SENDING_AUDIO:
            self.widen(min(block), max(block))
            self.send_audio(bytes(array("H", block)))
        else:
            self.report(model.step(block))

    def widen(self, lowest: int, highest: int) -> None:
        if lowest < self.lowest:
            self.lowest = lowest
        if highest > self.highest:
            self.highest = highest

    def report(self, status: int) -> None:
        self.blocks += 1
        if status & model.FRAME_READY:
            self.widen(model.meter[0], model.meter[1])
            if self.mode != _LISTENING:
                self.send_indexed(_TRACE, self.frames, _traced())
            if status & model.EVENT_READY:
                event = pack("<5h", *model.event)
                self.ear.judge()  # the host hears of an enrolled word only once it is stored
                self.send_indexed(_EVENT, self.frames, event)
            self.frames += 1

    def send_indexed(self, kind: int, index: int, payload: "bytes | bytearray") -> None:
        wire.send(kind, pack("<I", index & _U32) + payload)

    def send_audio(self, audio: bytes) -> None:
        first = self.blocks * model.BLOCK
        self.blocks += 1
        if self.take is None:
            self.send_indexed(_AUDIO, first, audio)
            return
        audio = audio[: len(self.take) - 2 * first]
        self.take[2 * first : 2 * first + len(audio)] = audio
        if 2 * first + len(audio) == len(self.take):
            for start in range(0, len(self.take), 2 * model.BLOCK):
                self.send_indexed(_AUDIO, start // 2, self.take[start : start + 2 * model.BLOCK])
            self.enter(_LISTENING)

    def send_status(self, elapsed: int) -> None:
        if self.ear.listening:
            samples = self.blocks * model.BLOCK
            if (
                idle_meter := self.ear.microphone.idle_meter
            ):  # it replays only part of what it hears
                self.widen(*idle_meter)
                self.listened_us += elapsed
                samples = self.listened_us * model.SAMPLE_RATE // 1_000_000
            load = max(0, 1000 - self.asleep_us // (elapsed // 1000))
            lowest = min(self.lowest, self.highest)
            overruns = min(self.ear.overruns(), 65535)
            self.send_indexed(
                _STATUS, samples, pack("<4HB", lowest, self.highest, load, overruns, 0)
            )
        self.begin_status()

    def greet(self) -> None:
        hello = pack(
            "<BIHHBBHHIII",
            _VERSION,
            model.MODEL_ID,
            model.SAMPLE_RATE,
            model.FRAME_SAMPLES,
            len(model.frame),
            len(self.ear.texts),
            model.BLOCK,
            wiring.LONGEST_TAKE,
            wiring.clock_hz(),
            self.ram_bytes,
            self.flash_bytes,
        )
        wire.send(_HELLO, hello + wiring.BOARD.encode())
        for index, word in enumerate(self.ear.texts):
            wire.send(_WORD, bytes((index,)) + word.encode())

    def enter(self, mode: int, take: int = 0) -> None:
        self.take = None
        self.take = bytearray(2 * take) if take else None
        self.mode = mode
        self.ear.microphone.wait_for_sound = mode != _SENDING_AUDIO
        if mode >= _FED:
            self.ear.pause()
        else:
            self.ear.resume()
        self.ear.reset()
        self.clear_counts()

    def answer(self) -> None:
        request = wire.receive()
        if request and request[0] & 0x80:
            self.microseconds = 0
            try:
                done = self.obey(request[0], request[1:])
            except (ValueError, MemoryError, OSError):
                done = False
            wire.send(_ACK, pack("<BBI", request[0], int(not done), self.microseconds))

    def obey(self, kind: int, payload: bytes) -> bool:
        size = len(payload)
        if kind == _SAMPLES and self.mode >= _FED and size == 2 * model.BLOCK:
            self.feed(array("H", payload))
        elif kind == _GREET:
            self.greet()
            self.enter(_LISTENING)
        elif kind == _MODE and size == 3 and payload[0] <= _FED_FILTER_ONLY:
            mode, take = unpack("<BH", payload)
            if mode != _SENDING_AUDIO:
                take = 0
            elif wiring.LONGEST_TAKE and not 0 < take <= wiring.LONGEST_TAKE:
                return False
            self.enter(mode, take)
        elif kind == _RESET:
            self.ear.reset()
            self.clear_counts()
        elif kind == _SET_ACTIVE and size == 2:
            model.set_active(payload[0], payload[1])
        elif kind == _SET_SENSITIVITY and size == 1:
            self.ear.set_sensitivity(payload[0])
        elif kind == _ENROL and size > 1:
            self.ear.enrol(payload[1:].decode(), payload[0])
        elif kind == _FORGET and size == 1 and self.ear.slots and payload[0] < model.SLOTS:
            if word := self.ear.texts[len(model.WORDS) + payload[0]]:
                self.ear.forget(word)
        elif kind == _READ_SLOTS and self.ear.slots:
            for slot in range(model.SLOTS):
                wire.send(_SLOT, self.ear.slots.record(slot))
        else:
            return False
        return True

    def feed(self, block: "array[int]") -> None:
        if max(block) > 1023:  # the recogniser's ranges are proved for 10 bits only
            raise ValueError
        began = ticks_us()
        if self.mode == _FED:
            status = model.step(block)
        else:
            status = 0
            model.bank_push(block)
            model.bank_finish()
        self.microseconds = ticks_diff(ticks_us(), began)
        self.report(status)


def _traced() -> bytes:
    return pack(f"<{len(model.frame)}B", *model.frame) + bytes(array("h", model.scores))


def _flash_bytes() -> int:
    ours = (module for name, module in sys.modules.items() if name.startswith("microear"))
    return sum(os.stat(module.__file__ or "")[6] for module in ours)


def main() -> None:
    with Ear() as ear:
        Monitor(ear).run()
