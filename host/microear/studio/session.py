"""One spell of using a microphone, the browser's or a board's: to record, or to watch."""

import contextlib
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from microear import audio, live
from microear.audio import DEFAULT_RATE, Audio
from microear.errors import MicroearError
from microear.link.ports import find_port
from microear.live.computer import BLOCK_SECONDS, HEALTH_SECONDS, LiveGain
from microear.live.updates import Advisor, Frame, Health, Notice, Update
from microear.model import Model
from microear.recognition import open_engine, results
from microear.recording.prompts import Prompter, Saved
from microear.recording.sources import live_audio
from microear.studio.worker import explain
from microear.trace import Samples

# The browser's microphone; a board's microphone; a board's own recogniser.
SOURCES = ("browser", "board", "onboard")
ABANDONED_SECONDS = 10  # without a word from the page, after which the microphone is let go
FRAMES_SHOWN = 200
SCOPE_SAMPLES = 320


class Session(threading.Thread):
    def __init__(self, source: str, port: str | None, rate: int) -> None:
        if source not in SOURCES or not audio.MIN_RATE <= rate <= audio.MAX_RATE:
            raise MicroearError(f"There is no microphone {source!r} at {rate} Hz.")
        super().__init__(daemon=True)
        self.source, self.port, self.rate = source, port, rate
        self.lock = threading.Lock()
        self.inbox: queue.SimpleQueue[Audio] = queue.SimpleQueue()
        self.last_seen = time.monotonic()
        self.stopping = self.hearing = False
        self.message = self.error = ""
        self.peak = 0.0

    @property
    def wanted(self) -> bool:
        return not self.stopping and time.monotonic() - self.last_seen < ABANDONED_SECONDS

    def give(self, block: Audio) -> None:
        self.last_seen = time.monotonic()
        if len(block) and self.is_alive():
            self.inbox.put(np.clip(np.nan_to_num(block), -1, 1))

    def stop(self) -> None:
        self.stopping = True
        self.join(ABANDONED_SECONDS)

    def _from_page(self) -> Iterator[Audio]:
        while self.wanted:
            with contextlib.suppress(queue.Empty):
                yield self.inbox.get(timeout=0.05)

    def blocks(self, rate: int = DEFAULT_RATE) -> Generator[Audio, None, None]:
        with contextlib.ExitStack() as stack:
            if self.source == "browser":
                blocks: Iterator[Audio] = filter(
                    len, audio.resample(self._from_page(), self.rate, rate)
                )
            else:
                board = stack.enter_context(contextlib.closing(live_audio(self.port)))
                blocks = audio.resample(board, DEFAULT_RATE, rate)
            for block in blocks:
                if not self.wanted:
                    return
                if len(block):
                    self.hearing, self.peak = True, max(self.peak, float(np.ptp(block)) / 2)
                yield block

    def run(self) -> None:
        try:
            self.work()
        except Exception as error:
            self.error = explain(error)

    def work(self) -> None:
        raise NotImplementedError

    def details(self) -> dict[str, Any]:
        raise NotImplementedError

    def view(self) -> dict[str, Any]:
        running = self.is_alive()
        with self.lock:
            peak, self.peak = self.peak, 0.0
            shown = {"hearing": self.hearing, "peak": peak, "message": self.message}
            return {"running": running, "error": self.error, **shown, **self.details()}


class Prompted(Session):
    def __init__(
        self,
        source: str,
        port: str | None,
        rate: int,
        prompts: list[str],
        save: Callable[[str, Audio], Path],
        take_back: Callable[[Path], None],
    ) -> None:
        super().__init__(source, port, rate)
        self.prompter = Prompter(prompts, save)
        self.take_back = take_back
        self.saved: list[Saved] = []

    def work(self) -> None:
        with contextlib.closing(self.blocks()) as blocks:
            for block in blocks:
                with self.lock:
                    for outcome in self.prompter.push(block):
                        if isinstance(outcome, Saved):
                            self.saved.append(outcome)
                        self.message = outcome.advice if isinstance(outcome, Saved) else outcome
                    if self.prompter.prompt is None:
                        return

    def skip(self) -> None:
        with self.lock:
            self.prompter.skip()

    def again(self) -> None:
        with self.lock:
            if self.saved and self.prompter.prompt is not None:
                self.take_back(self.saved[-1].path)
                self.prompter.ask_again(self.saved.pop().word)

    def details(self) -> dict[str, Any]:
        return {
            "prompt": self.prompter.prompt,
            "left": len(self.prompter.prompts),
            "saved": len(self.saved),
            "last": self.saved[-1].word if self.saved else None,
        }


class Listening(Session):
    def __init__(
        self, source: str, port: str | None, rate: int, model: Model, sensitivity: int
    ) -> None:
        super().__init__(source, port, rate)
        self.model, self.sensitivity = model, sensitivity
        self.frames: deque[Frame] = deque(maxlen=FRAMES_SHOWN)
        self.heard: deque[dict[str, Any]] = deque(maxlen=12)
        self.scope: deque[int] = deque(maxlen=SCOPE_SAMPLES)
        self.health: Health | None = None

    def _on_host(self) -> Generator[Update | Samples, None, None]:
        rate, engine = self.model.sample_rate, open_engine(self.model, self.sensitivity)
        gain, advisor = LiveGain(rate), Advisor()
        recent = np.zeros(0, np.uint16)
        with contextlib.closing(self.blocks(rate)) as blocks:
            for block in filter(len, blocks):
                if self.source == "browser":
                    pieces = np.array_split(block, round(len(block) / rate / BLOCK_SECONDS) or 1)
                    samples = np.concatenate([gain.samples(piece) for piece in pieces])
                else:
                    samples = audio.narrow(block)
                trace = engine.process(samples)
                yield samples
                yield from map(Frame, trace.frames.tolist(), trace.scores.tolist())
                yield from results(self.model, trace)
                if len(recent := np.concatenate([recent, samples])) >= HEALTH_SECONDS * rate:
                    yield advisor.health(int(recent.min()), int(recent.max()), None, 0)
                    recent = recent[:0]

    def _updates(self) -> Generator[Update | Samples, None, None]:
        if self.source != "onboard":
            return self._on_host()
        port = self.port or find_port()
        return live.listen(self.model, port, trace=True, sensitivity=self.sensitivity)

    def work(self) -> None:
        with contextlib.closing(self._updates()) as updates:
            for update in updates:
                if not self.wanted:
                    return
                with self.lock:
                    self._note(update)

    def _note(self, update: Update | Samples) -> None:
        self.hearing = True
        if isinstance(update, np.ndarray):
            self.scope.extend(update[-SCOPE_SAMPLES:].tolist())
        elif isinstance(update, Frame):
            self.frames.append(update)
        elif isinstance(update, Health):
            self.health = update
            if self.source == "onboard":  # its samples stay on the board, so draw their envelope
                self.scope.extend([update.lowest, update.highest] * 4)
        elif isinstance(update, Notice):
            self.message = update.text
        else:
            self.heard.appendleft(update.as_json())

    def details(self) -> dict[str, Any]:
        last_second = [frame.scores[: len(self.model.words)] for frame in self.frames][-50:]
        return {
            "words": self.model.words,
            "scope": list(self.scope),
            "frames": [frame.levels for frame in self.frames],
            "scores": np.max(last_second, axis=0).tolist() if last_second else [],
            "heard": list(self.heard),
            "health": self.health,
        }
