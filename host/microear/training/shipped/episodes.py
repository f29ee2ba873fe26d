"""Small vocabularies to practise on: one take of each word as a template, another as a query."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import zoom

from microear.audio import Audio, narrow
from microear.degradations import rms, stretch_of
from microear.engine import frames_of
from microear.progress import track
from microear.training.augment import decibels
from microear.training.hearing import plain_span
from microear.training.shipped.corpus import Corpus, trimmed
from microear.training.shipped.scenes import Scenery, new_voice
from microear_codegen.design import design_bank
from microear_codegen.spec.embedding import LOWEST_LEVEL

FRAMES = 80
WORDS = 32
NOISE_QUERIES = 3
VERSIONS = 3  # of each take: a mild one, then harsh ones
COMMANDS, CENSUS, SNIPPETS = range(3)
SOURCE_SHARES = (0.36, 0.36, 0.28)
VOICES = (5, 2, 2)
NO_WORD = -1
# How a query is changed, as another day would change it.
PACE = 0.16  # in log speed
SHIFT = 0.1  # of the spectrum, in bands
TONE = 2  # in eighths of an octave
CUT = 0.1  # the share that is trimmed a little too far
MILD = 0.2  # the share of queries that are as clean as a template


class Clips(NamedTuple):
    frames: NDArray
    speech: NDArray  # the level of each frame without its noise
    begin: NDArray  # the frame at which the recogniser is reset
    start: NDArray
    stop: NDArray
    word: NDArray
    source: NDArray
    voice: NDArray


class Episodes:
    def __init__(self, corpus: Corpus, random: Generator) -> None:
        self.random, self.bank = random, design_bank()
        self.scenery = Scenery(corpus.varied_noises(random), corpus.sentences(), random)
        commands = [
            {word: [trimmed(take, random) for take in takes] for word, takes in speaker.items()}
            for speaker in corpus.commands()
        ]
        rows: list[tuple] = []
        names: dict[str, int] = defaultdict(lambda: len(names))
        self.voices: list[list[list[list[int]]]] = [[], [], []]  # source, voice, word, take
        for source, speakers in enumerate(
            (commands, corpus.census_words(), corpus.snippets(random))
        ):
            needed = 1 if source == SNIPPETS else 2
            for speaker in track(speakers * VOICES[source], "Mixing"):
                usable = {
                    w: [t for t in ts if 1500 < len(t) < 5800][:5] for w, ts in speaker.items()
                }
                usable = {word: takes for word, takes in usable.items() if len(takes) >= needed}
                if len(usable) < 3:
                    continue
                self.voices[source].append(voice := [])
                for word, takes in new_voice(usable, random).items():
                    voice.append([len(rows) + VERSIONS * n for n in range(len(takes))])
                    for take in takes:
                        rows += [
                            (*clip, names[word], source, voice[0][0])
                            for clip in self._versions(take)
                        ]
        self.noise = np.arange(3000) + len(rows)
        rows += [self._noise() for _ in self.noise]
        self.clips = Clips(*map(np.array, zip(*rows, strict=True)))
        # Slow random changes of the spectrum stand in for saying a word again.
        self.wobbles = zoom(random.normal(size=(2000, 14, 5)), (1, FRAMES / 14, 12 / 5), order=1)

    def _frames(self, sound: Audio) -> NDArray:
        return frames_of(self.bank, narrow(sound))[0]

    def _noise(self) -> tuple:
        noise = stretch_of(self.scenery.noises, FRAMES * self.bank.frame_samples, self.random)
        frames = self._frames(noise * decibels(self.random.uniform(-35, 0)) / np.abs(noise).max())
        return frames, np.zeros(FRAMES, np.uint8), self.random.integers(40), 0, 0, *[NO_WORD] * 3

    def _versions(self, take: Audio) -> list[tuple]:
        size, random = self.bank.frame_samples, self.random
        span = np.array(plain_span(take, int(random.integers(32, 42))))
        versions = []
        for version in range(VERSIONS):
            after = int(random.integers(7 * size, 8 * size))
            before = FRAMES * size - after - len(take)
            scene = self.scenery.around(np.pad(take, (before, after)), rms(take), version > 0)
            tight = scene.silent and random.random() < 0.75
            begin = before // size if tight else random.integers(max(before // size - 20, 1))
            start, stop = np.rint((before + span) / size).astype(int)
            speech = self._frames(scene.speech).max(1)
            versions.append((self._frames(scene.heard), speech, begin, start, stop))
        return versions

    def _pairs(self) -> tuple[list[int], list[int]]:
        templates: list[int] = []
        queries, random = [], self.random
        while len(templates) < WORDS:
            source = random.choice(3, p=SOURCE_SHARES)
            voice = self.voices[source][random.integers(len(self.voices[source]))]
            for word in random.permutation(len(voice))[: 6 if source == SNIPPETS else 10]:
                takes = random.permutation(voice[word])
                templates.append(takes[0])
                mild = len(takes) > 1 and random.random() < MILD
                queries.append(takes[-1] + (0 if mild else random.integers(1, VERSIONS)))
        return templates[:WORDS], [*queries[:WORDS], *random.choice(self.noise, NOISE_QUERIES)]

    def draw(self) -> Clips:
        """WORDS templates, then a query for each, then some of noise alone."""
        random = self.random
        templates, queries = self._pairs()
        clips = Clips(*(column[templates + queries] for column in self.clips))
        alone = clips.source[WORDS:, None] == SNIPPETS  # the query is the template's own take
        pace = random.normal(0, 0.2, (len(queries), FRAMES // 5)).repeat(5, 1) * alone
        pace = np.exp(pace + random.normal(0, PACE, alone.shape))
        times = np.rint(FRAMES - pace.cumsum(1))[:, ::-1].clip(0, FRAMES - 1).astype(int)
        frames = np.take_along_axis(clips.frames[WORDS:], times[..., None], 1)
        wobbles = self.wobbles[random.integers(len(self.wobbles), size=len(queries))]
        changed = frames + wobbles * np.where(alone, 3, 1)[..., None]
        shifts = random.normal(0, SHIFT, (len(queries), 1, 1))
        changed += np.gradient(changed, axis=2) * shifts
        changed += TONE * self.wobbles[random.integers(len(self.wobbles), size=len(queries)), :1]
        clips.frames[WORDS:] = np.where(frames > LOWEST_LEVEL, np.rint(changed).clip(0), frames)
        clips.speech[WORDS:] = np.take_along_axis(clips.speech[WORDS:], times, 1)
        for marks in (clips.begin, clips.start, clips.stop):
            marks[WORDS:] = (times < marks[WORDS:, None]).sum(1)
        cut = np.flatnonzero(random.random(WORDS) < CUT) + WORDS
        clips.begin[cut] = clips.start[cut] + random.integers(3, size=len(cut))
        return clips
