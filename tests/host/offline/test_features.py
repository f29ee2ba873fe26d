import tracemalloc

import av
import cv2
import numpy as np
import pytest
from scipy import io
from sklearn.decomposition import KernelPCA

from microear.errors import MicroearError
from microear.offline import eeg, eeg_features, planted, sound, spectra, traits, video
from microear.offline.recipes import aligned_view

RATE = 250
NAMES = ["FZ", "CZ", "PZ"]


def sine(hertz, seconds=4, rate=RATE):
    return np.sin(2 * np.pi * hertz * np.arange(seconds * rate) / rate)[:, None]


def write_edf(path, microvolts):
    """One-second records, at 0.1 microvolts a count; BDF has three bytes to a sample."""
    wide, count = path.suffix == ".bdf", len(NAMES)
    head = [("x", 80), ("x", 80), ("01.01.20", 8), ("00.00.00", 8), (256 * (count + 1), 8)]
    head += [("24BIT" * wide, 44), (len(microvolts) // RATE, 8), (1, 8), (count, 4)]
    head += [(f"EEG {name.title()}", 16) for name in NAMES]
    fields = ("", 80), ("uV", 8), (-3000, 8), (3000, 8), (-30000, 8), (30000, 8), ("", 80)
    head += [field for field in (*fields, (RATE, 8), ("", 32)) for _ in NAMES]
    records = np.rint(microvolts * 10).astype("<i4").reshape(-1, RATE, count).swapaxes(1, 2)
    data = records.copy().view(np.uint8).reshape(-1, 4)[:, : 2 + wide].tobytes()
    text = "".join(str(value).ljust(width) for value, width in head)
    path.write_bytes((b"\xffBIOSEMI" if wide else b"0       ") + text.encode() + data)


def write_brainvision(path, microvolts):
    microvolts.astype("<f4").tofile(path.with_suffix(".eeg"))
    title = "Brain Vision Data Exchange {} File{} Version 1.0\n[Common Infos]\nDataFile=a.eeg\n"
    path.with_suffix(".vmrk").write_text(title.format("Marker", ",") + "[Marker Infos]\n", "utf-8")
    path.write_text(
        title.format("Header", "")
        + "Codepage=UTF-8\nMarkerFile=a.vmrk\nDataFormat=BINARY\nDataOrientation=MULTIPLEXED\n"
        f"NumberOfChannels=3\nSamplingInterval={10**6 // RATE}\n"
        "[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n[Channel Infos]\n"
        + "".join(f"Ch{number}={name},,1,µV\n" for number, name in enumerate(NAMES, 1)),
        "utf-8",
    )


def write_eeglab(path, microvolts):
    places = np.array([(name,) for name in NAMES], [("labels", "U2")])
    sizes = {"nbchan": 3, "pnts": len(microvolts), "trials": 1, "srate": float(RATE)}
    io.savemat(path, sizes | {"data": microvolts.T, "chanlocs": places, "event": [], "xmin": 0})


WRITERS = {
    "a.edf": write_edf,
    "a.bdf": write_edf,
    "a.vhdr": write_brainvision,
    "a.set": write_eeglab,
    "a_raw.fif": lambda path, values: planted.write_eeg(path, values, NAMES, RATE),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_microvolts_by_channel_name(tmp_path, name):
    microvolts = np.hstack([10 * sine(5), 20 * sine(9), 30 * sine(13)])
    WRITERS[name](tmp_path / name, microvolts)
    recording = eeg.open_recording(tmp_path / name)
    wanted = microvolts[RATE : 3 * RATE, [2, 0]]
    assert eeg.cut(recording, ["PZ", "FZ"], RATE, 1, 3) == pytest.approx(wanted, abs=0.1)
    halved = eeg.cut(recording, ["PZ", "FZ"], RATE / 2, 1, 3)
    assert halved[40:-40] == pytest.approx(wanted[::2][40:-40], abs=0.2)


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_eeg_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"not a recording" * 40)
    with pytest.raises(MicroearError, match=f"{name} cannot be read as EEG"):
        eeg.open_recording(tmp_path / name)


@pytest.mark.parametrize(("mains", "rate"), [(50, 250), (60, 1000), (50, 128)])
def test_filters_keep_the_band_and_drop_mains_and_offset(mains, rate):
    wanted = sine(10, 8, rate)
    noise = 0.01 * np.random.default_rng(0).standard_normal(wanted.shape)
    raw = wanted + 5 * sine(mains, 8, rate) + 4200 + noise + (rate > 400) * sine(200, 8, rate)
    assert eeg.find_mains([raw], rate) == mains
    middle = slice(2 * rate, -2 * rate)
    assert eeg.band_pass(raw, rate, mains)[middle] == pytest.approx(wanted[middle], abs=0.1)


def test_the_five_statistics_of_a_sine_and_of_white_noise():
    noise = np.random.default_rng(0).standard_normal((4000, 1))
    frames = eeg_features.statistics(np.hstack([4 * sine(20, rate=1000) + 1, noise]), 1000)
    assert frames.shape == (400, 10)
    typical = np.median(frames, axis=0)
    assert typical[0:8:2] == pytest.approx([3, 0.04, 1, 1.5], rel=0.03)
    assert typical[1:8:2] == pytest.approx([1, 0.5, 0, 3], rel=0.1, abs=0.05)
    assert typical[8] < 0.25 < 0.85 < typical[9]


def test_ica_removes_blinks_and_keeps_the_rhythm():
    rng = np.random.default_rng(0)
    blinks = np.convolve(rng.random(40 * RATE) < 0.001, 40 * np.hanning(40), "same")[:, None]
    brain = np.hstack([sine(hertz, 40) for hertz in (6.1, 10.3, 13.7, 21.1)])
    brain = brain @ rng.standard_normal((4, 5))
    dirty = brain + blinks * [1, 0.6, 0.3, 0.1, 0]
    cleaning, removed = eeg_features.fit_cleaning([dirty], RATE, 0)
    assert removed == 1
    assert np.std(dirty @ cleaning - brain) < 0.1 * np.std(dirty - brain)


def test_kernel_pca_matches_the_exact_method():
    frames = np.random.default_rng(0).standard_normal((300, 12)).cumsum(axis=1)
    reduction = eeg_features.Reduction.fit(frames, 0)
    scaled = np.clip((frames - reduction.centre) / reduction.spread, -4, 4)
    exact = KernelPCA(30, kernel="poly", degree=3, eigen_solver="dense").fit_transform(scaled)
    ours = reduction.apply(frames)
    assert ours.shape == (300, 30)
    assert np.abs(np.corrcoef(ours.T, exact.T).diagonal(30)) == pytest.approx(1, abs=1e-3)


def test_kernel_pca_needs_far_less_memory_than_a_kernel_matrix():
    frames = np.random.default_rng(0).standard_normal((12_000, 20), np.float32)
    tracemalloc.start()
    eeg_features.Reduction.fit(frames, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(frames) ** 2 / 4


@pytest.mark.parametrize("channels", [1, 2, 128])
def test_traits_suit_any_channel_count_and_a_dead_channel(channels):
    samples = np.random.default_rng(0).standard_normal((RATE, channels))
    samples[:, -1] = 0
    vector = traits.describe_eeg(samples, RATE)
    assert np.isfinite(vector).all()
    assert len(vector) < 250 * channels


def test_mfcc_ignores_gain_and_runs_at_100_hertz():
    noise = np.random.default_rng(0).standard_normal(22_050, np.float32)
    loud, quiet = (spectra.mfcc(spectra.mel_power(gain * noise, 11_025)) for gain in (1, 1e-3))
    assert loud.shape == (200, 13)
    assert quiet == pytest.approx(loud, abs=1e-3)


def test_a_tone_lands_in_its_mel_band():
    edges = np.linspace(*2595 * np.log10(1 + np.array([50, 7680]) / 700), 42)
    hertz = 700 * (10 ** (edges[21] / 2595) - 1)
    assert spectra.mel_power(sine(hertz, 1, 16_000)[:, 0], 16_000).mean(axis=0).argmax() == 20


def test_noise_is_mixed_at_the_stated_level_even_from_a_padded_clip():
    rng, clean = np.random.default_rng(0), sine(9)[:, 0]
    noise = np.pad(rng.standard_normal(2000), (0, 30_000))
    added = spectra.add_noise(clean, noise, 10, rng) - clean
    assert np.mean(clean**2) / np.mean(added**2) == pytest.approx(10, rel=1e-3)


@pytest.mark.parametrize("rate", [10, 30, 60])
def test_video_of_any_rate_comes_on_one_clock(tmp_path, rate):
    clock = [np.full((32, 32), 20 + 100 * index // rate, np.uint8) for index in range(2 * rate)]
    planted.write_video(tmp_path / "a.mp4", clock, rate)
    frames = video.read_frames(tmp_path / "a.mp4", 0.6, 1.6)
    assert frames.mean(axis=(1, 2)) == pytest.approx(82 + 4 * np.arange(25), abs=3 + 100 / rate)
    with pytest.raises(MicroearError, match="ends before the row does"):
        video.read_frames(tmp_path / "a.mp4", 1, 3)


def test_crops_follow_the_face_and_bridge_frames_without_one():
    def crops(shift, blank=()):
        frames = np.stack([planted.draw_face(3, shift)] * 20)
        frames[list(blank)] = 0
        return frames, video.crop_faces(frames, video.MOUTH).astype(float)

    frames, gapped = crops(-5, blank=(0, 1, 9))
    assert np.flatnonzero(~video.track_face(frames)[1]).tolist() == [0, 1, 9]
    assert np.abs(gapped - crops(3)[1]).mean() < 15
    assert gapped[:, 12:26, 16:30].mean() < 70  # the open mouth is in the middle
    assert video.crop_faces(frames, video.FACE).shape == (20, 100, 100)
    with pytest.raises(MicroearError, match="no frame shows a face"):
        video.crop_faces(np.zeros_like(frames), video.MOUTH)


def test_a_small_face_in_a_colour_frame_is_found():
    scene = np.pad(planted.draw_face(), ((200, 64), (400, 144)), constant_values=90)
    x, y, width, height = video.track_face(cv2.cvtColor(scene, cv2.COLOR_GRAY2RGB)[None])[0][0]
    assert (x + width / 2, y + height / 2) == pytest.approx((448, 248), abs=8)


def test_a_sound_track_is_read_at_any_rate(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("pcm_s16le", 16_000, layout="mono")
        tone = (8192 * sine(200, 1, 16_000).T).astype(np.int16)
        frame = av.AudioFrame.from_ndarray(tone, "s16", "mono")
        frame.sample_rate = 16_000
        container.mux([*stream.encode(frame), *stream.encode()])
    heard = sound.read_sound(tmp_path / "a.mkv", 8000)
    assert heard[200:-200] == pytest.approx(sine(200, 1, 8000)[200:-200, 0] / 4, abs=1e-3)


def test_streams_are_cut_to_one_clock():
    streams = {"audio": np.ones((203, 13)), "eeg": np.ones((190, 30)), "video": np.ones((50, 9, 9))}
    frames, faces = aligned_view(streams)
    assert (frames.shape, faces.shape) == ((190, 43), (48, 9, 9, 1))


def test_real_faces_are_found_and_blank_frames_are_not(corpora):
    lines = (corpora / "grid/transcripts.tsv").read_text("utf-8").splitlines()
    blank = next(line.split("\t")[0] for line in lines if "blank" in line or "face" in line)
    for name, faceless in (blank, 12), ("other/swwp2s.mp4", 0):
        found = video.track_face(video.read_frames(corpora / "grid" / name, 0, None))[1]
        assert (~found).sum() == faceless
