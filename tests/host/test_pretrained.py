"""The models that come with the package. None of this needs PyTorch."""

import numpy as np
import pytest

from microear import audio, checking, comparison, pretrained
from microear.cli import main
from microear.engine import Engine
from microear.evaluation.scoring import Tally, judge
from microear.model import Model
from microear.recognition import run_clips
from microear_codegen.spec.events import EVENT_READY
from tests.codegen.test_agreement import hard_clips


@pytest.fixture(scope="module")
def takes(demo_takes):
    return [min((demo_takes / "test" / word).iterdir()) for word in ("zero", "seven")]


@pytest.mark.parametrize("name", pretrained.NAMES)
def test_a_name_stands_for_a_model_with_its_credits(name):
    model = Model.load(name)
    assert (model.kind, len(model.words)) == ("net", 10)
    assert model.info["licence"].startswith("CC BY") and model.info["credits"]


def test_a_file_of_that_name_comes_first_and_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Model.load("commands").save("digits")
    (tmp_path / "commands").mkdir()
    assert "stop" in Model.load("digits").words and "stop" in Model.load("commands").words


def test_commands_take_the_name(takes, capsys):
    assert not main(["recognize", "digits", *map(str, takes)])
    printed = capsys.readouterr().out.replace(str(takes[0]), "").replace(str(takes[1]), "")
    assert "zero" in printed


def test_sensitivity_decides_doubtful_words(demo_takes):
    """Digits are near misses for the commands."""
    model = Model.load("commands")
    clips = [audio.load_samples(path, 8000) for path in audio.find_audio(demo_takes / "test")]
    heard = (run_clips(model, clips, sensitivity=level) for level in (0, 50, 100))
    counts = [sum(result.word is not None for clip in run for result in clip) for run in heard]
    assert counts == sorted(counts) and counts[0] < counts[2]


def test_the_reference_agrees_with_the_host(takes):
    blueprint = Model.load("digits").blueprint
    for clip in hard_clips(audio.load_samples(takes[0], 8000), 0.5):
        trace, reference = Engine(blueprint).run(clip), blueprint.recogniser()
        reference.reset()
        scores, events = [], []
        for frame, block in enumerate(clip[: len(clip) // 160 * 160].reshape(-1, 160).tolist()):
            if reference.step(block) & EVENT_READY:
                events.append([frame, *reference.matcher.event.values])
            scores.append(list(reference.matcher.scores.values))
        assert np.array_equal(scores, trace.scores) and events == trace.events.tolist()


@pytest.mark.parametrize("target", ["micropython", "c"])
def test_targets_agree_with_the_host(target, takes):
    (agreement,) = checking.check("digits", takes, target)
    assert agreement.events and not agreement.mismatches, agreement.first


def test_the_nano_agrees_and_keeps_within_its_budget(takes):
    (performance,) = comparison.compare("digits", takes, "nano")
    cost = performance.cost
    assert performance.agreement.events and not performance.agreement.mismatches
    assert cost.cpu_percent <= 50 and cost.overruns == 0
    assert cost.ram_bytes <= 1536 and cost.flash_bytes <= 24 * 1024


def test_real_takes_that_were_left_out_are_recognised(corpora):
    model = Model.load("digits")
    paths = sorted((corpora / "fsdd").glob("*_0.wav"))
    heard = run_clips(model, (audio.load_samples(path, 8000) for path in paths))
    tally = Tally.of(map(judge, heard, (model.words[int(path.name[0])] for path in paths)))
    assert tally.takes == 60 and tally.right >= 54
