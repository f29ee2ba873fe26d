"""Have a Piper voice say many different words, several times each, to fit the weights on.

The recordings hold about a hundred words that one person says twice. Piper says any word, and
never twice alike.
"""

# ruff: noqa: SIM905
import argparse
import re
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator

from microear import audio
from microear.audio import DEFAULT_RATE as RATE
from microear.errors import import_extra
from microear.progress import track
from microear.training.shipped.corpus import rows_of

# The range of lengths, then Piper's two scales of noise.
MANNERS = {"common": ((0.95, 1.4), 0.8, 0.9), "rhymes": ((0.9, 1.25), 0.7, 0.7)}
COMMONEST, RAREST = 30, 2500  # ranks; the commonest words are seldom said alone
# The benchmarks' words, and those that sound the same or nearly.
TESTED = re.compile(
    "zero|one|won|two|too|three|four|for|five|six|seven|eight|ate|nine"
    "|yes|no|know|up|down|left|right|on|off|stop|go|o"
)
# Phonemes for invented words: what may start a syllable, its vowel, and what may end it.
STARTS = "p b t d k ɡ f v s z ʃ tʃ dʒ m n l ɹ w j h θ ɾ x ts".split(" ")
OPENINGS = [*STARTS, *"st sp sk tɹ kɹ pl kl bɹ ɡɹ fl sl ʃv dv sn".split(" "), "", ""]
STRESSED = ["ˈ" + vowel for vowel in "iː ɪ ɛ æ ɑː ɔː ʊ uː ʌ ɜː eɪ aɪ oʊ aʊ ɔɪ".split(" ")]
WEAK = "ə i ɑː oʊ uː ɪ ɛ ɚ".split(" ")
ENDS = "p t k d f v s z ʃ tʃ m n ŋ l ɹ ks st nt".split(" ") + [""] * 5
SHAPES = [
    *[(OPENINGS, STRESSED, ENDS)] * 2,
    (OPENINGS, STRESSED, STARTS, WEAK, ENDS + [""] * 12),
    (STARTS + [""] * 4, WEAK, STARTS, STRESSED, ENDS),
]


def common_words(data: Path, random: Generator) -> list[str]:
    text = " ".join(row["text"] for row in rows_of(data / "speech_long" / "transcripts.tsv"))
    counts = Counter(re.findall(r"\b[a-z]{3,7}\b", text.lower()))
    words = [word for word, _ in counts.most_common(RAREST) if not TESTED.fullmatch(word)]
    return random.permutation(words[COMMONEST:]).tolist()


def rhymes(random: Generator) -> Iterator[str]:
    """Invented words, in threes that differ by a sound or two."""
    while True:
        shape = SHAPES[random.integers(len(SHAPES))]
        first = [random.choice(sounds) for sounds in shape]
        family = {"".join(first)}
        for _ in range(2):
            word = list(first)
            for place in random.choice(len(shape), random.choice([1, 1, 2]), False):
                word[place] = random.choice(shape[place])
            family.add("".join(word))
        if len(family) == 3:
            yield from family


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public recordings")
    parser.add_argument("spoken", type=Path, help="the folder to add this voice to")
    parser.add_argument("voice", type=Path, help="a Piper voice, as .onnx")
    parser.add_argument("kind", choices=MANNERS)
    parser.add_argument("words", type=int)
    parser.add_argument("takes", type=int)
    args = parser.parse_args()
    piper = import_extra("piper", "synth")
    voice, random = piper.PiperVoice.load(args.voice), np.random.default_rng()
    paces, *variety = MANNERS[args.kind]
    words = rhymes(random) if args.kind == "rhymes" else common_words(args.data, random)
    for index, word in enumerate(track(list(islice(words, args.words)), "Speaking")):
        folder = args.spoken / args.kind / args.voice.stem / f"{index:04} {word}"
        folder.mkdir(parents=True, exist_ok=True)
        for number, ending in zip(range(args.takes), cycle(".!?")):
            text = word + ending
            phonemes = list(text) if args.kind == "rhymes" else voice.phonemize(text)[0]
            manner = piper.SynthesisConfig(None, random.uniform(*paces), *variety)
            take = voice.phoneme_ids_to_audio(voice.phonemes_to_ids(phonemes), manner)
            take = audio.resampled(take, voice.config.sample_rate, RATE)
            soundfile.write(folder / f"{number}.flac", 0.8 * take / np.abs(take).max(), RATE)


if __name__ == "__main__":
    main()
