import numpy as np

from microear import protocol
from microear.boards import BOARDS

NANO, UNO = BOARDS["nano"], BOARDS["uno"]
SPOKEN = ["three", "eight", "five"]
STRICT = ["-Wall", "-Wextra", "-Werror"]
LIMITS = {"cpu_percent": 40, "ram_bytes": 1024, "flash_bytes": 12 * 1024}


def sent(run, kind):
    decoder = protocol.Decoder()
    messages = decoder.feed(run.output)
    assert decoder.damaged == 0
    return [message for message in messages if isinstance(message, kind)]


def event_rows(run):
    return [list(event.row) for event in sent(run, protocol.Event)]


def send(seconds, request, payload=b""):
    return (seconds, "send", protocol.encode(request, payload).decode())


def assert_same_traces(found, expected):
    for part in ("frames", "scores", "events"):
        np.testing.assert_array_equal(getattr(found, part), getattr(expected, part), part)
