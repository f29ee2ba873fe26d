from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from microear import Dataset, Model, datasets, demo, train
from microear.audio import to_samples, with_tail
from microear.cli import main
from microear.datasets import Take
from microear.errors import MicroearError
from microear.recognition import run_clips
from microear.training import choose_kind
from microear.training.alignment import OUTSIDE, Search, word_span
from microear.training.examples import PACES, example_of
from microear.training.hearing import FrontEnd
from microear.training.templates import share_states, unit
from microear_codegen.design import design_bank
from tests.host.spoken import heard, takes_of


def test_the_command_ends_with_an_estimate_and_advice(demo_takes, tmp_path, capsys):
    assert main(["train", str(demo_takes / "train"), "-o", str(tmp_path / "m")]) == 0
    output = capsys.readouterr().out
    for part in ("Chose the template kind", "Cross-validated estimate", "Record next"):
        assert part in output
    info = Model.load(tmp_path / "m").info
    assert info["estimate"]["takes"] == 100
    assert info["estimate"]["right"] >= 90
    assert info["alike"] == []


@pytest.mark.parametrize("count", [1, 3])
def test_two_words_with_the_same_takes_are_named(count):
    takes = takes_of(["one", "six"], count)
    takes += [replace(take, word="won") for take in takes[:count]]
    info = train(Dataset(takes), board="c").info
    assert info["alike"] == [["one", "won"]]
    assert any('"one" and "won"' in note for note in info["notes"])


def test_a_seed_gives_one_model():
    data = Dataset(takes_of(["one", "six"]))
    first, second, third = (train(data, seed=n, review=False).blueprint for n in (1, 1, 2))
    assert first == second != third


def test_takes_with_room_noise_and_a_click_around_them_train_the_same_words():
    random, takes = np.random.default_rng(0), []
    for take in takes_of(["one", "six", "two"]):
        sound = np.pad(take.audio / np.abs(take.audio).max() / 4, 16000)
        sound[4000:4010] = 0.5
        takes.append(replace(take, audio=sound + random.normal(0, 0.002, len(sound)).astype("f")))
    model = train(Dataset(takes), review=False)
    assert heard(model, takes_of(model.words, 1, seed=5)) == [[word] for word in model.words]


def test_unknown_words_are_trained_against():
    """The "unknown" word here is the trained one cut short, which would otherwise pass."""
    takes = takes_of(["seven", "two"], 5)
    clipped = [
        replace(t, audio=t.audio[: len(t.audio) * 11 // 20]) for t in takes_of(["seven"], 20, 1)
    ]
    plain = train(Dataset(takes), review=False)
    warned = train(Dataset(takes, unknown=clipped[:10]), review=False)
    assert sum(map(len, heard(warned, clipped[10:]))) < sum(map(len, heard(plain, clipped[10:])))
    assert heard(warned, takes_of(["two"], 1, seed=5)) == [["two"]]


@pytest.mark.parametrize("options", [{"bands": 16}, {"sample_rate": 16000, "frame_ms": 16}])
def test_other_banks_recognise_too(options):
    model = train(Dataset(takes_of(["one", "six", "two"], 5)), review=False, **options)
    rate = model.sample_rate
    tests = [take.audio.repeat(rate // 8000) for take in takes_of(model.words, 1, seed=5)]
    results = run_clips(model, [with_tail(to_samples(sound, rate), rate) for sound in tests])
    assert [max(found, key=lambda r: r.score).best for found in results] == list(model.words)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wake": "hello"}, "has no takes"),
        ({"wake": "one", "wake_seconds": 0}, "window"),
        ({"slots": -1}, "slots must be"),
        ({"slots": 2, "kind": "net"}, "Only templates"),
        ({"bands": 99}, "bands must be"),
        ({"sample_rate": 100}, "sample rate"),
        ({"slots": 60}, "Nano"),
    ],
)
def test_impossible_options_are_refused(options, message):
    with pytest.raises(MicroearError, match=message):
        train(Dataset(takes_of(["one"], 1)), **options)


def test_a_file_of_many_takes_is_refused():
    long = np.concatenate([take.audio for take in takes_of(["zero"], 8)])
    loud = long[np.convolve(np.abs(long), np.ones(80), "same") > np.abs(long).max()]
    with pytest.raises(MicroearError, match="one take in each file"):
        train(Dataset([Take("zero", "", Path(), loud)]))


def test_a_model_may_hold_only_slots(tmp_path):
    assert main(["train", "--slots", "5", "-o", str(tmp_path / "m")]) == 0
    assert Model.load(tmp_path / "m").words == ()


def test_auto_wants_many_takes_and_speakers_for_a_net():
    pytest.importorskip("torch")

    def kind(takes, speakers, slots=0):
        listed = [Take("a", str(n % speakers), Path(), np.zeros(1)) for n in range(takes)]
        return choose_kind(Dataset(listed), slots)[0]

    assert [kind(60, 6), kind(60, 1), kind(12, 6), kind(60, 6, 2)] == ["net", *["template"] * 3]


def test_states_follow_length_within_the_budget():
    assert share_states([11, 22, 66], 100) == [5, 10, 30]
    assert sum(share_states([30] * 10, 100)) <= 100


def test_a_take_at_another_pace_lines_up_with_the_take():
    random = np.random.default_rng(0)
    take = demo.say("seven", random, 0.3)
    example = example_of(take, FrontEnd(design_bank()), 1, [], random, paces=(*PACES, 1))
    plain, *paced, same = (v.directions[example.start : example.stop] for v in example.versions)
    assert np.array_equal(plain, same)
    for other in paced:
        assert 0.8 < np.sum(unit(plain.ravel()) * unit(other.ravel())) < 0.999


def test_a_click_is_not_the_word():
    levels = np.full(100, 50)
    levels[10], levels[40:60] = 130, 100
    assert word_span(levels) == (40, 60)


def test_a_path_starts_anywhere_and_may_skip():
    gains = np.full((6, 4, 1), -20, np.float32)
    gains[[1, 2, 3, 4], [0, 0, 2, 3]] = 10
    found = Search(gains, np.array([4]))
    scores, paths = found.scores, found.paths()
    assert paths[:, 0].tolist() == [OUTSIDE, 0, 0, 2, 3, OUTSIDE]
    assert 30 < scores[0] < 40


def test_real_digits(corpora):
    entries = [e for e in datasets.scan(corpora / "fsdd") if e.speaker == "jackson"]
    takes = [[e for e in entries if int(e.path.stem.split("_")[2]) // 5 == n] for n in (0, 1)]
    tests, model = datasets.read_takes(takes[0]), train(Dataset(datasets.read_takes(takes[1])))
    assert sum(w == [t.word] for w, t in zip(heard(model, tests), tests, strict=True)) >= 45
