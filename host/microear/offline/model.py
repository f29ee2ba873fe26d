"""Training, saving and using an offline model."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from microear.audio import AnyPath
from microear.errors import MicroearError, import_extra
from microear.offline import features, splits, storage
from microear.offline.evaluation import Evaluation
from microear.offline.job import Checkpoints, History, Job, State
from microear.offline.manifest import Manifest, read_manifest
from microear.offline.scoring import Score
from microear.offline.settings import Noise, Settings
from microear.offline.trials import Format, Stretch, Trial, choose_format, in_noise, read_trials
from microear.progress import note, track

TEST_NOISE_SEED = 2**32  # beyond every training seed, so the two never draw the same noise


def _method(settings: Settings) -> ModuleType:
    """The module with `fit` and `predict`. Loaded late, as the identifier needs no PyTorch."""
    name = "transcriber" if settings.task == "transcribe" else "classifier"
    if settings.task == "speaker" and not settings.follows_paper:
        name = "identifier"
    return import_extra(f"microear.offline.{name}", "offline")


def _read(
    manifest: Manifest, settings: Settings, chosen: Format, noise: Noise | None, seed: int
) -> list[Trial]:
    if noise and "audio" not in settings.inputs:
        note("The noise changes nothing: audio is not among the inputs.")
    return in_noise(read_trials(manifest.rows, settings, chosen), noise, chosen.audio_rate, seed)


@dataclass(frozen=True, eq=False)
class OfflineModel:
    settings: Settings
    format: Format
    preprocessing: dict[str, Any]
    state: State
    seen: list[Stretch]  # fingerprints of the training signal
    groups: list[str]
    validation: Score | None

    @property
    def histories(self) -> dict[str, History]:
        return {name: own["history"] for name, own in self.state.get("branches", {}).items()}

    def save(self, path: AnyPath) -> None:
        plain = {"settings": vars(self.settings), "format": vars(self.format)}
        validation = self.validation and vars(self.validation)
        storage.save(Path(path), vars(self) | plain | {"validation": validation})

    @classmethod
    def load(cls, path: AnyPath, task: str | None = None) -> "OfflineModel":
        tree = storage.load(Path(path))
        try:
            tree["settings"]["inputs"] = tuple(tree["settings"]["inputs"])
            tree["settings"] = Settings(**tree["settings"])
            tree["format"] = Format(**tree["format"])
            tree["validation"] = tree["validation"] and Score(**tree["validation"])
            model = cls(**tree)
        except (KeyError, TypeError) as error:
            raise MicroearError(f"{path} is not a finished model. Run `train` again.") from error
        if task not in (None, own := model.settings.task):
            raise MicroearError(f"{path} is a {own} model. Use it with `microear {own}`.")
        return model

    def read(
        self,
        data: AnyPath | Manifest,
        inputs: Sequence[str] = (),
        noise: Noise | None = None,
        labelled: bool = False,
    ) -> list[Trial]:
        """A manifest's signals as this model takes them. A default model needs only one input."""
        manifest = read_manifest(data, self.settings.task == "letters")
        own = self.settings.inputs
        if set(inputs) - set(own) or (
            self.settings.follows_paper and inputs and set(own) - set(inputs)
        ):
            raise MicroearError(
                f"The model was trained on {'+'.join(own)}, and cannot use {'+'.join(inputs)}. "
                "Train one with those inputs."
            )
        wanted = inputs or (own if self.settings.follows_paper else manifest.inputs)
        used = tuple(name for name in own if name in wanted) or own
        manifest.require(used, labelled)
        if used != own and not inputs:
            note(f"Using {'+'.join(used)} alone: {manifest.path} lacks the model's other inputs.")
        settings = replace(self.settings, inputs=used)
        trials = _read(manifest, settings, self.format, noise, TEST_NOISE_SEED)
        if settings.task == "transcribe":
            _method(settings).check(trials, settings, labelled=False)
        return trials

    def answer(self, trials: list[Trial]) -> list[str]:
        extracted = _extract(trials, self.settings, self.format, self.preprocessing)
        return _method(self.settings).predict(self.settings, self.state, extracted)

    def predict(
        self, data: AnyPath | Manifest, inputs: Sequence[str] = (), noise: Noise | None = None
    ) -> list[str]:
        """An answer for each row, in order. Labels are not read."""
        return self.answer(self.read(data, inputs, noise))

    def evaluate(
        self, data: AnyPath | Manifest, inputs: Sequence[str] = (), noise: Noise | None = None
    ) -> Evaluation:
        """Score the answers, unless some row's signal was in training."""
        trials = self.read(data, inputs, noise, labelled=True)
        splits.refuse_seen(trials, self.seen)
        rows = [trial.row for trial in trials]
        if shared := sorted({row.group for row in rows}.intersection(self.groups)):
            note(
                f"{len(shared)} of the test's groups, such as {shared[0]!r}, were in training "
                "too, so the score does not show how new groups would do."
            )
        known = {label.casefold() for label in self.state.get("classes", ())}
        if known and (new := [row for row in rows if row.label.casefold() not in known]):
            note(
                f"{len(new)} rows count as wrong because their label was not in training, "
                f"such as {new[0].label!r} ({new[0].where})."
            )
        return Evaluation.of(self.settings.task, trials, self.answer(trials))


def _extract(
    trials: list[Trial], settings: Settings, chosen: Format, fitted: dict[str, Any]
) -> list[features.Features]:
    return [
        features.extract(trial, settings, chosen, fitted) for trial in track(trials, "Features")
    ]


def _one_spelling(labels: list[str], by_word: bool) -> list[str]:
    """Where labels or words differ only in letter case, the commonest form stands for all."""
    parts = [label.split() if by_word else [label] for label in labels]
    ranked = Counter(part for own in parts for part in own).most_common()
    usual = {part.casefold(): part for part, _ in reversed(ranked)}
    return [" ".join(usual[part.casefold()] for part in own) for own in parts]


def with_inputs(settings: Settings, manifest: Manifest) -> Settings:
    """Settings whose inputs are spelled out, in their usual order."""
    usable = settings.usable_inputs
    inputs = tuple(name for name in usable if name in (settings.inputs or manifest.inputs))
    return replace(settings, inputs=inputs or usable[:1])


def _checkpoints(
    output: Path, settings: Settings, noise: Noise | None, trials: list[Trial]
) -> Checkpoints:
    rows = [(trial.row.label, trial.row.group, trial.stretches) for trial in trials]
    run = hashlib.sha256(repr((asdict(settings), noise, rows)).encode()).hexdigest()[:12]
    return Checkpoints(output.with_name(f"{output.name}.resume"), run)


def train(
    data: AnyPath | Manifest,
    settings: Settings,
    output: AnyPath | None = None,
    noise: Noise | None = None,
    keep_checkpoints: bool = False,
) -> OfflineModel:
    """Train a model. With `output`, save it there, and resume if this very run was interrupted."""
    if output is not None:
        storage.check_destination(Path(output))
    manifest = read_manifest(data, settings.task == "letters")
    settings, transcribes = with_inputs(settings, manifest), settings.task == "transcribe"
    manifest.require(settings.inputs, labelled=True)
    chosen = choose_format(manifest.rows, settings)
    trials = _read(manifest, settings, chosen, noise, settings.seed)
    if transcribes:
        _method(settings).check(trials, settings, labelled=True)
    labels = _one_spelling([row.label for row in manifest.rows], by_word=transcribes)
    if len(set(labels)) < 2:
        raise MicroearError(f"{manifest.path} has only one label. Training needs at least two.")
    if settings.shuffle_labels:
        labels = np.random.default_rng(settings.seed).permutation(labels).tolist()
    training, validation = splits.hold_out(trials, labels, not transcribes, settings.seed)
    fitted = features.fit([trials[row] for row in training], settings, chosen)
    checkpoints = None if output is None else _checkpoints(Path(output), settings, noise, trials)
    extracted = _extract(trials, settings, chosen, fitted)
    job = Job(settings, chosen, trials, extracted, labels, training, validation, checkpoints)
    state, answers = _method(settings).fit(job)
    held_out = [replace(trials[r], row=replace(trials[r].row, label=labels[r])) for r in answers]
    score = Evaluation(settings.task, held_out, list(answers.values())).score if answers else None
    seen = sorted({stretch for trial in trials for stretch in trial.stretches})
    groups = sorted({row.group for row in manifest.rows} - {""})
    model = OfflineModel(settings, chosen, fitted, state, seen, groups, score)
    if output is not None:
        model.save(output)
    if checkpoints and not keep_checkpoints:
        checkpoints.clear()
    return model
