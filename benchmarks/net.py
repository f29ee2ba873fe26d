"""Accuracy of the net kind: the integer, streaming recogniser for a Nano, at its default setting.

python -m benchmarks.net DATA [SECTION]... [--jobs N]

Twelve nets are trained in all. None of them hears any recorded noise or read speech.
"""

from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from benchmarks.accuracy import SPEAKERS, Listener, Rows, background, digits, main, triggers
from microear import Dataset, datasets
from microear.audio import DEFAULT_RATE, narrow, to_samples, with_tail
from microear.boards import find_board
from microear.datasets import Take
from microear.degradations import half_scale_gain, in_noise, other_microphone
from microear.engine import frames_of
from microear.evaluation.scoring import Verdict, judge
from microear.model import Model
from microear.pretrained import NAMES, path_of
from microear.pretrained.regenerate import recordings
from microear.recognition import result_of
from microear.training.hearing import plain_span
from microear.training.net import STEPS
from microear.training.net.network import features
from microear.training.net.quantising import output_units
from microear.training.net.recipe import Trained, trained
from microear_codegen.design import design_bank
from microear_codegen.spec.net import HOP

FOLDS = 5


def net_for(dataset: Dataset) -> tuple[Trained, Model]:
    """What `train` does, keeping hold of the network in floating point."""
    net = trained(dataset, design_bank(), find_board("nano"), seed=0, wake=None, steps=STEPS)
    return net, net.model()


class Unquantised:
    """The spec's own accept rule, run by CPython on the outputs of the floating-point network."""

    def __init__(self, net: Trained, model: Model) -> None:
        self.net, self.model = net, model
        self.rule: Any = model.blueprint.recogniser().matcher
        self.rule.network = self.head = self
        self.features = SimpleNamespace(peak=0)
        self.steps: list[tuple[list[int], int]] = []
        self.frame = 0

    def reset(self) -> None:
        self.frame = -1

    def advance(self, frame: object) -> int:
        self.frame += 1
        if self.frame % HOP or not self.frame:
            return 0
        self.outputs, self.features.peak = self.steps[self.frame // HOP - 1]
        return 1

    def output(self, row: int) -> int:
        return self.outputs[row]

    @torch.no_grad()
    def verdict(self, take: Take) -> Verdict:
        frames, meters = frames_of(self.net.bank, with_tail(to_samples(take.audio)))
        padded = np.pad(frames, ((0, -len(frames) % 32), (0, 0))).astype(np.float32)
        values = features(padded[None], self.net.settings)
        outputs = (
            (self.net.network(values) * output_units(self.net.network)).round().long().tolist()
        )
        peaks = (values[-2, 0] + self.net.settings["quietest"]).long().tolist()
        self.steps = list(zip(outputs, peaks, strict=True))
        self.rule.reset()
        heard = [
            result_of(self.model, [frame, *self.rule.event.values])
            for frame, meter in enumerate(meters.tolist())
            if self.rule.advance(None, meter)
        ]
        return judge(heard, take.word)


def measured(model: Model, data: Path, tests: list[Take], unknown: Iterable[Take]) -> Rows:
    listener = Listener(model)
    yield "quiet", listener.score(tests)
    yield "unknown words accepted", [listener.accepted(to_samples(t.audio)) > 0 for t in unknown]
    yield "false triggers", triggers(listener, data)
    answers = [(t.audio, r.at) for t in tests for r in listener.hear(to_samples(t.audio)) if r.word]
    yield "latency from 27 dB down", [at - plain_span(t)[1] / DEFAULT_RATE for t, at in answers]


def degraded(model: Model, data: Path, tests: list[Take]) -> Rows:
    listener, random = Listener(model), np.random.default_rng(0)
    noises, sentences, _ = background(data)
    for name, sounds, snr_db in (
        ("noise", noises, 20),
        ("noise", noises, 10),
        ("talk", sentences, 15),
    ):
        clips = (to_samples(in_noise(take.audio, sounds, snr_db, random)) for take in tests)
        yield (
            f"{name}, {snr_db} dB",
            [judge(listener.hear(c), t.word) for c, t in zip(clips, tests, strict=True)],
        )
    for speaker in sorted({take.speaker for take in tests}):
        own = [take for take in tests if take.speaker == speaker]
        gain = half_scale_gain([take.audio for take in own])
        for take in own:
            sound = take.audio * gain
            for name, changed in (
                ("level, -18 dB", sound / 8),
                ("level, +6 dB", sound * 2),
                ("other microphone", other_microphone(sound, random)),
            ):
                yield name, [judge(listener.hear(narrow(changed)), take.word)]


def tried(data: Path, dataset: Dataset, tests: list[Take], unknown: Iterable[Take]) -> Rows:
    net, model = net_for(dataset)
    yield from measured(model, data, tests, unknown)
    yield "quiet, in floating point", list(map(Unquantised(net, model).verdict, tests))
    yield from degraded(model, data, tests)


def other_words(data: Path) -> list[Take]:
    return datasets.load(data / "commands").takes[::4]


def pooled(data: Path, _: int) -> Rows:
    tests = [take for take in digits(data) if int(take.path.stem.rpartition("_")[2]) < 5]
    rest = [take for take in digits(data) if take not in tests]
    yield from tried(data, Dataset(rest), tests, other_words(data))


def unseen(data: Path, fold: int) -> Rows:
    tests = [take for take in digits(data) if take.speaker == SPEAKERS[fold]]
    rest = [take for take in digits(data) if take.speaker != SPEAKERS[fold]]
    for name, values in tried(data, Dataset(rest), tests, other_words(data)):
        yield name, values
        if name == "quiet":
            yield f"quiet, {SPEAKERS[fold]}", values


def commands(data: Path, fold: int) -> Rows:
    whole = datasets.load(data / "commands")
    apart = sorted({take.speaker for take in whole.takes + whole.unknown})[fold::FOLDS]
    takes, tests, unknown, unknown_tests = (
        [take for take in part if (take.speaker in apart) == is_test]
        for part in (whole.takes, whole.unknown)
        for is_test in (False, True)
    )
    yield from tried(data, Dataset(takes, unknown), tests, unknown_tests)


def pretrained(data: Path, index: int) -> Rows:
    """On what `regenerate` leaves out: other speakers, and for digits FSDD's test takes."""
    name = NAMES[index]
    model, (_, left_out) = Model.load(path_of(name)), recordings(data, name)
    tests = [take for take in left_out if take.word in model.words]
    unknown = [take for take in left_out if take.word not in model.words]
    rows = [*measured(model, data, tests, unknown), *degraded(model, data, tests)]
    if name == "digits":
        strangers = [take for take in tests if take.speaker not in SPEAKERS]
        rows.append(("quiet, unseen speakers", Listener(model).score(strangers)))
    yield from ((f"{name}: {row}", values) for row, values in rows)


SECTIONS = {
    "pooled": (pooled, range(1)),
    "unseen": (unseen, range(len(SPEAKERS))),
    "commands": (commands, range(FOLDS)),
    "pretrained": (pretrained, range(len(NAMES))),
}


if __name__ == "__main__":
    main(__doc__, SECTIONS, "{section:10} {row:35}")
