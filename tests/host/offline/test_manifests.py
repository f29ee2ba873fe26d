import re
import subprocess
import sys

import numpy as np
import pytest

from microear import audio
from microear.errors import MicroearError
from microear.offline import planted
from microear.offline.manifest import Source, read_manifest


@pytest.mark.parametrize(
    "text",
    [
        "audio\tstart\tend\tlabel\nclips/a.wav\t0.5\t1.25\tcafé noir\n",
        '\ufeffLabel,Audio,Notes,Start,End\r\n"café  noir",clips\\a.wav,"x,y",0.5,1.25\r\n,,,,\r\n',
        "My trials;;;\n\naudio;start;end;label\nclips/a.wav;0,5;1,250;cafe\u0301 noir\n",
    ],
)
def test_a_manifest_as_spreadsheets_save_it(tmp_path, text):
    (tmp_path / "m.csv").write_bytes(text.encode())
    (row,) = read_manifest(tmp_path / "m.csv").rows
    assert row.sources == {"audio": Source(tmp_path / "clips/a.wav", 0.5, 1.25)}
    assert row.label == "café noir"


@pytest.mark.parametrize("start", ["1,250.5", "1.250,5", "1\xa0250,5", "１２５０．５"])
def test_thousands_separators_that_leave_no_doubt(tmp_path, start):
    (tmp_path / "m.tsv").write_text(f"audio\tstart\tend\na.wav\t{start}\t1 251\n", "utf-8")
    assert read_manifest(tmp_path / "m.tsv").rows[0].sources["audio"].start == 1250.5


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ("0,5\t1.250", "could mean two things"),
        ("1,250\t2000", "could mean two things"),
        ("0:01\t2", "number of seconds"),
        ("-1\t2", "number of seconds"),
        ("nan\t2", "number of seconds"),
        ("5\t1", "not after start"),
    ],
)
def test_a_bad_time_is_named_with_its_row(tmp_path, times, cause):
    (tmp_path / "m.tsv").write_text(f"audio\tstart\tend\na.wav\t0\t1\na.wav\t{times}\n", "utf-8")
    with pytest.raises(MicroearError, match=f"row 3: .*{cause}"):
        read_manifest(tmp_path / "m.tsv")


@pytest.mark.parametrize(
    ("task", "change", "cause"),
    [
        ("speaker", {"audio": "absent.wav"}, "absent.wav does not exist"),
        ("speaker", {"audio": "m.tsv"}, "cannot be read as audio"),
        ("speaker", {"eeg": ""}, "eeg cell is empty"),
        ("speaker", {"label": ""}, "label is empty"),
        ("speaker", {"eeg": "other_raw.fif"}, "channel mismatch: .* OZ, T7"),
        ("speaker", {"start": 11, "end": 14}, "ends at 12 s"),
        ("speaker", {"start": 1, "end": 1.1}, "too short for EEG"),
        (
            "transcribe",
            {"label": "far too many words for a single second"},
            "too long for its clip",
        ),
    ],
)
def test_a_faulty_row_is_named_before_training(
    run, people, write_manifest, tmp_path, task, change, cause
):
    planted.write_eeg(tmp_path / "other_raw.fif", np.ones((2400, 4)), ("FZ", "CZ", "PZ", "T7"), 200)
    rows = people[0][::4]
    rows[3] = rows[3] | change
    manifest = write_manifest(tmp_path / "m.tsv", rows)
    status, printed, message = run(task, "train", manifest, "-o", tmp_path / "model")
    assert (status, printed) == (2, [])
    assert re.search(f"m.tsv, row 5: .*{cause}", message)
    assert not list(tmp_path.glob("model*"))


def test_a_clip_cut_to_the_trial_may_stand_beside_a_long_eeg_file(
    run, people, write_manifest, tmp_path
):
    rows = []
    for number, row in enumerate(people[0][::3]):
        clip = audio.read(row["audio"])[row["start"] * 8000 : row["end"] * 8000]
        (tmp_path / f"{number}.wav").write_bytes(audio.wav_bytes(clip, 8000))
        rows.append(row | {"audio": f"{number}.wav"})
    manifest = write_manifest(tmp_path / "m.tsv", rows)
    _, (printed,), _ = run("speaker", "train", manifest, "-o", tmp_path / "m")
    assert printed["validation"]["value"] == 1


def test_help_imports_no_extra_and_a_missing_extra_is_named():
    script = """
import contextlib, sys
sys.modules.update(dict.fromkeys(["torch", "mne", "av", "cv2", "sklearn", "safetensors"]))
from microear.cli import main
for command in "letters", "speaker", "transcribe":
    with contextlib.suppress(SystemExit):
        main([command, "train", "--help"])
sys.exit(main(["letters", "train", "a.tsv", "-o", "a.model"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout.count("usage:")) == (2, 3)
    assert 'pip install ".[offline]"' in done.stderr
