"""What the page's buttons do, and what the page shows."""

import hashlib
import inspect
import itertools
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from microear import audio, demo, training
from microear.audio import DEFAULT_RATE, Audio
from microear.boards import BOARDS
from microear.building import build, size_on
from microear.datasets import Dataset, Take
from microear.deployment import deploy
from microear.errors import MicroearError, MissingToolError
from microear.evaluation import evaluate
from microear.link.ports import find_port
from microear.model import Model
from microear.recording.prompts import plan
from microear.recording.store import SPECIAL, require_inside
from microear.studio.project import BANK_LIMITS, BUILDS, MODEL, PARTS, Project, bank_from
from microear.studio.review import Review
from microear.studio.session import Listening, Prompted, Session
from microear.studio.worker import Worker
from microear.targets import open_target
from microear_codegen.design import BankDesign, Resonator, design_bank

BANK_DEFAULTS = {
    name: inspect.signature(design_bank).parameters[name].default for name in BANK_LIMITS
}
RESPONSE_HZ = np.arange(20, DEFAULT_RATE // 2, 10)


def stand_in(words: int, bank: BankDesign, board: str) -> tuple[Model, Audio]:
    """A model of the right size, and a word for it to hear, when no real one is needed."""
    random = np.random.default_rng(0)
    spoken = itertools.islice(itertools.cycle(demo.WORDS), words)
    takes = [Take(f"word {n}", "", Path(), demo.say(w, random)) for n, w in enumerate(spoken, 1)]
    model = training.train(Dataset(takes), "template", board, bank=bank, review=False)
    return model, takes[0].audio


def response_of(bank: BankDesign) -> dict[str, Any]:
    """Each band's gain in dB, as the matcher sees it, with the highest peak at 0."""
    gains = [
        band.response(RESPONSE_HZ / bank.sample_rate) / band.step * 2 ** (band.offset / 8)
        for band in bank.of(Resonator)
    ]
    decibels = 20 * np.log10(np.maximum(gains, 1e-6) / np.max(gains))
    return {"hz": RESPONSE_HZ.tolist(), "db": decibels.round(1).tolist()}


class Workbench:
    def __init__(self, folder: Path) -> None:
        self.revision = 0
        self.project = Project(folder)
        self.review = Review()
        self.jobs, self.reviewer = Worker(self.changed), Worker(self.changed)
        self.session: Session | None = None
        self.outcomes: dict[str, Any] = {}  # of the last job of each name
        self.model: Model | None = None
        self.refresh()

    def changed(self) -> None:
        self.revision = max(time.time_ns() // 1000, self.revision + 1)  # new after a restart too

    def takes_changed(self) -> None:
        def update() -> None:
            self.review.update(list(self.project.recordings.values()), self.model, self.changed)

        self.reviewer.submit("review", update)

    def refresh(self) -> None:
        """Notice takes and models that other programs have put in the folder."""

        def reread() -> None:
            self.project.rescan()
            self.takes_changed()
            path = self.project.path(MODEL)
            if (found := Model.load(path) if path.exists() else None) != self.model:
                self._use(found)

        self.reviewer.submit("refresh", reread)

    def _use(self, model: Model | None) -> None:
        self.model, self.outcomes = model, {"cost": self.outcomes.get("cost")}
        self.takes_changed()

    def _inputs_digest(self) -> str:
        settings = self.project.settings
        takes = sorted(r.id for r in self.project.recordings.values() if r.part == "train")
        inputs = (takes, settings.kind, settings.board, sorted(settings.bank.items()))
        return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]

    def trained(self) -> Model:
        if self.model is None:
            raise MicroearError("There is no model yet. Record some takes, then press Train.")
        return self.model

    def state(self) -> dict[str, Any]:
        # Read first: what follows is then at least as new as the page will take it to be.
        revision, busy = self.revision, self.jobs.busy + self.reviewer.busy
        project, model, cards = self.project, self.model, self.review.cards
        return {
            "revision": revision,
            "folder": str(project.folder),
            "settings": asdict(project.settings),
            "words": project.words,
            "takes": [
                {"id": r.id, "part": r.part, "word": r.entry.word, **cards.get(r.id, {})}
                for r in project.recordings.values()
            ],
            "model": model
            and {
                "kind": model.kind,
                "words": model.words,
                "notes": model.info.get("notes", []),
                "stale": model.info.get("studio") != self._inputs_digest(),
            },
            "busy": busy,
            "errors": {**self.reviewer.errors, **self.jobs.errors},
            "outcomes": self.outcomes,
            "can_undo": project.can_undo,
            "boards": {name: asdict(board) for name, board in BOARDS.items()},
            "bank": {name: [*BANK_LIMITS[name], BANK_DEFAULTS[name]] for name in BANK_LIMITS},
        }

    def start_job(self, name: str, on: str = "host") -> None:
        jobs: dict[str, Callable[[], object]] = {
            "train": self._train,
            "test": partial(self._test, on),
            "cost": self._cost,
            "build": self._build,
            "deploy": self._deploy,
        }
        job = jobs[name]

        def run() -> None:
            self.outcomes = {**self.outcomes, name: None}
            outcome = job()
            self.outcomes = {**self.outcomes, name: outcome}

        self.jobs.submit(name, run)

    def _train(self) -> None:
        settings, path = self.project.settings, self.project.path(MODEL)
        Model.check_destination(path)
        inputs, bank = self._inputs_digest(), bank_from(settings.bank) if settings.bank else None
        model = training.train(self.project.folder, settings.kind, settings.board, bank=bank)
        model = replace(model, info={**model.info, "studio": inputs})
        model.save(path)
        self._use(Model.load(path))

    def _test(self, on: str) -> dict[str, Any]:
        settings = self.project.settings
        if not any(recording.part == "test" for recording in self.project.recordings.values()):
            raise MicroearError("The test set is empty. Record some test takes first.")
        if on == "port":
            self.stop_session()
            target = settings.port or find_port(BOARDS[settings.board])
        else:
            target = settings.board if on == "emulator" else "host"
        found = evaluate(self.trained(), self.project.folder / PARTS["test"], on=target)
        words, matrix = found.model.words, found.matrix
        return {
            "target": target,
            "summary": found.summary(),
            "words": words,
            "matrix": [[matrix[said, heard] for heard in (*words, None)] for said in words],
            "rejections": found.rejections,
            "conditions": {name: tally.shares() for name, tally in found.conditions.items()},
        }

    def _cost(self) -> dict[str, Any]:
        settings, model = self.project.settings, self.model
        board, bank = BOARDS[settings.board], bank_from(settings.bank)
        words = self.project.words or list(demo.WORDS)
        if model and model.blueprint.bank == bank and len(model.words) == len(words):
            sound = demo.say("seven", np.random.default_rng(0))
        else:
            model, sound = stand_in(len(words), bank, board.name)
        size = size_on(model, board)
        figures = {"ram_bytes": size.ram_bytes, "flash_bytes": size.flash_bytes, "how": size.how}
        try:
            with open_target(board.name, model) as target:
                cost = asdict(target.measure(audio.with_tail(audio.to_samples(sound))))
            figures |= {name: value for name, value in cost.items() if value is not None}
        except MissingToolError as error:
            figures["how"] = f"{size.how}. The CPU was not measured: {error}"
        return {**figures, "board": board.name, "words": len(words), "kind": model.kind}

    def _board_settings(self) -> dict[str, str]:
        return {"pin": self.project.settings.pin} if self.project.settings.pin else {}

    def _build(self) -> str:
        board = self.project.settings.board
        folder = self.project.path(f"{BUILDS}/{board}")
        for path in folder.rglob("*"):
            require_inside(self.project.folder, path)
        built = build(self.trained(), board, folder, self._board_settings())
        return f"Wrote {len(built.files)} files to {folder}: {built.size}."

    def _deploy(self) -> str:
        self.stop_session()
        settings = self.project.settings
        model = self.model or stand_in(2, design_bank(), settings.board)[0]
        deploy(model, settings.board, settings.port or None, self._board_settings())
        title = BOARDS[settings.board].title
        if self.model is None:
            return f"The {title} can now record your takes. Deploy again once you have trained."
        return f"The {title} is listening for your words. Watch it under Live."

    def stop_session(self) -> None:
        if self.session:
            self.session.stop()

    def _port_for(self, source: str) -> str | None:
        if source != "browser" and {"deploy", "test"}.intersection(self.jobs.busy):
            raise MicroearError(
                "The board may be in use by a deploy or a test. Wait for it to end."
            )
        self.stop_session()
        return self.project.settings.port or None

    def record(
        self, source: str, rate: int, part: str, prompts: list[str], replacing: str | None = None
    ) -> None:
        """A take that is being replaced stays until its successor is on disk."""
        old = [self.project.find(replacing).id] if replacing else []
        known = {*self.project.words, *SPECIAL, *(self.project.find(i).entry.word for i in old)}
        if part not in PARTS or not prompts or not known.issuperset(prompts):
            raise MicroearError("There is nothing to record. Type some words first.")

        def save(word: str, sound: Audio) -> Path:
            recording = self.project.add(part, word, sound)
            if old:
                self.project.discard([old.pop()])
            self.takes_changed()
            return recording.entry.path

        def take_back(path: Path) -> None:
            self.discard([r.id for r in self.project.recordings.values() if r.entry.path == path])

        self.session = Prompted(source, self._port_for(source), rate, prompts, save, take_back)
        self.session.start()

    def missing_prompts(self, part: str, takes: int) -> list[str]:
        have = Counter(r.entry.word for r in self.project.recordings.values() if r.part == part)
        words = self.project.words
        return plan(words, takes, have) or plan(words, 1, {})

    def listen(self, source: str, rate: int, sensitivity: int) -> None:
        model = self.trained()
        self.session = Listening(source, self._port_for(source), rate, model, sensitivity)
        self.session.start()

    def discard(self, identities: list[str]) -> None:
        try:
            self.project.discard(identities)
        finally:
            self.takes_changed()
