import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from microear.errors import MicroearError
from microear.offline import Settings, splits, train
from microear.offline.manifest import Row
from microear.offline.scoring import ACCURACY, WER, score
from microear.offline.trials import Trial


def trials_of(groups, stretches=None):
    stretches = stretches or [(str(row), 0, 1) for row in range(len(groups))]
    pairs = zip(groups, stretches, strict=True)
    return [Trial(Row("", group=group), {}, {}, [stretch]) for group, stretch in pairs]


@pytest.fixture(scope="module")
def model(people, write_manifest, tmp_path_factory):
    rows = [row for row in people[0] if row["start"] < 8]
    return train(write_manifest(tmp_path_factory.mktemp("m") / "m.tsv", rows), Settings("speaker"))


@pytest.mark.parametrize("seed", range(3))
def test_a_group_is_never_split(seed):
    groups = [f"g{row % 17}" for row in range(100)]
    parts = splits.hold_out(trials_of(groups), ["a", "b"] * 50, True, seed)
    training, validation = ({groups[row] for row in part} for part in parts)
    assert not training & validation
    assert 10 <= len(parts[1]) < 16


def test_without_groups_each_labels_last_rows_validate():
    labels = ["a"] * 20 + ["b"] * 3 + ["c"]
    assert splits.hold_out(trials_of([""] * 24), labels, True, 0)[1] == [18, 19, 22]
    unique = [str(row) for row in range(30)]
    assert splits.hold_out(trials_of([""] * 30), unique, False, 0)[1] == [9, 19, 29]


def test_rows_that_share_signal_stay_together():
    stretches = [("f", 0, 5), ("f", 1, 2), ("f", 4, 6), ("f", 6, 7), ("g", 0, 5)]
    assert splits.blocks_of(trials_of([""] * 5, stretches)) == [[0, 1, 2], [3], [4]]


def test_a_persons_only_group_is_not_held_out():
    labels = list("aaabbbccc")
    assert splits.hold_out(trials_of(labels), labels, True, 0) == (list(range(9)), [])


def test_overlap_is_refused_and_a_neighbouring_stretch_is_not(
    model, people, write_manifest, tmp_path
):
    row = people[0][0]
    rows = [row | {"start": 8, "end": 9}, row | {"start": 7.5, "end": 8.5}]
    assert model.evaluate(write_manifest(tmp_path / "a.tsv", rows[:1])).score.rows == 1
    with pytest.raises(MicroearError, match=r"^\S+b.tsv, row 3: this stretch .* leak"):
        model.evaluate(write_manifest(tmp_path / "b.tsv", rows))
    assert len(model.predict(tmp_path / "b.tsv")) == 2


def test_a_renamed_or_converted_copy_is_refused(model, people, write_manifest, tmp_path):
    row = people[0][0]
    renamed = Path(shutil.copy(row["eeg"], tmp_path / "other_raw.fif"))
    soundfile.write(
        tmp_path / "cut.flac", soundfile.read(row["audio"], 8000, dtype="int16")[0], 8000
    )
    for copy in {"eeg": renamed, "start": 0.5, "end": 1.5}, {"audio": tmp_path / "cut.flac"}:
        with pytest.raises(MicroearError, match="leak"):
            model.evaluate(write_manifest(tmp_path / "a.tsv", [copy | {"label": "Ada"}]))


def test_preprocessing_is_fitted_without_the_validation_rows(people, write_manifest, tmp_path):
    def fitted(sitting):
        rows = [
            people[sitting if row["start"] == 9 else 0][at]
            for at, row in enumerate(people[0])
            if row["start"] < 10
        ]
        settings = Settings("speaker", "paper", epochs=1)
        return train(write_manifest(tmp_path / "a.tsv", rows), settings).preprocessing

    np.testing.assert_equal(fitted(0), fitted(1))


def test_accuracy_comes_with_wilsons_interval_chance_and_a_control():
    truths = ["a"] * 50 + ["b"] * 25 + ["c"] * 25
    perfect = score(ACCURACY, truths, [truth.upper() for truth in truths], range(100))
    assert (perfect.value, perfect.high, perfect.chance) == (1, 1, 0.5)
    assert perfect.low == pytest.approx(0.963, abs=0.001)
    assert perfect.shuffled == pytest.approx(0.375, abs=0.03)


def test_rows_that_fail_together_widen_the_interval():
    truths, answers = ["a"] * 200, ["a"] * 140 + ["b"] * 60
    alone = score(ACCURACY, truths, answers, range(200))
    together = score(ACCURACY, truths, answers, [row // 20 for row in range(200)])
    assert together.high - together.low > 3 * (alone.high - alone.low)


def test_wer_counts_each_kind_of_error_over_all_words():
    truths = ["a b c d", "e f", "g", "h i j"]
    result = score(WER, truths, ["a x c d", "", "g y y", "H I J"], range(4))
    assert (result.value, result.count) == (0.5, 10)
    assert result.low < 0.5 < result.high
