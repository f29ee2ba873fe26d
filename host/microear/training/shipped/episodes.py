"""Small vocabularies to practise on: takes of each word as a template, and another as a query."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from microear.progress import track
from microear.training.shipped.corpus import Corpus, Speaker, spoken_words
from microear.training.shipped.scenes import faded
from microear.training.sounds import Sound, Sounds, sound_of, stretches
from microear.training.staging import HARSH, MILD, QUERY, Clips, Staging
from microear_codegen.design import design_bank
from microear_codegen.spec.events import NO_WORD

WORDS = 32
QUERIES = 2 * WORDS  # where they start among the clips
NOISE_QUERIES = 3
FRAMES = 80
FRAMES_A_WORD = range(7, 44)
SPEEDS = (0.86, 0.93, 1, 1.07, 1.15)
SPOKEN_SPEEDS = (0.8, 0.87, 0.94, 1, 1.07, 1.15, 1.25)  # there are few such voices

Voice = list[list[int]]  # for each word, the places of its takes in the store


class Source(NamedTuple):
    share: float
    words: int  # taken from one voice at a time
    voices: list[Voice]


class Episode(NamedTuple):
    """A mild and a harsh take to make each template of, then the queries, then noise alone."""

    clips: Clips
    word: NDArray
    voice: NDArray


class Episodes:
    def __init__(self, corpus: Corpus, spoken: Path, random: Generator) -> None:
        self.random, self.bank = random, design_bank()
        self.labels: dict[str, int] = defaultdict(lambda: len(self.labels))
        sounds: list[Sound] = []
        self.sources = [
            Source(share, words, self._voices(speakers, speeds, sounds))
            for share, words, speakers, speeds in (
                (0.2, 10, corpus.commands(), SPEEDS),
                (0.1, 10, corpus.census_words(), SPEEDS),
                (0.35, 10, spoken_words(spoken / "common", 500), SPOKEN_SPEEDS),
                (0.35, 12, spoken_words(spoken / "rhymes", 12), SPOKEN_SPEEDS),
            )
        ]
        noises, talk = (
            stretches(self.bank, recordings, count, FRAMES, random)
            for recordings, count in (
                (corpus.varied_noises(random), 4000),
                (corpus.sentences() + corpus.readings(), 1500),
            )
        )
        self.staging = Staging(Sounds.of(sounds), noises, talk, self.bank, random)

    def _voices(
        self, speakers: list[Speaker], speeds: tuple[float, ...], store: list[Sound]
    ) -> list[Voice]:
        voices = []
        for speaker, speed in track([(s, x) for s in speakers for x in speeds], "Listening"):
            voice = []
            for word, takes in speaker.items():
                label = self.labels[word]
                sounds = [
                    sound_of(faded(t.copy()), self.bank, speed, label, self.random)
                    for t in takes[:6]
                ]
                sounds = [sound for sound in sounds if len(sound.spoken) in FRAMES_A_WORD]
                if len(sounds) > 1:
                    voice.append(list(range(len(store), len(store) + len(sounds))))
                    store += sounds
            if len(voice) > 2:
                voices.append(voice)
        return voices

    def draw(self) -> Episode:
        random = self.random
        rows: list[tuple[int, ...]] = []
        shares = [source.share for source in self.sources]
        while len(rows) < WORDS:
            source = self.sources[random.choice(len(shares), p=shares)]
            voice, number = source.voices[random.integers(len(source.voices))], len(rows)
            for word in random.permutation(len(voice))[: source.words]:
                query, *takes = random.permutation(voice[word])
                rows.append((takes[0], takes[random.integers(-1, 1)], query, number))
        *takes, voices = np.array(rows[:WORDS]).T
        none = [NO_WORD] * NOISE_QUERIES
        chosen, voices = np.r_[*takes, none], np.r_[np.tile(voices, 3), none]
        roles = np.repeat([MILD, HARSH, QUERY], [WORDS, WORDS, WORDS + NOISE_QUERIES])
        words = np.where(chosen < 0, NO_WORD, self.staging.sounds.label[chosen])
        return Episode(self.staging.clips(chosen, voices, roles), words, voices)
