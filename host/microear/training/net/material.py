"""From a data set to the tapes that a net is trained on."""

from typing import NamedTuple

import numpy as np

from microear.audio import Audio
from microear.datasets import Dataset
from microear.errors import MicroearError
from microear.progress import track
from microear.training.negatives import burst, converter_hiss, noises, non_word, syllable
from microear.training.net.tapes import Tapes
from microear.training.net.voices import Voices
from microear.training.sounds import Sound, Sounds
from microear_codegen.design import BankDesign
from microear_codegen.spec.net import OTHER_WORD, SPEECH

MAX_WORD_FRAMES = 100
CONTEXT_FRAMES = 22  # the pauses on both sides of a word, as far as the net must hear them
ANIMAL_SPEEDS = (1.7, 2.4)  # no human throat is this short
TALK_SECONDS = 2  # an unknown recording that is longer than this is running speech
PHRASE_SECONDS = 0.7
MOST_COPIES = 40
NOISES = 600


class Recordings(NamedTuple):
    takes: dict[str, list[Audio]]  # by word, in the order of the net's outputs
    unknown: list[Audio]
    noise: list[Audio]

    @classmethod
    def of(cls, dataset: Dataset) -> "Recordings":
        takes = {w: [take.audio for take in dataset.takes if take.word == w] for w in dataset.words}
        return cls(takes, [take.audio for take in dataset.unknown], dataset.noise)


def longest_word(words: list[str], spoken: list[Sound], bank: BankDesign) -> int:
    """In frames."""
    lengths, labels = np.array([(len(sound.spoken), sound.label) for sound in spoken]).T
    usual = [int(np.median(lengths[labels == label])) for label in range(len(words))]
    if max(usual) > MAX_WORD_FRAMES:
        seconds = bank.frame_samples / bank.sample_rate
        raise MicroearError(
            f'"{words[np.argmax(usual)]}" lasts {max(usual) * seconds:.1f} s; the limit is '
            f"{MAX_WORD_FRAMES * seconds:.1f} s. Put one take in each file, or choose a shorter "
            "phrase."
        )
    return max(usual)


def varied(voices: Voices, recordings: list[Audio], label: int, copies: int) -> list[Sound]:
    """About `copies` copies in all, but not so many of a few recordings that they dominate."""
    order = voices.random.permutation(len(recordings))[:copies]
    each = min(copies // max(len(order), 1), MOST_COPIES)
    return [sound for n in order for sound in voices.copies(recordings[n], label, each)]


def prepare(
    recordings: Recordings, bank: BankDesign, copies: int, wake: int, random: np.random.Generator
) -> tuple[Tapes, int]:
    """Tapes from `copies` copies of the takes, and the frames that a net must remember."""
    voices, words = Voices(bank, random), len(recordings.takes)
    takes = [(take, n) for n, word in enumerate(recordings.takes.values()) for take in word]
    each = -(-copies // len(takes))
    spoken: list[Sound] = []
    for take, label in track(takes, "Varying the takes"):
        spoken += voices.copies(take, label, each)
    reach = longest_word(list(recordings.takes), spoken, bank) + CONTEXT_FRAMES
    frames = 32 * max(4, -(-2 * reach // 32))
    background = noises(bank, recordings.noise, NOISES, frames, random)

    unknown: list[Audio] = []
    phrases: list[Audio] = []
    for audio in recordings.unknown:
        if len(audio) <= TALK_SECONDS * bank.sample_rate:
            unknown.append(audio)
        else:
            phrases += np.array_split(audio, len(audio) // round(PHRASE_SECONDS * bank.sample_rate))

    other, speech = words + OTHER_WORD, words + SPEECH
    others = varied(voices, unknown, other, copies // 4)
    others += [non_word(spoken, other, random) for _ in range(copies // 3)]
    others += [burst(background, other, random) for _ in range(copies // 16)]
    for index in random.integers(len(takes), size=copies // 64):
        others += voices.copies(takes[index][0], other, 2, ANIMAL_SPEEDS)
    talk = varied(voices, phrases, speech, copies // 6)
    talk += [syllable(spoken, speech, random) for _ in range(copies // 6)]

    hiss = converter_hiss(bank, frames, random)
    return Tapes(Sounds.of(spoken + others + talk), background, hiss, words, wake, random), reach
