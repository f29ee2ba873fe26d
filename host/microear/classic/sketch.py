"""Talking to a board that runs one of Balch's own sketches."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import serial

from microear.classic.takes import Takes, Utterance, read_takes, write_takes
from microear.errors import MicroearError
from microear.link.ports import open_port
from microear.model import Model
from microear.progress import track
from microear.recording.prompts import plan
from microear_codegen.spec.classic import COUNT, SEGMENTS

BAUD = 57_600
PATIENCE_SECONDS = 20  # a sketch thinks for a tenth of a second a word


class Sketch:
    def __init__(self, connection: serial.SerialBase) -> None:
        self.connection = connection

    def line(self, patience: float | None) -> str | None:
        deadline, received = time.monotonic() + (patience or np.inf), b""
        while not received.endswith(b"\n"):
            if time.monotonic() > deadline:
                return None
            received += self.connection.readline()
        return received.decode(errors="replace").strip()

    def wait_for(self, wanted: str, patience: float) -> bool:
        deadline = time.monotonic() + patience
        while (left := deadline - time.monotonic()) > 0:
            if self.line(left) == wanted:
                return True
        return False

    def utterance(self) -> Utterance:
        """The next one that arrives whole."""
        while True:
            if self.line(None) == "a":
                rows = [(self.line(PATIENCE_SECONDS) or "").split() for _ in range(SEGMENTS)]
                counts = [int(part) for row in rows for part in row if part.isdecimal()]
                widths = {len(row) for row in rows}
                if widths == {len(counts) / SEGMENTS} and counts and max(counts) in COUNT:
                    return np.array(counts)

    def recognise(self, utterance: Utterance) -> tuple[str | None, str | None]:
        """The index and the word that the board names."""
        self.connection.write(b"u" + utterance.astype("<i2").tobytes() + b"f")
        if not self.wait_for("f", PATIENCE_SECONDS):
            return None, None
        return self.line(PATIENCE_SECONDS), self.line(PATIENCE_SECONDS)


@contextmanager
def connect(port: str) -> Iterator[Sketch]:
    with open_port(port, BAUD) as connection:
        try:
            sketch = Sketch(connection)
            # Opening the port resets most boards. One that was not reset echoes `b` instead.
            greeted = sketch.wait_for("speechrecog", 3)
            connection.write(b"b")
            if not sketch.wait_for("b", 1) and not greeted:
                raise MicroearError(
                    f"{port} does not answer as Balch's sketches do. Upload speechrecog1.ino or "
                    "speechrecog2.ino, or press the board's reset button as you start."
                )
            yield sketch
        except serial.SerialException as error:
            raise MicroearError(f"{port} was lost. Plug it in, and run this again.") from error


def recognise(port: str, model: Model, utterances: Sequence[Utterance]) -> list[int]:
    indices = []
    with connect(port) as sketch:
        for utterance in track(utterances, "Recognising on the board"):
            index, word = sketch.recognise(utterance)
            if index is None:
                raise MicroearError(f"{port} does not recognise. Upload speechrecog2.ino to it.")
            if word not in model.words or index != str(model.words.index(word)):
                raise MicroearError(
                    f"{port} holds other templates: it answered {index!r}, {word!r}. Upload "
                    "speechrecog2.ino with the Templates.h that `microear build` wrote."
                )
            indices.append(int(index))
    return indices


def record(
    path: Path,
    words: Sequence[str],
    each: int,
    port: str,
    ask: Callable[[str], None],
    seed: int | None = None,
) -> Takes:
    """Add to a takes file until each word has `each` takes, saving after every one."""
    takes = read_takes(path) if path.exists() else Takes(bands=0)
    for word in words:
        takes.by_word.setdefault(word, [])
    if not takes.by_word:
        raise MicroearError(f"Name the words to record, as in: microear record {path} on off")
    have = {word: len(found) for word, found in takes.by_word.items()}
    with connect(port) as sketch:
        for word in plan(words or list(have), each, have, seed):
            ask(word)
            utterance = sketch.utterance()
            bands = len(utterance) // SEGMENTS - 1
            if takes.bands not in (0, bands):
                raise MicroearError(
                    f"{port} has {bands} bands and {path} {takes.bands}. Start another file."
                )
            takes.bands = bands
            takes.by_word[word].append(utterance)
            write_takes(path, takes)
    return takes
