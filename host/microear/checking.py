"""Proof that a target gives the host's frames, scores and events, bit for bit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from microear import audio
from microear.audio import AnyPath
from microear.boards import BOARDS
from microear.building import size_on
from microear.errors import MicroearError, MissingToolError
from microear.model import Model, as_model
from microear.progress import note
from microear.recognition import load_clips, open_engine
from microear.targets import open_target
from microear.targets.base import Target
from microear.trace import Samples, Trace
from microear_codegen.spec.events import EVENT_FIELDS

DEFAULT_TARGETS = ("nano", "pico", "esp32", "esp32c3", "c")
T = TypeVar("T")


@dataclass(frozen=True)
class Agreement:
    target: str
    frames: int
    events: int
    mismatches: int  # frames in which anything differs
    first: str | None  # where and how the first of them differs

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        counts = f"{self.frames} frames and {self.events} events"
        if not self.mismatches:
            return f"{self.target}: agrees with the host on {counts}"
        return f"{self.target}: DIFFERS in {self.mismatches} of {counts}. First: {self.first}"


def _events_by_frame(trace: Trace) -> dict[int, list[dict[str, int]]]:
    events: dict[int, list[dict[str, int]]] = {}
    for frame, *fields in trace.events.tolist():
        events.setdefault(frame, []).append(dict(zip(EVENT_FIELDS, fields, strict=True)))
    return events


def differences(expected: Trace, actual: Trace, words: Sequence[str]) -> dict[int, str]:
    """For each frame that differs, the earliest stage at which it does."""
    found: dict[int, str] = {}
    slots = [f"slot {n}" for n in range(expected.scores.shape[1] - len(words))]
    stages = (
        (expected.frames, actual.frames, [f"band {n}" for n in range(expected.frames.shape[1])]),
        (
            expected.scores,
            actual.scores,
            [f"the score of {w}" for w in [*map(repr, words), *slots]],
        ),
    )
    for ours, theirs, names in stages:
        shared = min(len(ours), len(theirs)) if ours.shape[1:] == theirs.shape[1:] else 0
        for frame, column in np.argwhere(ours[:shared] != theirs[:shared]) if shared else ():
            values = f"{theirs[frame, column]}; the host has {ours[frame, column]}"
            found.setdefault(int(frame), f"{names[column]} is {values}")
        for frame in range(shared, max(len(ours), len(theirs))):
            found.setdefault(frame, f"the trace has shape {theirs.shape}, not {ours.shape}")
    wanted, given = _events_by_frame(expected), _events_by_frame(actual)
    for frame in wanted.keys() | given.keys():
        if wanted.get(frame) != given.get(frame):
            values = f"{given.get(frame, 'absent')}; the host has {wanted.get(frame, 'none')}"
            found.setdefault(frame, f"the event is {values}")
    return found


@dataclass(frozen=True)
class Reference:
    """Clips, and what the host made of them."""

    model: Model
    paths: list[Path]
    clips: list[Samples]
    traces: list[Trace]

    @classmethod
    def of(cls, model: Model | AnyPath, recordings: AnyPath | Iterable[AnyPath]) -> "Reference":
        model, paths = as_model(model), audio.find_audio(recordings)
        if not paths:
            raise MicroearError("There is no audio to run. Name at least one file.")
        clips, engine = load_clips(paths, model.sample_rate), open_engine(model)
        return cls(model, paths, clips, [engine.run(clip) for clip in clips])

    def agreement(self, target: Target) -> Agreement:
        mismatches, first = 0, None
        for path, ours, theirs in zip(self.paths, self.traces, target.run(self.clips), strict=True):
            found = differences(ours, theirs, self.model.words)
            mismatches += len(found)
            if found and first is None:
                frame = min(found)
                seconds = frame * self.model.frame_seconds
                first = f"{path}, frame {frame} ({seconds:.2f} s): {found[frame]}"
        frames = sum(len(trace.frames) for trace in self.traces)
        events = sum(len(trace.events) for trace in self.traces)
        return Agreement(target.name, frames, events, mismatches, first)


def _fits(model: Model, name: str) -> bool:
    try:
        if name in BOARDS:
            size_on(model, BOARDS[name])
    except MicroearError as error:
        note(f"Left out {name}: {error}")
        return False
    return True


def on_targets(
    model: Model,
    asked: str | Sequence[str] | None,
    defaults: Sequence[str],
    job: Callable[[Target], T],
    code: Path | None = None,
) -> Iterator[T]:
    """A target that was asked for must run. Of the defaults, at least one must."""
    names = [asked] if isinstance(asked, str) else list(dict.fromkeys(asked or defaults))
    ran = False
    for name in names:
        if not asked and not _fits(model, name):
            continue
        note(f"Running on {name}")
        try:
            with open_target(name, model, code) as target:
                outcome = job(target)
        except MissingToolError as error:
            if asked:
                raise
            note(f"Left out {name}: {error}")
        else:
            ran = True
            yield outcome
    if not ran:
        raise MissingToolError("No target can run here. Install one of the tools named above.")


def stream_agreements(
    model: Model | AnyPath,
    recordings: AnyPath | Iterable[AnyPath],
    on: str | Sequence[str] | None = None,
    code: AnyPath | None = None,
) -> Iterator[Agreement]:
    if code is not None and not Path(code).is_dir():
        raise MicroearError(f"{code} is not a folder. Name one that `microear build` wrote.")
    if code is not None and not on:
        raise MicroearError(f"Say which board the code in {code} is for, as in --on nano.")
    reference = Reference.of(model, recordings)
    folder = None if code is None else Path(code)
    return on_targets(reference.model, on, DEFAULT_TARGETS, reference.agreement, folder)


def check(
    model: Model | AnyPath,
    recordings: AnyPath | Iterable[AnyPath],
    on: str | Sequence[str] | None = None,
    code: AnyPath | None = None,
) -> list[Agreement]:
    """Compare targets with the host. `code` is a built folder to run as it stands."""
    return list(stream_agreements(model, recordings, on, code))
