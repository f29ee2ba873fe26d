"""Diagnosing a microphone, and listening with the computer's. The sound card is a stand-in."""

import contextlib
import itertools
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import soxr

from microear import audio, live
from microear.doctor import diagnose, examine_signal
from microear.live import updates
from microear.recognition import Result

TIME = np.arange(3 * 8000) / 8000


@pytest.fixture(scope="module")
def word(demo_takes):
    take = audio.read(min((demo_takes / "train" / "three").glob("*.wav")))
    track = np.random.default_rng(0).normal(0, 0.002, len(TIME))
    track[8000 : 8000 + len(take)] += take * 0.4 / np.abs(take).max()
    return track


@pytest.mark.parametrize(
    ("change", "faults"),
    [
        (lambda x: x, {}),
        (lambda x: x - 0.5, {}),  # a MAX9814 against 5 V
        (lambda x: x / 3 + 0.85, {"bias": "too little room above"}),
        (lambda x: x / 30, {"level": "too quiet"}),
        (lambda x: np.random.default_rng(1).normal(0, 0.05, len(x)), {"level": "No word stood"}),
        (lambda x: x * 12, {"clipping": "Lower the microphone's gain"}),
        (lambda x: x + 0.02 * np.sin(2 * np.pi * 50.1 * TIME), {"hum": "50 Hz"}),
        (lambda x: x + 0.02 * np.sin(2 * np.pi * 120 * TIME), {"hum": "60 Hz"}),
        (lambda x: 0 * x - 1, {"input": "has power"}),
        (lambda x: 0 * x + 1, {"input": "stuck at 1023"}),
        (lambda x: 0 * x, {"input": "stuck at 512"}),
    ],
)
def test_each_fault_is_named_alone(word, change, faults):
    findings = examine_signal(audio.from_samples(audio.narrow(change(word))), 8000)
    found = {finding.check: finding.detail for finding in findings if finding.verdict == "fault"}
    assert found.keys() == faults.keys()
    assert all(phrase in found[check] for check, phrase in faults.items())


@pytest.fixture
def sound_card(monkeypatch):
    """Plays `track` in a loop. Time passes only as it is read, at `real_rate`."""

    def install(track, claimed=16_000, real_rate=16_000):
        sound = soxr.resample(track.astype(np.float32), 8000, real_rate)
        clock = SimpleNamespace(now=0.0)
        monkeypatch.setattr(updates, "time", SimpleNamespace(monotonic=lambda: clock.now))

        @contextlib.contextmanager
        def stream(rate, size, callback, **_):
            blocks = itertools.cycle(sound[: len(sound) // size * size].reshape(-1, size, 1))
            waiting = live.computer.queue.Queue.get

            def deliver_then_get(queue, timeout):
                clock.now += size / real_rate
                callback(next(blocks), size, None, None)
                return waiting(queue, timeout=timeout)

            with monkeypatch.context() as patch:
                patch.setattr(live.computer.queue.Queue, "get", deliver_then_get)
                yield

        card = SimpleNamespace(
            query_devices=lambda *_: {"name": "Test card", "default_samplerate": claimed},
            InputStream=stream,
            PortAudioError=RuntimeError,
        )
        monkeypatch.setitem(sys.modules, "sounddevice", card)

    return install


def first_updates(model, count):
    with contextlib.closing(live.listen(model, "computer")) as stream:
        return list(itertools.islice(stream, count))


@pytest.mark.parametrize("gain", [1, 0.01])
def test_the_computer_hears_words_loud_or_quiet(sound_card, word, demo_model, gain):
    sound_card(np.concatenate([np.zeros(1600), word * gain]))
    heard = [update.word for update in first_updates(demo_model, 33) if isinstance(update, Result)]
    assert list(filter(None, heard)) == ["three", "three"]


def test_a_muted_microphone_gives_advice_and_no_word(sound_card, demo_model):
    sound_card(np.zeros(8000))
    _, *rest = first_updates(demo_model, 20)
    assert all(isinstance(update, live.Health) for update in rest)
    assert "not muted" in rest[-1].advice


def test_a_false_rate_is_reported_with_both_figures(sound_card, word, demo_model):
    sound_card(word, claimed=16_000, real_rate=22_000)
    both = "claims 16,000 Hz and delivers 22,000 Hz"
    assert any(f.verdict == "fault" and both in f.detail for f in diagnose("computer"))
    notices = [u.text for u in first_updates(demo_model, 90) if isinstance(u, live.Notice)]
    assert both in notices[-1]


def test_a_healthy_computer_has_no_fault(sound_card, word):
    sound_card(word)
    verdicts = {finding.check: finding.verdict for finding in diagnose("computer")}
    assert "fault" not in verdicts.values()
    assert verdicts["rate"] == verdicts["level"] == "ok"
