"""Each paper's experiment on a user's recordings: its table beside ours, and its plots."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from microear import files
from microear.audio import AnyPath
from microear.errors import MicroearError
from microear.offline import board_letters, plots, splits
from microear.offline.evaluation import Evaluation
from microear.offline.manifest import Manifest, read_manifest
from microear.offline.model import OfflineModel, train, with_inputs
from microear.offline.scoring import Score
from microear.offline.settings import Noise, Settings
from microear.offline.trials import choose_format, read_trials
from microear.progress import note

# What the papers report on their own recordings, in per cent.
LETTER_RANGES = {
    "paper's RNN": {"E set": "87-100", "A set": "90-99", "EH set": "89-100", "AH set": "90-98"},
    "paper's MLP": {"E set": "72-94", "A set": "82-98", "EH set": "79-95", "AH set": "79-95"},
}
SPEAKER_ACCURACY = {
    ("audio",): (45.56, 25.69),  # in quiet, in noise
    ("eeg",): (43.33, 59.72),
    ("audio", "eeg"): (56.11, 26.39),
}
TRANSCRIPTION_WER = {
    ("video",): 96.93,
    ("audio", "video"): 85.23,
    ("eeg", "video"): 84.60,
    ("audio", "eeg", "video"): 83.74,
    ("audio",): 86.45,
}
CONTROL = "default, shuffled labels"

Columns = dict[str, dict[str, Score]]  # by model, then by row


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[list[str]]  # the header first

    def as_markdown(self) -> str:
        escapes = str.maketrans({mark: f"\\{mark}" for mark in "\\|<>[]*_`&"})
        header, *rows = ([cell.translate(escapes) for cell in row] for row in self.rows)
        lines = [f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows)]
        return f"## {self.title}\n\n{''.join(lines)}"


@dataclass
class _Study:
    training: Manifest
    test: Manifest
    settings: Settings
    folder: Path
    tables: list[Table] = field(default_factory=list)
    pictures: dict[str, bytes] = field(default_factory=dict)

    def train(
        self,
        preset: str,
        inputs: tuple[str, ...],
        noise: Noise | None = None,
        control: bool = False,
    ) -> OfflineModel:
        name = "-".join([preset, *inputs, *["noisy"] * bool(noise), *["shuffled"] * control])
        note(f"Training {name}")
        settings = replace(self.settings, preset=preset, inputs=inputs, shuffle_labels=control)
        output = self.folder / "models" / f"{name}.model"
        model = train(self.training, settings, output, noise, keep_checkpoints=True)
        if model.histories:
            self.pictures[f"learning-{name}.png"] = plots.learning_curves(model.histories)
        if "eeg" in model.preprocessing:
            shares = model.preprocessing["eeg"]["reduction"]["explained"]
            self.pictures["explained-variance.png"] = plots.explained_variance(shares)
        return model

    def control(self) -> Evaluation:
        return self.train("default", self.settings.inputs[:1], control=True).evaluate(
            self.test, self.settings.inputs[:1]
        )

    def tabulate(
        self, name: str, title: str, ours: Columns, published: dict[str, dict[str, str]]
    ) -> None:
        """A row that only the paper has stays, to show what these recordings could not test."""
        if not (ours := {model: scores for model, scores in ours.items() if scores}):
            return
        columns: list[Mapping[str, object]] = [*published.values(), *ours.values()]
        rows = [[name, *published, *ours, "chance", "count"]]
        for key in dict.fromkeys(key for own in columns for key in own):
            one = next((scores[key] for scores in ours.values() if key in scores), None)
            cells = [str(own.get(key, "-")) for own in columns]
            rows.append([key, *cells, *([f"{one.chance:.1%}", str(one.count)] if one else "--")])
        self.tables.append(Table(f"{title}, with 95% intervals", rows))
        self.pictures[f"by-{name}.png"] = plots.bars(ours)


def _letters(study: _Study, noise: Noise) -> None:
    sound = ("audio",)
    evaluations = {
        "RNN": study.train("paper", sound).evaluate(study.test),
        "MLP": study.train("paper-mlp", sound).evaluate(study.test),
        "board": board_letters.evaluate(study.training, study.test, study.settings.seed),
        "default": study.train("default", sound).evaluate(study.test),
    }
    for name, part in ("letter", "label"), ("speaker", "group"):
        scores = {model: own.by(part) for model, own in evaluations.items()}
        study.tabulate(name, f"Accuracy by {name}", scores, {})
    evaluations[CONTROL] = study.control()
    sets = {model: own.by("set") | {"all": own.score} for model, own in evaluations.items()}
    study.tabulate("set", "Accuracy by confusable set", sets, LETTER_RANGES)


def _speaker(study: _Study, noise: Noise) -> None:
    default = study.train("default", study.settings.inputs)
    ours: Columns = {"paper preset": {}, "default": {}}
    published: dict[str, str] = {}
    for inputs, figures in SPEAKER_ACCURACY.items():
        quiet, noisy = f"{'+'.join(inputs)}, quiet", f"{'+'.join(inputs)}, in noise"
        published |= {quiet: f"{figures[0]}%", noisy: f"{figures[1]}%"}
        if set(inputs) <= set(study.settings.inputs):
            for row, mixed in ((quiet, None), (noisy, noise))[: 1 + ("audio" in inputs)]:
                # The paper trained in the noise that it tested in. The default never hears it.
                paper = study.train("paper", inputs, mixed)
                ours["paper preset"][row] = paper.evaluate(study.test, inputs, mixed).score
                ours["default"][row] = default.evaluate(study.test, inputs, mixed).score
    ours[CONTROL] = {f"{study.settings.inputs[0]}, quiet": study.control().score}
    title = f"Accuracy, where our noise is at {noise.snr_db:g} dB and does not reach the EEG"
    study.tabulate("inputs", title, ours, {"paper, its own data": published})


def _transcribe(study: _Study, noise: Noise) -> None:
    have = study.settings.inputs
    default = study.train("default", have)
    loud = f"default at {noise.snr_db:g} dB"
    ours: Columns = {"paper preset": {}, "paper-3d": {}, "default": {}, loud: {}}
    for inputs in dict.fromkeys([*TRANSCRIPTION_WER, have]):
        if set(inputs) <= set(have):
            row = "+".join(inputs)
            ours["paper preset"][row] = study.train("paper", inputs).evaluate(study.test).score
            if "video" in inputs:
                ours["paper-3d"][row] = study.train("paper-3d", inputs).evaluate(study.test).score
            ours["default"][row] = default.evaluate(study.test, inputs).score
            if "audio" in inputs:
                ours[loud][row] = default.evaluate(study.test, inputs, noise).score
    ours[CONTROL] = {have[0]: study.control().score}
    published = {"+".join(inputs): f"{wer:.2f}%" for inputs, wer in TRANSCRIPTION_WER.items()}
    study.tabulate("inputs", "Word error rate", ours, {"paper, its own data": published})


def _refuse_early(study: _Study) -> None:
    """A faulty or leaking test row is better heard of before hours of training than after."""
    for manifest in (study.training, study.test):
        manifest.require(study.settings.inputs, labelled=True)
    if study.folder.is_file():
        raise MicroearError(f"{study.folder} is a file. Name a folder for the output.")
    chosen = choose_format(study.training.rows, study.settings)
    taught = read_trials(study.training.rows, study.settings, chosen)
    seen = [stretch for trial in taught for stretch in trial.stretches]
    splits.refuse_seen(read_trials(study.test.rows, study.settings, chosen), seen)


def reproduce(
    training: AnyPath | Manifest,
    test: AnyPath | Manifest,
    settings: Settings,
    folder: AnyPath,
    noise: Noise | None = None,
) -> list[Table]:
    """Train every model of the task's paper, and the default. `folder` gets models and plots."""
    letters = settings.task == "letters"
    taught, tested = read_manifest(training, letters), read_manifest(test, letters)
    settings = replace(settings, inputs=("audio",)) if letters else with_inputs(settings, taught)
    study = _Study(taught, tested, settings, Path(folder))
    _refuse_early(study)
    experiments = {"letters": _letters, "speaker": _speaker, "transcribe": _transcribe}
    experiments[settings.task](study, noise or Noise(0))
    text = "\n".join(table.as_markdown() for table in study.tables)
    files.write_folder(folder, {"tables.md": text, **study.pictures})
    return study.tables
