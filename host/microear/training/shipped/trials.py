"""What the verifier measures in many speakers' small vocabularies, with what was really said."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import NDArray

from microear.audio import DEFAULT_RATE as RATE
from microear.audio import Audio, narrow
from microear.degradations import rms, stretch_of
from microear.engine import frames_of
from microear.progress import track
from microear.training import augment, rehearsal, shipped
from microear.training.examples import example_of
from microear.training.hearing import FrontEnd, plain_span
from microear.training.rehearsal import AGE, LENGTH, WORD, Rehearsal
from microear.training.sharpening import fit_vocabulary
from microear.training.shipped.corpus import Corpus, Speaker, spoken_words
from microear.training.shipped.scenes import Scenery, new_voice
from microear.training.templates import share_states, usual_length
from microear_codegen.design import design_bank
from microear_codegen.spec.embedding import WIDTH

ROOM = 10
COMMAND, UNKNOWN, SPEECH, NOISE, CONFUSED, HALF = range(6)
PHRASES = 2
STREAM_SECONDS = 20
BANK = design_bank()
FRONT = FrontEnd(BANK)


def trimmed(sound: Audio, random: Generator) -> Audio:
    start, stop = plain_span(sound)
    return sound[max(start - int(random.integers(200)), 0) : stop + int(random.integers(300))]


def with_phrases(speaker: Speaker, random: Generator) -> Speaker:
    """Adds pairs of words, whose halves are then words to reject."""
    words = [str(word) for word in random.permutation(list(speaker)) if len(speaker[word]) > 1]
    phrases = {}
    for first, second in list(zip(words[::2], words[1::2], strict=False))[:PHRASES]:
        pairs = zip(speaker[first], speaker[second], strict=False)
        phrases[f"{first} {second}"] = [np.concatenate(pair) for pair in pairs]
    return speaker | phrases


class Trials:
    def __init__(self, corpus: Corpus, spoken: Path, random: Generator) -> None:
        self.random = random
        self.scenery = Scenery(corpus.varied_noises(random), corpus.sentences(), random)
        isolated = [
            {word: [trimmed(take, random) for take in takes] for word, takes in speaker.items()}
            for speaker in corpus.commands() + spoken_words(spoken / "common", 20)
        ]
        speakers = [
            {word: [take for take in takes if len(take) > 1500][:8] for word, takes in s.items()}
            for s in isolated * 2 + corpus.census_words()[::3]
        ]
        self.speakers = [s for s in speakers if sum(len(takes) > 1 for takes in s.values()) > 5]
        talk = corpus.sentences() + corpus.readings() * 24
        self.streams = [
            (kind, *self._stream(sounds))
            for kind, sounds, count in ((SPEECH, talk, 1500), (NOISE, self.scenery.noises, 150))
            for _ in range(count)
        ]

    def _stream(self, sounds: list[Audio]) -> tuple[NDArray, NDArray]:
        sound = stretch_of(sounds, STREAM_SECONDS * RATE, self.random)
        sound = soxr.resample(sound, RATE, RATE * self.random.uniform(0.8, 1.25))
        sound = augment.filtered(sound, RATE, augment.colour(self.random, 2, 6))
        sound *= self.random.uniform(0.1, 1) / np.abs(sound).max()
        return frames_of(BANK, narrow(sound))

    def _scene(self, take: Audio, earlier: Audio) -> tuple[NDArray, NDArray, int]:
        """The take's frames and meters, and its middle frame."""
        random = self.random
        before = np.zeros(round(random.choice([0.5, 2.5]) * RATE), np.float32)
        if random.random() < 0.06:  # a word that was not recognised, and then another try
            gap = round(random.uniform(0.6, 2) * RATE)
            before = np.pad(earlier, (RATE // 2, gap))
        speech = np.pad(np.concatenate([before, take]), (0, RATE // 2))
        scene = self.scenery.around(speech, rms(take), random.random() < 0.75)
        skipped = len(before) if scene.silent and random.random() < 0.5 else 0
        middle = (len(before) - skipped + len(take) // 2) // BANK.frame_samples
        return *frames_of(BANK, narrow(scene.heard[skipped:])), middle

    def vocabulary(self) -> Iterator[tuple[int, NDArray]]:
        """The verifier's inputs for one speaker's words, each with what was really said."""
        random = self.random
        speaker = self.speakers[random.integers(len(self.speakers))]
        voice = with_phrases(new_voice(speaker, random), random)
        voice = {w: [ts[n] for n in random.permutation(len(ts))] for w, ts in voice.items() if ts}
        repeated = [word for word, takes in voice.items() if len(takes) > 1]
        # Words with more takes are preferred, since users bring more than these corpora have.
        repeated.sort(key=lambda word: -len(voice[word]) * random.uniform(0.3, 1))
        words = repeated[: min(random.choice([1, 3, 6, ROOM, ROOM]), len(repeated) - 1)]
        examples = [
            [example_of(take, FRONT, 4, self.scenery.noises, random) for take in voice[word][1:]]
            for word in words
        ]
        states = share_states(list(map(usual_length, examples)), 10 * ROOM)
        recogniser = Rehearsal(fit_vocabulary(examples, states), FRONT, ROOM)
        # Each word's first take was kept back. It is said on another day.
        voice = new_voice({word: takes[:1] for word, takes in voice.items()}, random, 0.4)
        others = [word for word in random.permutation(list(voice)) if word not in words]
        others = [word for word in others if not set(word.split()) & set(words)] or others
        halves = [half for word in words for half in word.split() if half not in words]
        for word in words * 4 + others[:8] * 2 + halves * 2:
            *clip, middle = self._scene(voice[word][0], voice[others[0]][0])
            judged = recogniser.hear(*clip).judged
            ends = judged[:, -1] - judged[:, AGE]
            inside = (ends - judged[:, LENGTH] <= middle) & (middle <= ends + 2)
            for row in judged[inside][-1:]:
                heard = words[row[WORD]]
                wrong = HALF if word in heard.split() else CONFUSED if word in words else UNKNOWN
                yield COMMAND if heard == word else wrong, row[:WIDTH]
        for number in random.integers(len(self.streams), size=40):
            kind, frames, meters = self.streams[number]
            yield from ((kind, row[:WIDTH]) for row in recogniser.hear(frames, meters).judged)


def gather(trials: Trials, vocabularies: int) -> tuple[NDArray, NDArray]:
    """With a rule that accepts nothing, so that the result does not depend on an earlier one."""
    shipped.load("verifier").update(weights=[0] * WIDTH * 2, biases=[0, -100])
    rehearsal._compiled.cache_clear()
    rows = [row for _ in track(range(vocabularies), "Listening") for row in trials.vocabulary()]
    return np.array([kind for kind, _ in rows]), np.array([measures for _, measures in rows])
