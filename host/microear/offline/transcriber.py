"""Text from audio, video and EEG: CTC networks, decoded together with a language model."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np
import torch

from microear.errors import MicroearError
from microear.offline import augment, calibration, decoding, scoring
from microear.offline.branches import run_networks, train_networks
from microear.offline.features import Features
from microear.offline.job import Job, State
from microear.offline.language_model import LanguageModel, ngrams_of
from microear.offline.manifest import for_each
from microear.offline.networks import ctc_losses
from microear.offline.settings import Settings
from microear.offline.trials import Trial
from microear.progress import track

CHARACTERS_A_SECOND = 25  # the networks' output rate; fast speech has about 20
RARE_WORD_SHARE = 0.03  # words said only once estimate how many words of new speech are new
MAX_WORD_UNITS = 1000
CALIBRATION_ROWS = 200
CALIBRATION_SNRS = -5, 10
LEAST_TRUST = 0.05
MISALIGNED_SECONDS = 0.5


def check(trials: list[Trial], settings: Settings, labelled: bool) -> None:
    def check_one(trial: Trial) -> None:
        shortest, longest = min(trial.seconds.values()), max(trial.seconds.values())
        if settings.follows_paper and longest - shortest > MISALIGNED_SECONDS:
            lengths = ", ".join(f"{name} {length:.2f} s" for name, length in trial.seconds.items())
            raise MicroearError(
                f"the streams cannot be aligned ({lengths}). Cut them to one stretch of time "
                "with columns such as eeg_start and eeg_end."
            )
        text = trial.row.label
        needed = len(text) + sum(a == b for a, b in pairwise(text))
        if labelled and needed > CHARACTERS_A_SECOND * shortest + 1e-6:
            raise MicroearError(
                f"the transcript is too long for its clip: {len(text)} characters in "
                f"{shortest:.2f} s, where the limit is {CHARACTERS_A_SECOND} a second. "
                "Check the label, start and end."
            )

    for_each(((trial.row.where, trial) for trial in trials), check_one)


def _uses_words(settings: Settings, texts: list[str]) -> bool:
    """Whole words are learned from far less speech than spelling, but only those in training."""
    if settings.units != "auto":
        return settings.units == "words"
    counts = Counter(word for text in texts for word in text.split())
    rare = sum(count == 1 for count in counts.values()) / counts.total()
    return not settings.follows_paper and rare <= RARE_WORD_SHARE and len(counts) <= MAX_WORD_UNITS


def _number(
    texts: Sequence[Sequence[str]], training: list[int]
) -> tuple[list[str], list[list[int]]]:
    """The training rows' symbols after a blank, and each text in them, less any that are new."""
    symbols = ["", *sorted({symbol for row in training for symbol in texts[row]})]
    number = {symbol: index for index, symbol in enumerate(symbols)}
    return symbols, [[number[symbol] for symbol in text if symbol in number] for text in texts]


def _contest(
    streams: Sequence[np.ndarray], language: LanguageModel, prior: np.ndarray, truth: list[int]
) -> np.ndarray:
    """The search's candidates, nearest to the truth first, by each of the scores that it weighs."""
    texts = [list(text) for _, text in decoding.beam_search(streams, language, prior.tolist())]
    spelled = [" ".join(map(str, [0, *text])) for text in (truth, *texts)]
    errors = scoring.word_errors(spelled[:1] * len(texts), spelled[1:])
    texts = [texts[index] for index in np.argsort(errors, kind="stable")]
    columns = []
    for stream in streams:
        repeated = torch.from_numpy(stream).expand(len(texts), -1, -1)
        columns.append(-ctc_losses(repeated, torch.full([len(texts)], len(stream)), texts).numpy())
    return np.column_stack([*columns, [*map(language.score, texts)], [*map(len, texts)]])


def _calibrate(job: Job, state: State, language: LanguageModel, units: list[list[int]]) -> State:
    """Weights for each set of inputs. Fused audio is judged in noise too, where fusion matters."""
    rng = np.random.default_rng(job.settings.seed)
    rows = rng.permutation(job.validation)[:CALIBRATION_ROWS].astype(int).tolist()
    inputs = job.settings.inputs
    clean = [job.features[row] for row in rows]
    outputs = list(run_networks(job.settings, state, clean))
    noisy = []
    if job.settings.follows_paper:
        subsets = {"+".join(inputs): (0,)}
    else:
        every = (s for n in range(len(inputs)) for s in combinations(range(len(inputs)), n + 1))
        subsets = {"+".join(inputs[index] for index in subset): subset for subset in every}  # type: ignore[misc]
        if "audio" in inputs and len(inputs) > 1:
            sounds = [
                {"audio": augment.with_noise(one["audio"], rng, rng.uniform(*CALIBRATION_SNRS))}
                for one in clean
            ]
            heard = run_networks(job.settings, state, sounds)
            noisy = [(*sound, *rest[1:]) for sound, rest in zip(heard, outputs, strict=True)]
    weights = {}
    for name, subset in subsets.items():
        prior = np.array([*[0.8] * len(subset), 0.5, 0.0])
        examples = outputs + noisy if name.startswith("audio+") else outputs
        contests = [
            _contest([streams[index] for index in subset], language, prior, units[row])
            for streams, row in zip(examples, rows * 2, strict=False)
        ]
        lowest = np.array([*[LEAST_TRUST] * len(subset), 0, -np.inf])
        weights[name] = calibration.fit_weights(contests, prior, lowest).tolist()
    return weights


def fit(job: Job) -> tuple[State, dict[int, str]]:
    words = _uses_words(job.settings, [job.labels[row] for row in job.training])
    symbols, units = _number([text.split() if words else text for text in job.labels], job.training)
    letters, spellings = _number([text.replace(" ", "") for text in job.labels], job.training)
    targets = list(zip(units, spellings, strict=True))
    state = train_networks(job, targets, len(symbols), len(letters) if words else 0)
    ngrams = ngrams_of([units[row] for row in job.training])
    language = LanguageModel(ngrams, len(symbols))
    language.tune([units[row] for row in job.validation[:CALIBRATION_ROWS]])
    state |= {
        "symbols": symbols,
        "words": words,
        "ngrams": ngrams,
        "caution": language.caution,
        "weights": _calibrate(job, state, language, units),
    }
    answers = predict(job.settings, state, [job.features[row] for row in job.validation])
    return state, dict(zip(job.validation, answers, strict=True))


def predict(settings: Settings, state: State, features: list[Features]) -> list[str]:
    language = LanguageModel(state["ngrams"], len(state["symbols"]), state["caution"])
    texts = []
    for streams in track(run_networks(settings, state, features), "Decoding", len(features)):
        found = decoding.beam_search(streams, language, state["weights"]["+".join(features[0])])
        symbols = [state["symbols"][unit] for unit in found[0][1]]
        texts.append(" ".join(symbols if state["words"] else "".join(symbols).split()))
    return texts
