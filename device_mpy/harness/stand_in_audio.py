"""Stands in for CircuitPython's `analogbufio` and `audiobusio`, which nothing emulates."""

import sys
from array import array

from microear import clock

if False:  # for type checkers; a board has no `typing`
    from collections.abc import Callable

_RATE = 8000
_GAP = 4  # samples that pass between two calls
_ROOM = 1600  # the audio's first samples hold no word, and are heard until it begins


class Source:
    """Time passes only while it records, and is counted in samples. EOFError ends the audio."""

    audio = array("H", [512] * _ROOM)
    real_rate: "Callable[[int], int]"
    now = 0.0
    begins = 1e9

    def __init__(self, *pins: object, sample_rate: int, bit_depth: int = 16) -> None:
        self._step = _RATE / Source.real_rate(sample_rate)
        self._shift = 6 if len(pins) == 1 else 2  # a PDM microphone is 24 dB down

    def record(self, raw: "array[int]", count: int) -> int:
        Source.now += _GAP
        for n in range(count):
            at = int(Source.now - Source.begins)
            if at >= len(self.audio) + _RATE:
                raise EOFError
            value = self.audio[at if 0 <= at < len(self.audio) else at % _ROOM]
            raw[n] = 32768 + (value - 512 << self._shift)
            Source.now += self._step
        return count

    def readinto(self, raw: "array[int]") -> int:
        return self.record(raw, len(raw))

    def deinit(self) -> None:
        pass


class _Modules:
    BufferedIn = PDMIn = Source
    A0 = MICROPHONE_CLOCK = MICROPHONE_DATA = None


def install(real_rate: "Callable[[int], int]") -> None:
    """`real_rate` gives the rate that the hardware runs at when it is asked for one."""
    Source.real_rate = real_rate
    clock.ticks_us = lambda: int(Source.now * 1e6 / _RATE)
    for name in "board", "analogbufio", "audiobusio":
        sys.modules[name] = _Modules  # type: ignore[assignment]


def play(data: bytes) -> None:
    Source.audio = array("H", data)
    Source.begins = Source.now + 2400
