"""The board's recogniser on the same letters, for the third column of the letter tables."""

from microear import audio, training
from microear.datasets import Dataset, Take
from microear.evaluation.scoring import judge
from microear.offline.evaluation import Evaluation
from microear.offline.manifest import Manifest
from microear.offline.settings import Settings
from microear.offline.trials import Format, Trial, read_trials
from microear.recognition import open_engine, results


def _read(manifest: Manifest) -> list[Trial]:
    settings = Settings("letters", inputs=("audio",))
    return read_trials(manifest.rows, settings, Format(audio.DEFAULT_RATE))


def evaluate(taught: Manifest, test: Manifest, seed: int) -> Evaluation:
    """A Nano's model. The others cannot reject, so its closest letter counts even if it does."""
    takes = [
        Take(t.row.label, t.row.group, t.row.sources["audio"].path, t.signals["audio"])
        for t in _read(taught)
    ]
    model = training.train(Dataset(takes), board="nano", seed=seed)
    engine, answers = open_engine(model), []
    trials = _read(test)
    for trial in trials:
        trace = engine.run(audio.with_tail(audio.to_samples(trial.signals["audio"])))
        answers.append(judge(results(model, trace), trial.row.label).closest or "")
    return Evaluation.of("letters", trials, answers)
