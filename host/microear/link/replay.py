"""Audio from the host through a board: the requests to send, and what the answers amount to."""

from collections.abc import Iterable, Iterator

import numpy as np

from microear.protocol import Event, FrameTrace, Message
from microear.trace import Samples, Trace
from microear_codegen.spec.events import EVENT_FIELDS


def chunks(clip: Samples, frame_samples: int, chunk: int) -> Iterator[bytes]:
    """The payloads of the `SAMPLES` requests for a clip's whole frames."""
    for start in range(0, len(clip) - len(clip) % frame_samples, chunk):
        yield np.asarray(clip[start : start + chunk], "<u2").tobytes()


def trace_of(messages: Iterable[Message], bands: int, words: int) -> Trace:
    frames, scores, events = [], [], []
    for message in messages:
        if isinstance(message, FrameTrace):
            frames.append(message.levels(bands))
            scores.append(message.scores(bands))
        elif isinstance(message, Event):
            events.append(message.row)
    return Trace(
        np.array(frames, np.int32).reshape(len(frames), bands),
        np.array(scores, np.int32).reshape(len(scores), -1 if scores else words),
        np.array(events, np.int32).reshape(len(events), 1 + len(EVENT_FIELDS)),
    )
