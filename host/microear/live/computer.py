"""Live results and audio from this computer's microphone."""

import contextlib
import queue
import time
from collections import deque
from collections.abc import Generator
from types import ModuleType

import numpy as np

from microear import audio
from microear.audio import Audio
from microear.errors import MicroearError, MissingToolError
from microear.live.updates import Advisor, Frame, Notice, RateMeter, Update
from microear.model import Model
from microear.recognition import open_engine, results
from microear.trace import Samples

BLOCK_SECONDS = 0.02
HEALTH_SECONDS = 0.2
SILENCE_SECONDS = 3
LONGEST_BACKLOG_SECONDS = 60
GAIN_MEMORY_SECONDS = 20
DIGITAL_SILENCE = 1e-7  # a sound card starts with it, and it says nothing of the room


def _sounddevice() -> ModuleType:
    try:
        import sounddevice
    except OSError as error:
        raise MissingToolError(
            "PortAudio is not installed, so the microphone cannot be read. "
            "Run: sudo apt install libportaudio2"
        ) from error
    return sounddevice


class Microphone:
    """The default input, or `device`, at its own rate."""

    def __init__(self, device: int | str | None = None) -> None:
        self.device = device
        self.overruns = 0
        self.delivered = 0
        with self._explained():
            details = _sounddevice().query_devices(device, "input")
        self.name, self.rate = str(details["name"]), int(details["default_samplerate"])

    @contextlib.contextmanager
    def _explained(self) -> Generator[None, None, None]:
        try:
            yield
        except (_sounddevice().PortAudioError, ValueError, queue.Empty) as error:
            raise MicroearError(
                f"This computer's microphone cannot be read ({str(error) or 'it sends nothing'}). "
                "Plug one in, and let the terminal use it in the system's privacy settings."
            ) from error

    def blocks(self) -> Generator[Audio, None, None]:
        waiting: queue.Queue[Audio] = queue.Queue(int(LONGEST_BACKLOG_SECONDS / BLOCK_SECONDS))

        def arrive(data: Audio, count: int, _when: object, trouble: object) -> None:
            self.delivered += count
            self.overruns += bool(trouble or waiting.full())
            with contextlib.suppress(queue.Full):
                waiting.put_nowait(data[:, 0].copy())

        size = int(self.rate * BLOCK_SECONDS)
        options = {"device": self.device, "channels": 1, "dtype": "float32", "callback": arrive}
        with self._explained(), _sounddevice().InputStream(self.rate, size, **options):
            while True:
                yield waiting.get(timeout=SILENCE_SECONDS)


def _resampled(microphone: Microphone, rate: int) -> Generator[Audio, None, None]:
    with contextlib.closing(microphone.blocks()) as blocks:
        yield from filter(len, audio.resample(blocks, microphone.rate, rate))


def computer_audio(rate: int, device: int | str | None = None) -> Generator[Audio, None, None]:
    """Blocks at `rate`, with no gain."""
    return _resampled(Microphone(device), rate)


class LiveGain:
    """What `audio.to_samples` does for a file, from the recent past alone."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self._peaks: deque[float] = deque(maxlen=int(GAIN_MEMORY_SECONDS / BLOCK_SECONDS))
        self._offset: float | None = None
        self._gain: float | None = None

    def samples(self, block: Audio) -> Samples:
        seconds, mean = len(block) / self.rate, float(block.mean())
        offset = mean if self._offset is None else self._offset
        self._offset = offset + min(seconds, 1) * (mean - offset)
        if (peak := float(np.abs(block - offset).max())) < DIGITAL_SILENCE:
            return audio.narrow(block - offset)
        self._peaks.append(peak)
        # Speech to come is taken to be 40 dB above the room's noise.
        loudest = max(*self._peaks, 100 * float(np.percentile(self._peaks, 25)))
        wanted = float(np.clip(audio.TARGET_PEAK / loudest, 1, audio.MAX_GAIN))
        # Gain falls at once, but rises too slowly to change the shape of a word.
        self._gain = min(wanted, (self._gain or wanted) * 2 ** (seconds / 4))
        return audio.narrow((block - offset) * self._gain)


def computer_updates(
    model: Model, trace: bool, sensitivity: int | None
) -> Generator[Update, None, None]:
    microphone, rate = Microphone(), model.sample_rate
    engine = open_engine(model, sensitivity)
    gain, advisor, meter = LiveGain(rate), Advisor(), RateMeter(microphone.rate)
    recent: list[Samples] = []
    busy = 0.0
    yield Notice(f"Listening on {microphone.name} for: {', '.join(model.words)}")
    with contextlib.closing(_resampled(microphone, rate)) as blocks:
        for block in blocks:
            start = time.perf_counter()
            recent.append(gain.samples(block))
            heard = engine.process(recent[-1])
            busy += time.perf_counter() - start
            if trace:
                yield from map(Frame, heard.frames.tolist(), heard.scores.tolist())
            yield from results(model, heard)
            if (count := sum(map(len, recent))) >= HEALTH_SECONDS * rate:
                samples, cpu = np.concatenate(recent), 100 * busy * rate / count
                yield advisor.health(
                    int(samples.min()), int(samples.max()), cpu, microphone.overruns
                )
                yield from meter.notices(microphone.delivered)
                recent, busy = [], 0
