"""Training a net, and what the result does."""

import copy
import sys
from dataclasses import replace

import numpy as np
import pytest

from microear import audio, checking, datasets
from microear.boards import find_board
from microear.building import size_on
from microear.demo.voice import say
from microear.engine import Engine
from microear.errors import MicroearError, MissingToolError
from microear.evaluation.scoring import Tally, judge
from microear.model import Model
from microear.recognition import results, run_clips
from microear.training.net import train_net
from microear.training.net.sizes import LARGE, SMALL, shape_for
from microear_codegen.design import design_bank
from microear_codegen.spec.events import NO_WORD
from microear_codegen.spec.net import HOP, PER_NAT

torch = pytest.importorskip("torch")

NANO = find_board("nano")
WORDS = ("five", "seven", "two", "zero")
WAKE = "seven"


@pytest.fixture(scope="module")
def dataset(demo_takes):
    takes = datasets.load(demo_takes / "train").takes
    return datasets.Dataset([take for take in takes if take.word in WORDS])


@pytest.fixture(scope="module")
def net(dataset):
    from microear.training.net.recipe import trained

    return trained(dataset, design_bank(), NANO, seed=0, wake=WAKE, steps=400)


@pytest.fixture(scope="module")
def woken(net):
    return net.model()


@pytest.fixture(scope="module")
def model(woken):
    parameters = woken.blueprint.parameters | {"policy": {"wake": NO_WORD, "window": 0}}
    return Model(replace(woken.blueprint, parameters=parameters))


def spoken(words, pause=1.0, seed=1):
    random = np.random.default_rng(seed)
    takes = [say(word, random, pause / 2) for word in words]
    return audio.with_tail(audio.to_samples(np.concatenate(takes)))


def accepted(model, samples, **options):
    return [result.word for result in run_clips(model, [samples], **options)[0] if result.word]


def test_new_takes_are_recognised_promptly(model):
    words = WORDS * 5
    clips = [spoken([word], seed=n) for n, word in enumerate(words)]
    heard = run_clips(model, clips)
    assert Tally.of(map(judge, heard, words)).right >= 19
    ends = [len(clip) / 8000 - audio.TAIL_SECONDS - 0.5 for clip in clips]
    delays = [answers[0].at - end for answers, end in zip(heard, ends, strict=True) if answers]
    assert 0 < np.median(delays) <= 0.25


def test_noise_and_words_run_together_are_not_accepted(model):
    noise = audio.narrow(np.random.default_rng(0).normal(0, 0.1, 80_000))
    assert accepted(model, noise) == []
    assert accepted(model, spoken(["two", "zero", "five", "two", "five", "zero"], pause=0)) == []


def test_the_wake_word_needs_no_pause_after_it(woken):
    assert accepted(woken, spoken(["five"])) == []
    assert accepted(woken, spoken([WAKE, "five"])) == [WAKE, "five"]
    assert accepted(woken, spoken([WAKE, "five"], pause=0)) == [WAKE, "five"]


def test_a_word_can_be_switched_off(model):
    engine = Engine(model.blueprint)
    engine.set_active(WORDS.index("two"), False)
    heard = results(model, engine.run(spoken(["two", "five"])))
    assert [(r.best, r.reason) for r in heard] == [("two", "not active"), ("five", None)]


def test_the_integers_follow_the_floats(net, model):
    from microear.training.net.network import features

    trace = Engine(model.blueprint).run(spoken(WORDS))
    frames = trace.frames[None, : len(trace.frames) // HOP * HOP].astype(np.float32)
    with torch.no_grad():
        floats = net.network(features(frames, net.settings))[:-1, : len(WORDS)].numpy()
    integers = trace.scores[HOP::HOP][: len(floats)] / PER_NAT
    assert floats.max() > 3 and np.abs(integers - floats).mean() < 0.25


def test_levelling_undoes_an_offset_in_the_outputs(net, woken):
    from microear.training.net.levelling import levelled
    from microear.training.net.network import features
    from microear.training.net.quantising import output_units

    frames = net.tapes.batch(256).frames
    with torch.no_grad():
        wanted = net.network(features(frames, net.settings)) * output_units(net.network)
    parameters = woken.blueprint.parameters
    biases = np.array(parameters["head"]["biases"])
    raised = parameters | {"head": parameters["head"] | {"biases": (biases + 20).tolist()}}
    mended = levelled(raised, frames, wanted.unflatten(0, (len(frames), -1)).numpy())
    assert np.abs(mended["head"]["biases"] - biases).max() <= 2


def test_the_seed_decides_the_model(dataset):
    first, again, other = (train_net(dataset, design_bank(), NANO, s, steps=16) for s in (1, 1, 2))
    assert first.blueprint == again.blueprint != other.blueprint


@pytest.mark.parametrize("bank", [design_bank(9), design_bank(16, 16_000)])
def test_the_trunk_hears_much_the_same_through_another_bank(dataset, bank):
    from microear.training.net.network import Network, features
    from microear.training.net.trunk import load_trunk
    from microear.training.sounds import loud_frames

    def first_layer(bank, width):
        takes = dataset.at_rate(bank.sample_rate).takes
        frames = loud_frames(bank, np.concatenate([take.audio for take in takes]))[None, :400]
        values = features(frames.astype(np.float32), {"depth": 52, "quietest": 80})
        network = Network(replace(SMALL, width=width), len(bank.bands), 1)
        load_trunk(network, SMALL.trunk, bank)
        return network.layers[0].mix(network.centred(values))[:30].detach().numpy().ravel()

    usual = first_layer(design_bank(), SMALL.width)
    assert np.corrcoef(usual, first_layer(bank, 30))[0, 1] > 0.85


def test_the_large_net_takes_noise_and_talk_and_runs_in_viper(dataset, demo_takes):
    random = np.random.default_rng(0)
    talk = np.concatenate([say(word, random, 0) for word in ["one", "six", "nine"] * 3])
    unknown = [replace(dataset.takes[0], audio=sound) for sound in (talk, say("four", random))]
    noise = [random.normal(0, 0.1, 4000).astype(np.float32)]
    full = replace(dataset, unknown=unknown, noise=noise)
    pico = find_board("pico")
    large = train_net(full, design_bank(), pico, review=True, steps=16)
    assert len(large.blueprint.parameters["layers"][0]["biases"]) == LARGE.width
    assert large.info["estimate"]["takes"] == 8
    assert size_on(large, pico).ram_bytes < pico.ram_bytes / 2
    (agreement,) = checking.check(large, demo_takes / "test" / "two", "micropython")
    assert agreement.frames and not agreement.mismatches


def test_the_shape_follows_the_words_and_the_bank():
    assert shape_for(NANO, design_bank(), 10) == SMALL
    assert shape_for(NANO, design_bank(), 60).width < SMALL.width
    assert SMALL.reach < 100 <= SMALL.reaching(100).reach
    with pytest.raises(MicroearError, match="fits the Arduino Nano"):
        shape_for(NANO, design_bank(32), 10)


def test_what_cannot_be_trained_is_refused(dataset, monkeypatch):
    with pytest.raises(MicroearError, match="frames of 16 to 24 ms"):
        train_net(dataset, design_bank(frame_ms=40), NANO)
    drone = replace(dataset.takes[0], audio=np.sin(np.arange(24_000, dtype=np.float32)))
    with pytest.raises(MicroearError, match=r"the limit is 2\.0 s"):
        train_net(datasets.Dataset([drone]), design_bank(), NANO, steps=16)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingToolError, match=r"\[net\]"):
        train_net(dataset, design_bank(), NANO)


@pytest.mark.parametrize(
    "damage",
    [
        lambda p: p["layers"][1]["weights"].pop(),
        lambda p: p["layers"][0]["taps"].__setitem__(0, 300),
        lambda p: p["layers"][2].update(cells=10**9),
        lambda p: p["layers"].clear(),
        lambda p: p["head"].update(shift=-1),
    ],
)
def test_a_net_whose_parts_do_not_fit_is_refused(model, damage, tmp_path):
    parameters = copy.deepcopy(model.blueprint.parameters)
    damage(parameters)
    Model(replace(model.blueprint, parameters=parameters)).save(tmp_path / "net.json")
    with pytest.raises(MicroearError, match="damaged"):
        Model.load(tmp_path / "net.json")
