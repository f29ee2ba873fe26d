"""Accuracy of the template kind: the integer, streaming recogniser at its default setting.

python benchmarks/accuracy.py DATA [SECTION]... [--jobs N]

Noise and speech come only from the recordings that the shipped weights were not fitted on.
"""

import argparse
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from microear import Dataset, datasets, train
from microear.audio import DEFAULT_RATE, Audio, narrow, to_samples, with_tail
from microear.datasets import Take
from microear.degradations import half_scale_gain, in_noise, other_microphone, rms
from microear.engine import Engine
from microear.evaluation.scoring import FalseTriggers, Tally, Verdict, judge, share
from microear.model import Model
from microear.recognition import Result, result_from
from microear.trace import Samples
from microear.training import blank_model
from microear.training.hearing import plain_span
from microear.training.shipped.corpus import Corpus
from microear_codegen.spec.chains import SLOT_BYTES
from microear_codegen.spec.events import ENROLLED, REASON

SPEAKERS = ("george", "jackson", "lucas", "nicolas", "theo", "yweweler")
DIGITS = "0123456789"
TEST = (*range(5), *range(15, 50))
UNKNOWN_DIGITS = [
    ("unknown words accepted", "789"),
    *(("the same, three other sets", digits) for digits in ("126", "345", "058")),
]
LONG_TALK_SECONDS = 4  # longer than the verifier remembers
Rows = Iterator[tuple[str, list]]
Section = Callable[[Path, Any], Rows]


class Listener:
    def __init__(self, model: Model, words: Iterable[str] = ()) -> None:
        self.engine, self.words = Engine(model.blueprint), [*model.words, *words]

    def hear(self, samples: Samples) -> list[Result]:
        events = self.engine.run(with_tail(samples)).events.tolist()
        return [result_from(self.words, 0.02, event) for event in events]

    def score(self, takes: list[Take], feed: Callable[[Audio], Samples] = to_samples) -> list:
        return [judge(self.hear(feed(take.audio)), take.word) for take in takes]

    def accepted(self, samples: Samples) -> int:
        return sum(result.word is not None for result in self.hear(samples))


def trained(takes: list[Take]) -> Listener:
    return Listener(train(Dataset(takes), "template", review=False))


@cache
def digits(data: Path) -> list[Take]:
    return datasets.load(data / "fsdd").takes


def takes_of(data: Path, speaker: str, numbers: Iterable[int], words: str = DIGITS) -> list[Take]:
    endings = tuple(f"_{speaker}_{number}" for number in numbers)
    return [t for t in digits(data) if t.word in words and t.path.stem.endswith(endings)]


@cache
def background(data: Path) -> tuple[list[Audio], list[Audio], list[Samples]]:
    """Noises, sentences, and all that should trigger nothing."""
    corpus = Corpus(data, fitted=False)
    noises, sentences = corpus.noises(), corpus.sentences()
    return (
        noises,
        sentences,
        [to_samples(sound) for sound in noises + sentences + corpus.readings()],
    )


def triggers(listener: Listener, data: Path) -> list[FalseTriggers]:
    clips = background(data)[2]
    hours = sum(map(len, clips)) / DEFAULT_RATE / 3600
    return [FalseTriggers(sum(map(listener.accepted, clips)), hours)]


def conditions(data: Path, speaker: str) -> Rows:
    listener, tests = trained(takes_of(data, speaker, range(5, 15))), takes_of(data, speaker, TEST)
    noises, sentences, _ = background(data)
    random = np.random.default_rng(SPEAKERS.index(speaker))
    gain = half_scale_gain([take.audio for take in tests])

    def mixed(sounds: list[Audio], snr_db: int) -> Callable[[Audio], Samples]:
        return lambda take: to_samples(in_noise(take, sounds, snr_db, random))

    def at_level(decibels: int) -> Callable[[Audio], Samples]:
        return lambda take: narrow(take * gain * 10 ** (decibels / 20))

    def over_long_talk(take: Take) -> Verdict:
        sound = np.pad(take.audio, (LONG_TALK_SECONDS * DEFAULT_RATE, 0))
        snr_db = 15 + 20 * np.log10(rms(sound) / rms(take.audio))
        return judge(
            listener.hear(to_samples(in_noise(sound, sentences, snr_db, random))), take.word
        )

    yield "own voice, 10 takes", listener.score(tests)
    for snr_db in (20, 10):
        yield f"noise, {snr_db} dB", listener.score(tests, mixed(noises, snr_db))
    for decibels in (-18, -12, -6, 6):
        yield f"level, {decibels:+} dB", listener.score(tests, at_level(decibels))
    yield (
        "other microphone",
        listener.score(tests, lambda t: narrow(other_microphone(t * gain, random))),
    )
    yield "over talk", listener.score(tests, mixed(sentences, 15))
    yield "over talk that began long before", [over_long_talk(take) for take in tests]
    answers = [(t.audio, r.at) for t in tests for r in listener.hear(to_samples(t.audio)) if r.word]
    yield "latency from the clip's end", [at - len(take) / DEFAULT_RATE for take, at in answers]
    yield "latency from 27 dB down", [at - plain_span(t)[1] / DEFAULT_RATE for t, at in answers]
    yield "false triggers, ten digits", triggers(listener, data)


def few_takes(data: Path, speaker: str) -> Rows:
    for count in (3, 1):
        listener = trained(takes_of(data, speaker, range(5, 5 + count)))
        yield f"own voice, {count} of each", listener.score(takes_of(data, speaker, TEST))


def rejection(data: Path, speaker: str) -> Rows:
    for row, left_out in UNKNOWN_DIGITS:
        known = "".join(digit for digit in DIGITS if digit not in left_out)
        listener = trained(takes_of(data, speaker, range(5, 15), known))
        unknown = takes_of(data, speaker, TEST, left_out)
        yield row, [listener.accepted(to_samples(take.audio)) > 0 for take in unknown]
    listener = trained(takes_of(data, speaker, range(5, 15), "7"))
    yield '"seven" alone', listener.score(takes_of(data, speaker, TEST, "7"))
    yield 'false triggers, "seven" alone', triggers(listener, data)


def enrolled(data: Path, speaker: str) -> Rows:
    """The spec's own enrolment; a take that it does not count leaves its word unlearnt."""
    listener = Listener(blank_model(5), DIGITS[:5])
    engine = listener.engine
    for index, word in enumerate(DIGITS[:5]):
        engine.reset()
        engine.machine.call("enrol", 1)
        for take in takes_of(data, speaker, range(5, 8), word):
            events = engine.process(with_tail(to_samples(take.audio))).events
            if ENROLLED in events[:, 1 + REASON]:
                engine.view("slots").reshape(-1, SLOT_BYTES)[index] = engine.view("slot")
    yield "enrolled, 3 takes", listener.score(takes_of(data, speaker, TEST, DIGITS[:5]))


def forty_words(data: Path, speaker: str) -> Rows:
    """The digits of this speaker and the next three."""
    four = [SPEAKERS[(SPEAKERS.index(speaker) + n) % len(SPEAKERS)] for n in range(4)]

    def named(numbers: Iterable[int]) -> list[Take]:
        takes = [take for name in four for take in takes_of(data, name, numbers)]
        return [replace(take, word=f"{take.word} {take.speaker}") for take in takes]

    yield "40 words, 5 takes", trained(named(range(5, 10))).score(named(TEST))


def commands(data: Path, speaker: str) -> Rows:
    """Untrimmed takes by women and men whom the shipped weights never heard; the last is tested."""
    for voice in Corpus(data, fitted=False).commands()[SPEAKERS.index(speaker) :: len(SPEAKERS)]:
        said = {w: [Take(w, "", Path(), take) for take in takes] for w, takes in voice.items()}
        known = [takes for takes in said.values() if len(takes) > 1]
        listener = trained([take for takes in known for take in takes[:-1]])
        yield "commands, own voice, 1 to 5 takes", listener.score([takes[-1] for takes in known])


SECTIONS = {
    f.__name__: (f, SPEAKERS)
    for f in (conditions, few_takes, rejection, enrolled, forty_words, commands)
}


def measure(section: Section, data: Path, part: Any) -> list[tuple[str, list]]:
    return list(section(data, part))


def summary(values: list) -> str:
    if isinstance(values[0], bool):
        return share(sum(values), len(values))
    if isinstance(values[0], float):
        median, high = np.percentile(values, [50, 95]) * 1000
        return f"median {median:.0f} ms, 95th percentile {high:.0f} ms ({len(values)} words)"
    if isinstance(values[0], FalseTriggers):
        return str(FalseTriggers(sum(v.count for v in values), sum(v.hours for v in values)))
    return "closest {}, right {}, wrong {}".format(*Tally.of(values).shares())


def main(
    description: str | None,
    sections: Mapping[str, tuple[Section, Iterable]],
    heading: str = "{row:35}",
) -> None:
    """Run each section once for each of its speakers or folds, and print the pooled rows."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    for section in args.sections or sections:
        rows: dict[str, list] = defaultdict(list)
        function, parts = sections[section]
        jobs = (delayed(measure)(function, args.data, part) for part in parts)
        for name, values in itertools.chain(*Parallel(args.jobs, "multiprocessing")(jobs)):
            rows[name] += values
        for name, values in rows.items():
            print(heading.format(section=section, row=name), summary(values), flush=True)


if __name__ == "__main__":
    main(__doc__, SECTIONS)
