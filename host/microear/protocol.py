"""The messages between a host and a board, and their framing. See docs/protocol.md."""

import base64
import binascii
import struct
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from enum import IntEnum

VERSION = 1
LONGEST_LABEL = 30  # bytes of an enrolled word
LONGEST_LINE = 16_384


class Request(IntEnum):
    GREET = 0x81
    MODE = 0x82
    RESET = 0x83
    SAMPLES = 0x84
    SET_ACTIVE = 0x85
    SET_SENSITIVITY = 0x86
    ENROL = 0x90
    FORGET = 0x91
    READ_SLOTS = 0x92


class Mode(IntEnum):
    LISTEN = 0
    TRACE = 1
    AUDIO = 2
    HOST = 3
    HOST_FILTER_ONLY = 4


@dataclass(frozen=True)
class Hello:
    version: int
    model_id: int
    sample_rate: int
    frame_samples: int
    bands: int
    words: int
    chunk: int
    longest_take: int
    clock_hz: int
    ram_bytes: int
    flash_bytes: int
    name: bytes


@dataclass(frozen=True)
class Word:
    index: int
    text: bytes


@dataclass(frozen=True)
class Event:
    frame: int
    word: int
    reason: int
    score: int
    start_ago: int
    end_ago: int

    @property
    def row(self) -> tuple[int, ...]:
        """As a row of `Trace.events`."""
        return astuple(self)


@dataclass(frozen=True)
class Status:
    samples: int
    lowest: int
    highest: int
    load: int  # thousandths
    overruns: int
    faults: int

    @property
    def has_reference(self) -> bool:
        return not self.faults & 1


@dataclass(frozen=True)
class FrameTrace:
    frame: int
    data: bytes

    def levels(self, bands: int) -> list[int]:
        return list(self.data[:bands])

    def scores(self, bands: int) -> list[int]:
        return list(struct.unpack_from(f"<{(len(self.data) - bands) // 2}h", self.data, bands))


@dataclass(frozen=True)
class Audio:
    first: int
    data: bytes

    @property
    def end(self) -> int:
        return self.first + len(self.data) // 2


@dataclass(frozen=True)
class Ack:
    request: int
    refused: int
    microseconds: int


@dataclass(frozen=True)
class Slot:
    index: int
    label_length: int
    data: bytes

    @property
    def word(self) -> str:
        return self.data[: self.label_length].decode(errors="replace")

    @property
    def content(self) -> bytes:
        """Empty when the slot is free."""
        return self.data[self.label_length :]


Message = Hello | Word | Event | Status | FrameTrace | Audio | Ack | Slot

# Each type's class and fixed fields. After a "*", the last field takes the rest.
LAYOUTS: dict[int, tuple[type[Message], str]] = {
    0x01: (Hello, "<BIHHBBHHIII*"),
    0x02: (Word, "<B*"),
    0x03: (Event, "<I5h"),
    0x04: (Status, "<I4HB"),
    0x05: (FrameTrace, "<I*"),
    0x06: (Audio, "<I*"),
    0x07: (Ack, "<BBI"),
    0x10: (Slot, "<BB*"),
}


def checksum(body: bytes) -> bytes:
    return binascii.crc_hqx(body, 0xFFFF).to_bytes(2, "little")


def encode(kind: int, payload: bytes = b"") -> bytes:
    body = bytes([kind]) + payload
    return b"~" + base64.b64encode(body + checksum(body)) + b"\n"


def unframe(text: bytes) -> tuple[int, bytes] | None:
    """The type and payload in what stood between `~` and the line's end; None when damaged."""
    try:
        data = base64.b64decode(text.replace(b"\r", b""), validate=True)
    except binascii.Error:
        return None
    if len(data) < 3 or checksum(data[:-2]) != data[-2:]:
        return None
    return data[0], data[1:-2]


def parse(kind: int, payload: bytes) -> Message | None:
    """None when the type is unknown or the payload has the wrong length for it."""
    if kind not in LAYOUTS:
        return None
    message, layout = LAYOUTS[kind]
    if layout.endswith("*"):
        layout = layout[:-1]
        layout += f"{max(len(payload) - struct.calcsize(layout), 0)}s"
    if len(payload) != struct.calcsize(layout):
        return None
    return message(*struct.unpack(layout, payload))


class Decoder:
    """Turns a byte stream, cut anywhere, into messages."""

    def __init__(self) -> None:
        self.damaged = 0  # frames that were dropped
        self.chatter = b""  # the latest text outside frames, such as a traceback
        self._line = b""

    def feed(self, data: bytes) -> list[Message]:
        *lines, rest = (self._line + data).split(b"\n")
        self._line = rest[-LONGEST_LINE:]
        return [message for line in lines for message in self._messages(line)]

    def _messages(self, line: bytes) -> Iterator[Message]:
        chatter, *frames = line.split(b"~")
        if chatter.strip():
            self.chatter = (self.chatter + chatter + b"\n")[-1000:]
        for text in frames:
            frame = unframe(text)
            message = parse(*frame) if frame else None
            if message is None:
                self.damaged += 1
            else:
                yield message
