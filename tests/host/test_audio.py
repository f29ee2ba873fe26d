import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pytest
import scipy.io.wavfile
import soundfile
import soxr

from microear import MicroearError, audio
from tests.host.support import spoken, write

SCIPY_FILES = sorted((Path(scipy.io.__file__).parent / "tests" / "data").glob("*.wav"))


def peak(samples):
    return np.abs(samples - np.median(samples)).max()


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype", "tolerance"),
    [
        ("float.wav", 8000, 1, "FLOAT", 1e-6),
        ("24.wav", 8000, 1, "PCM_24", 1e-4),
        ("8.wav", 8000, 1, "PCM_U8", 0.1),
        ("stereo.WAV", 44100, 2, "PCM_16", 0.05),
        ("take.flac", 16000, 1, None, 0.05),
        ("take.ogg", 48000, 2, None, 0.2),
        ("take.mp3", 44100, 1, None, 0.2),
        ("šviesa 开灯.aiff", 22050, 1, None, 0.05),
    ],
)
def test_every_encoding_gives_the_same_audio(tmp_path, name, rate, channels, subtype, tolerance):
    sound = spoken("one")
    saved = np.tile(soxr.resample(sound, 8000, rate)[:, None], channels)
    heard = audio.read(write(tmp_path / name, saved, rate, subtype=subtype))
    assert heard.dtype == np.float32 and abs(len(heard) - len(sound)) <= 2
    assert np.std(heard[:4000] - sound[:4000]) < tolerance * sound.std()


@pytest.mark.parametrize("path", SCIPY_FILES, ids=lambda path: path.name)
def test_scipy_samples_read_as_scipy_reads_them_or_are_named(path):
    unreadable = ("early-eof", "incomplete", "36bit", "45bit", "53bit", "5S-64bit")
    if any(mark in path.name for mark in unreadable):
        with pytest.raises(MicroearError, match=f"{path.name}.*cut off"):
            audio.read(path)
        return
    heard = audio.read(path, soundfile.info(path).samplerate)
    if "ulaw" in path.name or "inconsistent" in path.name:  # SciPy refuses these
        assert len(heard) == soundfile.info(path).frames and 0.5 < np.abs(heard).max() <= 1
        return
    with warnings.catch_warnings(action="ignore"):
        _, raw = scipy.io.wavfile.read(path)
    scale = 1 if raw.dtype.kind == "f" else 2.0 ** (8 * raw.itemsize - 1)
    expected = raw.reshape(len(raw), -1) / scale - (raw.dtype.kind == "u")
    np.testing.assert_allclose(heard, expected.mean(axis=1), atol=1e-6)


@pytest.mark.parametrize("suffix", ["wav", "flac", "aiff", "ogg", "mp3"])
def test_a_cut_off_file_is_refused(tmp_path, suffix):
    path = write(tmp_path / f"take.{suffix}", np.tile(spoken(), 8))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(MicroearError, match=r"take\..*cut off"):
        audio.read(path)


def test_a_wav_that_was_written_to_a_pipe_is_not_cut_off(tmp_path):
    content = bytearray(audio.wav_bytes(spoken(), 8000))
    content[4:8] = content[40:44] = b"\xff" * 4
    (tmp_path / "piped.wav").write_bytes(content)
    assert len(audio.read(tmp_path / "piped.wav")) == len(spoken())


def test_samples_that_are_not_numbers_are_refused(tmp_path):
    with pytest.raises(MicroearError, match="not numbers"):
        audio.read(write(tmp_path / "nan.wav", np.full(900, np.nan), subtype="FLOAT"))


@pytest.mark.parametrize("level", [0.004, 0.03, 0.45, 20000])
@pytest.mark.parametrize("offset", [0, -0.5])
def test_gain_brings_any_level_to_half_scale(level, offset):
    sound = spoken() / np.abs(spoken()).max()
    assert peak(audio.to_samples(sound * level + offset)) == pytest.approx(256, abs=4)


def test_dither_is_not_blown_up():
    dither = np.random.default_rng(0).integers(-1, 2, 8000) / 32768
    assert peak(audio.to_samples(dither)) <= 2


def test_steady_noise_is_not_raised_to_the_level_of_speech():
    assert peak(audio.to_samples(np.random.default_rng(0).normal(0, 0.003, 40000))) < 100


def test_loud_audio_passes_unchanged_so_that_clipping_shows():
    clipped = np.clip(spoken() * 8 + 0.2, -1, 1)
    samples = audio.to_samples(clipped)
    assert (samples.min(), samples.max()) == (0, 1023)
    np.testing.assert_array_equal(samples, audio.narrow(clipped))


@pytest.mark.parametrize("level", [0, -1, 0.999, -0.5])
def test_a_stuck_input_stays_flat_through_resampling_and_gain(tmp_path, level):
    path = write(tmp_path / "stuck.wav", np.full(44100, float(level)), 44100)
    assert np.ptp(audio.load_samples(path)) == 0


def test_a_click_does_not_cost_the_word_beside_it_its_gain():
    sound = spoken() / 100
    sound[100:140] = 0.9
    assert 60 < peak(audio.to_samples(sound)[1000:]) < 512


def test_a_long_bang_costs_only_its_neighbours():
    sound = np.tile(np.pad(spoken() / 50, 4000), 40)
    sound[:4000] = np.random.default_rng(0).uniform(-1, 1, 4000)
    assert peak(audio.to_samples(sound)[-8 * 8000 :]) == pytest.approx(256, abs=4)


def test_streaming_gives_the_same_samples_in_constant_memory(tmp_path):
    minute = np.resize(spoken(), 60 * 8000) * np.linspace(0.01, 1, 60 * 8000)
    path = write(tmp_path / "long.wav", np.tile(minute, 20))
    whole, start = audio.with_tail(audio.to_samples(audio.read(path))), 0
    tracemalloc.start()
    for piece in audio.stream_samples(audio.stream(path)):
        assert np.array_equal(piece, whole[start : start + len(piece)])
        start += len(piece)
    used = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert start == len(whole) and used < whole.nbytes / 2


def test_an_mp3_read_in_blocks_has_no_seams(tmp_path, monkeypatch):
    path = write(tmp_path / "long.mp3", soxr.resample(np.tile(spoken(), 8), 8000, 44100), 44100)
    whole = audio.read(path)
    monkeypatch.setattr(audio, "BLOCK_VALUES", 5000)
    np.testing.assert_allclose(audio.read(path), whole, atol=1e-3)
