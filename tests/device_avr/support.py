import numpy as np

from microear import audio, protocol
from microear.boards import BOARDS

NANO, UNO = BOARDS["nano"], BOARDS["uno"]
SPOKEN = ["three", "eight", "five"]
STRICT = ["-Wall", "-Wextra", "-Werror"]
LIMITS = {"cpu_percent": 40, "ram_bytes": 1024, "flash_bytes": 12 * 1024}


def spoken(demo_takes, words, seconds, first_take=0):
    """Words 1.1 s apart, over faint noise, resting where a MAX9814 does."""
    track = np.random.default_rng(0).normal(0, 0.002, round(seconds * 8000))
    for index, word in enumerate(words):
        take = audio.read(sorted((demo_takes / "train" / word).glob("*.wav"))[first_take + index])
        start = 2400 + 8800 * index
        track[start : start + len(take)] += take * 0.4 / np.abs(take).max()
    return audio.narrow(track - 0.24)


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
