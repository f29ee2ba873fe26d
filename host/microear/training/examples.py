"""Each take cut to its word, as recorded and under other conditions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import NDArray

from microear.audio import Audio, narrow, to_samples, with_tail
from microear.degradations import rms, stretch_of
from microear.engine import frames_of
from microear.training import augment
from microear.training.alignment import PAUSE_SECONDS, word_span
from microear.training.hearing import FrontEnd, Heard, hear

LEAD_SECONDS = 0.5
MARGIN = 2  # frames kept on each side, in case the word was cut short
MOST_VERSIONS = 4
FEW_TAKES = 4  # these do not show how much a word's pace varies
PACES = (0.7, 1.45)
VERSIONS_PER_WORD = 80
SYNTHETIC_NOISES = 12
STRETCH = (0.02, 0.06)  # of pace and pitch together, up and down in turn


@dataclass(frozen=True, eq=False)
class Example:
    """The word lies from `start` to `stop` in each of `versions`; the first is as recorded."""

    frames: NDArray  # the whole take and a tail of silence, as `recognize` would hear it
    meters: NDArray
    versions: list[Heard]
    start: int
    stop: int
    name: str

    @property
    def length(self) -> int:
        return self.stop - self.start


def versions_for(takes: int) -> int:
    """Many takes bring their own variety."""
    return min(max(VERSIONS_PER_WORD // takes, 2), MOST_VERSIONS)


def training_noises(recorded: Sequence[Audio], rate: int, random: Generator) -> list[Audio]:
    """The user's own noise makes up about half, when there is any."""
    usable = [noise for noise in recorded if len(noise) and rms(noise) > 0]
    made = [augment.synthetic_noise(4 * rate, rate, random) for _ in range(SYNTHETIC_NOISES)]
    return made + usable * max(SYNTHETIC_NOISES // max(len(usable), 1), 1)


def _stretched(sound: Audio, lead: int, factor: float) -> Audio:
    """From `lead` on, with the length kept."""
    word = soxr.resample(sound[lead:], 1, factor)
    return np.concatenate([sound[:lead], word, np.zeros_like(sound)])[: len(sound)]


def _varied(
    sound: Audio, level: float, number: int, noises: list[Audio], rate: int, random: Generator
) -> Audio:
    """In turn: in noise, through another microphone, and both."""
    if number % 3 != 1:
        noise = stretch_of(noises, len(sound), random)
        gain = augment.decibels(-random.uniform(10, 30))
        sound = sound + noise * (level / max(rms(noise), 1e-9) * gain)
    if number % 3 == 1:
        sound = augment.filtered(sound, rate, augment.high_pass(random.uniform(300, 1800)))
    elif number % 3 == 2:
        sound = augment.filtered(sound, rate, augment.colour(random, 2, 6))
    return sound * (random.uniform(0.15, 0.6) / max(np.abs(sound).max(), 1e-9))


def _paced(front: FrontEnd, frames: NDArray, places: NDArray, pace: float) -> Heard:
    """What is heard at `places` when the take is said at another pace, with its pitch kept."""
    times = np.arange(0, places[-1] + 2, pace)
    levels = np.array([np.interp(times, range(len(frames)), band) for band in frames.T]).T
    heard = hear(front, np.rint(levels).astype(np.uint8, order="C"))
    return Heard(*(part[np.rint(places / pace).astype(int)] for part in heard))


def example_of(
    take: Audio,
    front: FrontEnd,
    versions: int,
    noises: list[Audio],
    random: Generator,
    name: str = "",
    paces: Sequence[float] = (),
) -> Example:
    bank = front.bank
    rate, size = bank.sample_rate, bank.frame_samples
    frames, meters = frames_of(bank, with_tail(to_samples(take, rate), rate))
    heard = hear(front, frames)
    own = -(-len(take) // size)
    start, stop = word_span(frames[:own].max(1), pause=round(PAUSE_SECONDS * rate / size))
    stop += 1  # the network hears a word's end in the frame after it
    margin = min(MARGIN, start)
    cuts = [Heard(*(part[start - margin : stop + MARGIN] for part in heard))]

    lead = round(LEAD_SECONDS * rate / size)
    padded = np.pad(take - take.mean(), (lead * size, (MARGIN + 2) * size))
    sound = padded[start * size : (lead + stop + MARGIN) * size]
    level = rms(sound[lead * size :])
    for number in range(versions - 1):
        stretched = _stretched(sound, lead * size, 1 + (-1) ** number * random.uniform(*STRETCH))
        samples = narrow(_varied(stretched, level, number, noises, rate, random))
        skipped = lead - margin if number % 3 == 1 else 0  # as in a clip that was trimmed tight
        heard = hear(front, frames_of(bank, samples[skipped * size :])[0])
        cuts.append(Heard(*(part[lead - margin - skipped :] for part in heard)))
    places = np.arange(start - margin, stop + MARGIN)
    cuts += [_paced(front, frames, places, pace) for pace in paces]
    return Example(frames, meters, cuts, margin, margin + stop - start, name)
