"""Each take as other voices, rooms and microphones would have given it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from microear.audio import Audio
from microear.training import augment
from microear.training.alignment import word_span
from microear.training.sounds import Sound, loud_frames
from microear_codegen.design import BankDesign

SPEEDS = (0.84, 1.19)
COLOUR_DB = 5.0
TILT_DB = 10.0
HIGH_PASS_SHARE = 0.2
ROOM_SHARE = 0.25
ROOMS = 32
MICROPHONES = 512
GAINS = 256
MARGIN_SECONDS = 0.25  # of the take's own background that is kept on each side
TAIL_SECONDS = 0.2  # for a room to ring in


class Voices:
    """Speed, colour and room are all applied to a take's spectrum, so a copy costs one FFT."""

    def __init__(self, bank: BankDesign, random: np.random.Generator) -> None:
        self.bank = bank
        self.random = random
        click = np.eye(1, bank.sample_rate // 2, dtype=np.float32)[0]
        self.rooms = [augment.reverberated(click, bank.sample_rate, random) for _ in range(ROOMS)]
        self.room_spectra: dict[tuple[int, int], NDArray] = {}
        self.microphones = [self.microphone() for _ in range(MICROPHONES)]

    def microphone(self) -> NDArray[np.float32]:
        """Gains at evenly spaced frequencies from zero to half the sample rate."""
        strength = self.random.uniform(0, 1.4)
        response = augment.colour(self.random, strength * COLOUR_DB, strength * TILT_DB)
        if self.random.random() < HIGH_PASS_SHARE:
            response *= augment.high_pass(self.random.uniform(100, 1800))
        click = np.eye(1, 2 * GAINS, GAINS, dtype=np.float32)[0]
        return np.abs(fft.rfft(augment.filtered(click, self.bank.sample_rate, response)))

    def room_spectrum(self, size: int) -> NDArray:
        key = int(self.random.integers(len(self.rooms))), size
        if key not in self.room_spectra:
            self.room_spectra[key] = fft.rfft(self.rooms[key[0]], size)
        return self.room_spectra[key]

    def copies(
        self, audio: Audio, label: int, count: int, speeds: tuple[float, float] = SPEEDS
    ) -> Iterator[Sound]:
        hop, rate = self.bank.frame_samples, self.bank.sample_rate
        audio = audio - audio.mean()
        loudness = loud_frames(self.bank, np.pad(audio, (0, hop - 1))).max(1)
        onset, end = (frame * hop for frame in word_span(loudness))
        first = max(onset - round(MARGIN_SECONDS * rate), 0)
        audio = np.pad(audio[first : end + round(MARGIN_SECONDS * rate)], (hop, 0))
        size = fft.next_fast_len(-(-(len(audio) + round(TAIL_SECONDS * rate)) // 512)) * 512
        spectrum = fft.rfft(audio, size)
        slowest, fastest = np.log(speeds)
        for speed in np.exp(self.random.uniform(slowest, fastest, count)):
            length = fft.next_fast_len(round(size / speed / 32 - 0.5)) * 32
            bins = min(size, length) // 2 + 1
            colour = self.microphones[self.random.integers(MICROPHONES)]
            changed = spectrum[:bins] * colour[np.arange(bins) * 2 * GAINS // length]
            if self.random.random() < ROOM_SHARE:
                changed *= self.room_spectrum(size)[:bins]
            skip = self.random.integers(hop)
            levels = loud_frames(self.bank, fft.irfft(changed, length)[skip:])
            start, stop = (
                round(((sample - first + hop) * length / size - skip) / hop)
                for sample in (onset, end)
            )
            yield Sound(levels, start, min(max(stop, start + 1), len(levels)), label)
