"""Synthetic audio, video and EEG with a planted transcript.

They show that a path through the code can find an answer which is known to be there. They say
nothing about what real EEG holds.
"""

from pathlib import Path

import av
import cv2
import mne
import numpy as np
from scipy import signal

from microear import audio
from microear.offline.video import FRAME_RATE

WORDS = ("ba", "bo", "da", "do", "ki", "ku", "mi", "mu")
AUDIO_RATE, EEG_RATE = 8000, 200
CHANNELS = ("FP1", "F3", "F4", "C3", "C4", "P3", "P4", "O1", "O2")
SENTENCE_SECONDS, WORDS_A_SENTENCE = 2, 3
SIDE = 96
REST = -1


def draw_face(code: int = REST, shift: int = 0) -> np.ndarray:
    """A cartoon that the face detector accepts, whose mouth's shape shows `code`."""
    picture = np.full((SIDE, SIDE), 90, np.uint8)
    mouth = (10, 1) if code == REST else (6 + 8 * (code & 1), 3 + 3 * (code >> 1 & 1))
    for centre, axes, shade in (
        ((48, 48), (30, 40), 190),
        ((36, 38), (8, 4), 60),
        ((60, 38), (8, 4), 60),
        ((36, 30), (9, 1), 90),
        ((60, 30), (9, 1), 90),
        ((48, 56), (6, 2), 120),
        ((48, 70), mouth, 110 if code in range(4, 8) else 30),
    ):
        cv2.ellipse(picture, (centre[0] + shift, centre[1]), axes, 0, 0, 360, (shade,), -1)
    return cv2.GaussianBlur(picture, (0, 0), 1.5)


def write_video(path: Path, pictures: list[np.ndarray], rate: int = FRAME_RATE) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate, bit_rate=400_000)
        stream.height, stream.width = pictures[0].shape
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        container.mux(stream.encode())


def write_eeg(path: Path, microvolts: np.ndarray, channels: tuple[str, ...], rate: float) -> None:
    """Samples by channels, as FIF."""
    info = mne.create_info(list(channels), rate, "eeg")
    recording = mne.io.RawArray(microvolts.T * 1e-6, info, verbose="error")
    recording.save(path, overwrite=True, verbose="error")


def _sound(codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    codes = np.repeat(codes, AUDIO_RATE // FRAME_RATE)
    tone = np.sin(2 * np.pi * np.cumsum(400 + 380 * codes) / AUDIO_RATE) * (codes != REST)
    return (0.3 * tone + 0.02 * rng.standard_normal(len(codes))).astype(np.float32)


def _brain(codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A 17 Hz burst on the channel that the code names, under drift, mains hum and blinks."""
    codes = np.repeat(codes, EEG_RATE // FRAME_RATE)
    time = np.arange(len(codes))[:, None] / EEG_RATE
    background = signal.lfilter([3], [1, -0.9], rng.standard_normal((len(codes), len(CHANNELS))), 0)
    active = (codes[:, None] == np.arange(len(CHANNELS)) - 1) & (codes[:, None] != REST)
    onsets = rng.random(len(codes)) < 0.3 / EEG_RATE
    blinks = np.convolve(onsets, 150 * np.hanning(EEG_RATE // 4), "same")
    artefacts = np.outer(blinks, 0.5 ** np.arange(len(CHANNELS))) + 20 * np.sin(100 * np.pi * time)
    return background + artefacts + 25 * active * np.sin(34 * np.pi * time)


def write_sentences(folder: Path, count: int, seed: int, divided: bool) -> Path:
    """Write recordings and return their manifest.

    Each stream shows the whole word or, if `divided`, one of its three bits. Then one stream
    alone must get three words in four wrong, any two half, and only all three none.
    """
    folder.mkdir(parents=True, exist_ok=True)
    rng, length = np.random.default_rng(seed), SENTENCE_SECONDS * FRAME_RATE
    lines, brain = ["audio\tvideo\teeg\teeg_start\teeg_end\tlabel"], []
    for index in range(count):
        words, spoken = rng.integers(len(WORDS), size=WORDS_A_SENTENCE), np.full(length, REST)
        for slot, word in enumerate(words):
            start = 1 + slot * (length // WORDS_A_SENTENCE - 1) + rng.integers(4)
            spoken[start : start + rng.integers(7, 10)] = word
        heard, seen, thought = (
            np.where(spoken == REST, REST, spoken >> bit & 1) if divided else spoken
            for bit in range(3)
        )
        (folder / f"{index}.wav").write_bytes(audio.wav_bytes(_sound(heard, rng), AUDIO_RATE))
        shift, grain = int(rng.integers(-5, 6)), rng.integers(0, 8, (SIDE, SIDE), np.uint8)
        write_video(folder / f"{index}.mp4", [draw_face(int(code), shift) + grain for code in seen])
        brain.append(thought)
        times = f"{index * SENTENCE_SECONDS}\t{(index + 1) * SENTENCE_SECONDS}"
        text = " ".join(WORDS[word] for word in words)
        lines.append(f"{index}.wav\t{index}.mp4\teeg_raw.fif\t{times}\t{text}")
    write_eeg(folder / "eeg_raw.fif", _brain(np.concatenate(brain), rng), CHANNELS, EEG_RATE)
    (folder / "manifest.tsv").write_text("\n".join(lines) + "\n", "utf-8")
    return folder / "manifest.tsv"
