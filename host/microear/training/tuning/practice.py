"""What tuning practises on: the takes as they might be said later, and things that are no word."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from microear.audio import Audio
from microear.training import negatives
from microear.training.hearing import FrontEnd, network_inputs
from microear.training.sounds import Levels, Sound, Sounds, ripples, sound_of
from microear.training.staging import AFTER, BEFORE, QUERY, QUIET_QUERY, Staging, Variety

WORD_CLIPS, OTHER_CLIPS = 1600, 1000
COPIES = 400  # of the takes, or one of each if there are more
SPEEDS = 0.025  # the spread of their logarithms
VARIETY = Variety(straying=1.3, colour=0.3)
QUIET_SHARES = (0.25, 0.4)  # of the clips of words, and of the others
SLOWEST = 1.45  # times the longest word's usual length
NOISES, RECOLOURINGS = 100, 8
RECOLOURING = 4  # levels
TALK_PACE = 1.4
PHRASE_FRAMES = 32  # a part of a shorter word may be all that was heard of it
LEAD, TAIL = 3, 4  # frames that are kept around the longest word
MADE_UP, BURSTS = 400, 250  # of each kind of non-word


@dataclass(frozen=True)
class Practice:
    inputs: NDArray[np.int8]  # of the network: (frames, clips, WIDTH)
    live: NDArray[np.bool_]  # (frames, clips): false before the recogniser was reset
    own: NDArray[np.bool_]  # (words, clips): whether the clip is that word

    @property
    def count(self) -> int:
        return self.own.shape[1]

    def part(self, clips: NDArray | slice) -> "Practice":
        return Practice(self.inputs[:, clips], self.live[:, clips], self.own[:, clips])


def non_words(words: list[Sound], noises: Levels, label: int, random: Generator) -> list[Sound]:
    phrases = [word for word in words if len(word.spoken) >= PHRASE_FRAMES]
    return [
        *(negatives.non_word(words, label, random) for _ in range(MADE_UP)),
        *(negatives.burst(noises, label, random) for _ in range(BURSTS)),
        *(negatives.near_miss(words, label, random) for _ in range(MADE_UP)),
        *(
            negatives.fragment(phrases, label, random)
            for _ in range(MADE_UP * len(phrases) // len(words))
        ),
    ]


def babble(sounds: Sounds, frames: int, random: Generator) -> Levels:
    """Talk in the background, made of the takes run backwards."""
    ends = random.integers(len(sounds.levels), size=(NOISES, 1))
    places = ends - (TALK_PACE * np.arange(frames)).astype(int)
    return sounds.levels.take(places, axis=0, mode="wrap").astype(np.float32)


def practice_for(
    takes: list[list[Audio]],
    unknown: list[Audio],
    noise: list[Audio],
    longest: int,
    front: FrontEnd,
    random: Generator,
) -> Practice:
    """`takes` holds each word's, and `longest` is the usual length of the longest, in frames."""

    def copies(recordings: list[Audio], count: int, label: int) -> list[Sound]:
        speeds = np.exp(random.normal(0, SPEEDS, count))
        order = np.resize(random.permutation(len(recordings)), count)
        return [
            sound_of(recordings[n], bank, x, label, random)
            for n, x in zip(order, speeds, strict=True)
        ]

    bank, other = front.bank, len(takes)
    frames = BEFORE + round(SLOWEST * longest) + AFTER
    noises = negatives.noises(bank, noise, NOISES, frames, random).repeat(RECOLOURINGS, 0)
    noises += RECOLOURING * ripples(random, noises.shape, (2, 5))
    each = min(max(COPIES // other, *map(len, takes)), WORD_CLIPS // other)
    words = [sound for label, own in enumerate(takes) for sound in copies(own, each, label)]
    others = non_words(words, noises, other, random)
    if unknown:
        others += copies(unknown, min(8 * len(unknown), MADE_UP), other)
    sounds = Sounds.of(words + others)
    chosen = np.r_[
        np.resize(random.permutation(len(words)), WORD_CLIPS),
        random.integers(len(words), len(sounds.label), OTHER_CLIPS),
    ]
    quiet = random.random(len(chosen)) < np.repeat(QUIET_SHARES, (WORD_CLIPS, OTHER_CLIPS))

    staging = Staging(sounds, noises, babble(sounds, frames, random), bank, random, VARIETY)
    clips = staging.clips(chosen, np.arange(len(chosen)), np.where(quiet, QUIET_QUERY, QUERY))
    inputs = network_inputs(front, clips.frames, clips.begin, np.zeros_like(chosen))
    kept = np.arange(BEFORE - LEAD, frames - AFTER + TAIL)
    live = kept[:, None] >= clips.begin
    own = sounds.label[chosen] == np.arange(len(takes))[:, None]
    return Practice(inputs.swapaxes(0, 1)[kept].astype(np.int8), live, own)
