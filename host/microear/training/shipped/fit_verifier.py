"""Fit the rule of `spec.verifier` on many speakers' small vocabularies. Needs PyTorch."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soxr
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import nn

from microear.audio import DEFAULT_RATE as RATE
from microear.audio import Audio, narrow
from microear.degradations import rms, stretch_of
from microear.engine import frames_of
from microear.progress import track
from microear.training import augment, rehearsal, shipped
from microear.training.examples import example_of
from microear.training.rehearsal import AGE, LENGTH, WORD, Rehearsal
from microear.training.sharpening import fit_vocabulary
from microear.training.shipped.corpus import Corpus, Speaker, trimmed
from microear.training.shipped.scenes import Scenery, new_voice
from microear.training.templates import share_states, usual_length
from microear_codegen.design import design_bank
from microear_codegen.spec.embedding import WEIGHT_BITS, WIDTH
from microear_codegen.spec.verifier import SCORE_MEASURE

HIDDEN = 8
ROOM = 10
ONE = 32
STEPS_PER_NAT = 8
COMMAND, OTHER_WORD, SPEECH, NOISE = range(4)
# How much each kind of example counts in all. Speech goes on for hours, so its errors cost most.
WEIGHTS = np.array([1, 0.2, 100, 6])
FAINTEST = 13
STREAM_SECONDS = 20
BANK = design_bank()


def with_phrases(speaker: Speaker, random: Generator) -> Speaker:
    """Adds pairs of words, whose halves are then words to reject."""
    words = [word for word, takes in speaker.items() if len(takes) > 1]
    phrases = {}
    for _ in range(min(len(words) // 3, 3)):
        first, second = (words[n] for n in random.permutation(len(words))[:2])
        pairs = zip(speaker[first], speaker[second], strict=False)
        phrases[f"{first} {second}"] = [np.concatenate(pair) for pair in pairs]
    return speaker | phrases


class Trials:
    def __init__(self, corpus: Corpus, random: Generator) -> None:
        self.random = random
        self.scenery = Scenery(corpus.varied_noises(random), corpus.sentences(), random, 0.3)
        commands = [
            {word: [trimmed(take, random) for take in takes] for word, takes in speaker.items()}
            for speaker in corpus.commands()
        ]
        self.speakers = [
            {word: [take for take in takes if len(take) > 1500][:8] for word, takes in s.items()}
            for s in commands * 5 + corpus.census_words()
        ]
        talk = corpus.sentences() + corpus.readings() * 40
        self.streams = [
            (kind, *self._stream(sounds))
            for kind, sounds, count in ((SPEECH, talk, 1000), (NOISE, self.scenery.noises, 100))
            for _ in range(count)
        ]

    def _stream(self, sounds: list[Audio]) -> tuple[NDArray, NDArray]:
        sound = stretch_of(sounds, STREAM_SECONDS * RATE, self.random)
        sound = soxr.resample(sound, RATE, RATE * self.random.uniform(0.8, 1.25), "LQ")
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
        if sum(len(takes) > 1 for takes in speaker.values()) < 3:
            return
        voice = with_phrases(new_voice(speaker, random), random)
        voice = {w: [ts[n] for n in random.permutation(len(ts))] for w, ts in voice.items() if ts}
        repeated = [word for word, takes in voice.items() if len(takes) > 1]
        # Words with more takes are preferred, since users bring more than these corpora have.
        repeated.sort(key=lambda word: -len(voice[word]) * random.uniform(0.3, 1))
        words = repeated[: min(random.choice([1, 3, 6, ROOM, ROOM]), len(repeated) - 1)]
        examples = [
            [example_of(take, BANK, 4, self.scenery.noises, random) for take in voice[word][1:]]
            for word in words
        ]
        states = share_states(list(map(usual_length, examples)), 10 * ROOM)
        recogniser = Rehearsal(fit_vocabulary(examples, states), BANK, ROOM)
        # Each word's first take was kept back. It is said on another day.
        voice = new_voice({word: takes[:1] for word, takes in voice.items()}, random, 0.4)
        others = [word for word in random.permutation(list(voice)) if word not in words]
        for word in words * 4 + others[:6] * 2:
            *clip, middle = self._scene(voice[word][0], voice[others[0]][0])
            judged = recogniser.hear(*clip).judged
            ends = judged[:, -1] - judged[:, AGE]
            inside = (ends - judged[:, LENGTH] <= middle) & (middle <= ends + 2)
            for row in judged[inside][-1:]:
                yield COMMAND if words[row[WORD]] == word else OTHER_WORD, row[:WIDTH]
        for number in random.integers(len(self.streams), size=50):
            kind, frames, meters = self.streams[number]
            yield from ((kind, row[:WIDTH]) for row in recogniser.hear(frames, meters).judged)


def fit(kinds: NDArray, measures: NDArray, steps: int = 6000) -> dict[str, Any]:
    # Many of the faintest commands are badly cut, and would teach the rule to accept anything.
    kept = (kinds != COMMAND) | (measures[:, SCORE_MEASURE] >= FAINTEST)
    kinds, measures = kinds[kept], measures[kept]
    inputs = torch.tensor(measures / ONE, dtype=torch.float32)
    centre = inputs[kinds == COMMAND].mean(0)
    hidden, output = nn.Linear(WIDTH, HIDDEN), nn.Linear(HIDDEN, 1)
    optimiser = torch.optim.AdamW([*hidden.parameters(), *output.parameters()], weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, steps)
    members = [torch.from_numpy(np.flatnonzero(kinds == kind)) for kind in range(len(WEIGHTS))]
    limit = 127 / (1 << WEIGHT_BITS)

    def odds_of(rows: torch.Tensor) -> torch.Tensor:
        values = hidden(inputs[rows] - centre).clamp(0, 127 / ONE)
        return output(values)[:, 0] * ONE / STEPS_PER_NAT

    for _ in range(steps):
        loss = torch.zeros(())
        for kind, rows in enumerate(members):
            odds = odds_of(rows[torch.randint(len(rows), (8192 if kind == SPEECH else 512,))])
            loss = loss + WEIGHTS[kind] * nn.functional.softplus(odds * (1 if kind else -1)).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        for layer in (hidden, output):
            layer.weight.data.clamp_(-limit, limit)
    weights = torch.cat([hidden.weight, nn.functional.pad(output.weight, (0, WIDTH - HIDDEN))])
    weights = (weights.detach() * (1 << WEIGHT_BITS)).round()
    first = hidden.bias - weights[:HIDDEN] @ centre / (1 << WEIGHT_BITS)
    biases = torch.cat([first, output.bias]).detach() * ONE + 0.5
    return {"weights": weights.int().flatten().tolist(), "biases": biases.round().int().tolist()}


def gather(trials: Trials, vocabularies: int) -> tuple[NDArray, NDArray]:
    """With a rule that accepts nothing, so that the result does not depend on an earlier one."""
    shipped.load("verifier").update(weights=[0] * WIDTH * 2, biases=[0, -100])
    rehearsal._compiled.cache_clear()
    rows = [row for _ in track(range(vocabularies), "Listening") for row in trials.vocabulary()]
    return np.array([kind for kind, _ in rows]), np.array([measures for _, measures in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public recordings")
    parser.add_argument("--vocabularies", type=int, default=1400)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    trials = Trials(Corpus(args.data), np.random.default_rng(0))
    shipped.save("verifier", fit(*gather(trials, args.vocabularies)))


if __name__ == "__main__":
    main()
