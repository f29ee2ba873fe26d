"""From a data set to the tapes that a net is trained on."""

import numpy as np

from microear.datasets import Dataset
from microear.progress import track
from microear.training.net.negatives import burst, converter_hiss, noises, non_word, syllable
from microear.training.net.sounds import Sound, Sounds
from microear.training.net.tapes import Tapes
from microear.training.net.voices import Voices
from microear_codegen.design import BankDesign
from microear_codegen.spec.net import OTHER_WORD, SPEECH

LONGEST_WORD_FRAMES = 150
ANIMAL_SPEEDS = (1.7, 2.4)  # no human throat is this short
CONTEXT_FRAMES = 22  # the pauses on both sides of a word, as far as the net must hear them


def prepare(
    dataset: Dataset, bank: BankDesign, copies: int, wake: int, random: np.random.Generator
) -> tuple[Tapes, int]:
    """Tapes from `copies` copies of the takes, and the frames that a net must remember."""
    voices, words = Voices(bank, random), len(dataset.words)
    each = -(-copies // len(dataset.takes))
    spoken: list[Sound] = []
    for take in track(dataset.takes, "Varying the takes"):
        spoken += voices.copies(take.audio, dataset.words.index(take.word), each)
    longest = max(np.median([len(s.spoken) for s in spoken if s.label == n]) for n in range(words))
    reach = min(int(longest), LONGEST_WORD_FRAMES) + CONTEXT_FRAMES
    frames = 32 * max(4, -(-2 * reach // 32))
    background = noises(bank, dataset.noise, frames, random)

    other = words + OTHER_WORD
    others = [non_word(spoken, other, random) for _ in range(copies // 3)]
    others += [burst(background, other, random) for _ in range(copies // 16)]
    for index in random.integers(len(dataset.takes), size=copies // 64):
        others += voices.copies(dataset.takes[index].audio, other, 2, ANIMAL_SPEEDS)
    for take in dataset.unknown:
        count = min(each, -(-copies // len(dataset.unknown)))
        others += voices.copies(take.audio, other, count)
    syllables = [syllable(spoken, words + SPEECH, random) for _ in range(copies // 6)]
    spoken.sort(key=lambda sound: sound.label)
    sounds = Sounds.of(spoken + others + syllables)
    hiss = converter_hiss(bank, frames, random)
    return Tapes(sounds, background, hiss, words, wake, random), reach
