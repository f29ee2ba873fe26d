"""Audio from sound files, and from the sound tracks of video files."""

from pathlib import Path

import av
import numpy as np
import soundfile
import soxr

from microear import audio
from microear.errors import MicroearError

CONTAINERS = (".mp4", ".m4v", ".m4a", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".aac")


def _read_track(path: Path) -> tuple[np.ndarray, int]:
    try:
        with av.open(str(path)) as container:
            if not container.streams.audio:
                raise MicroearError(f"{path} has no sound track.")
            to_floats = av.AudioResampler("fltp")
            frames = [
                part for frame in container.decode(audio=0) for part in to_floats.resample(frame)
            ]
            if not frames:
                raise MicroearError(f"{path} has an empty sound track.")
            rate = frames[0].sample_rate
            late = (frames[0].time or 0) - (container.start_time or 0) / av.time_base
            blocks = [frame.to_ndarray().mean(axis=0) for frame in frames]
    except av.FFmpegError as error:
        raise MicroearError(f"{path} cannot be read as audio: {error.strerror}.") from error
    # A track that starts after the picture is padded, to keep the two on one clock.
    return np.pad(np.concatenate(blocks), (max(0, round(late * rate)), 0)), rate


def read_sound(path: Path, rate: int) -> np.ndarray:
    if path.suffix.lower() not in CONTAINERS:
        return audio.read(path, rate)
    samples, own_rate = _read_track(path)
    return samples if own_rate == rate else soxr.resample(samples, own_rate, rate)


def native_rate(path: Path) -> int:
    if path.suffix.lower() in CONTAINERS:
        return _read_track(path)[1]
    next(audio.stream(path))  # explains a faulty file
    with path.open("rb") as file:
        return soundfile.info(file).samplerate
