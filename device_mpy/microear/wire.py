"""Frames of the wire protocol, on the console."""

import sys
from array import array
from binascii import a2b_base64, b2a_base64

from .clock import sleep_ms


def _crc_of(byte: int) -> int:
    byte ^= byte >> 4
    return (byte << 12 ^ byte << 5 ^ byte) & 0xFFFF


_CRC = array("H", [_crc_of(byte) for byte in range(256)])

if sys.implementation.name == "circuitpython":
    import supervisor

    def wait_for_input(milliseconds: int) -> bool:
        if not supervisor.runtime.serial_bytes_available:
            sleep_ms(min(milliseconds, 1))
        return bool(supervisor.runtime.serial_bytes_available)
else:
    import select

    _console = select.poll()
    _console.register(sys.stdin, select.POLLIN)

    def wait_for_input(milliseconds: int) -> bool:
        for _ in _console.ipoll(milliseconds):  # type: ignore[attr-defined]
            return True
        return False


def checksum(body: bytes) -> bytes:
    table = _CRC
    crc = 0xFFFF
    for byte in body:
        crc = table[crc >> 8 ^ byte] ^ (crc & 0xFF) << 8
    return crc.to_bytes(2, "little")


def send(kind: int, payload: bytes) -> None:
    body = bytes((kind,)) + payload
    sys.stdout.write("~" + b2a_base64(body + checksum(body)).decode())


def receive() -> "bytes | None":
    """Call when there is input. Gives a type byte and a payload, if a good frame starts here."""
    try:
        if sys.stdin.read(1) != "~":
            return None
        frame = a2b_base64(sys.stdin.readline().split("~")[-1])
    except ValueError:
        return None
    return frame[:-2] if len(frame) > 2 and checksum(frame[:-2]) == frame[-2:] else None
