from dataclasses import replace

import numpy as np
import pytest

from microear import Dataset, demo, train
from microear.audio import to_samples, with_tail
from microear.engine import frames_of
from microear.training import tuning
from microear.training.hearing import FrontEnd, hear, network_inputs
from microear.training.sharpening import fit_vocabulary
from microear.training.template_model import vocabulary_of
from microear.training.tuning.network import Network
from microear.training.tuning.practice import practice_for
from microear.training.tuning.scoring import Scorer
from microear_codegen.design import design_bank
from microear_codegen.spec.embedding import DIMENSIONS
from tests.host.spoken import heard, takes_of

FRONT = FrontEnd(design_bank())
WORDS = ("five", "nine", "one")


def practice_of(takes, seed):
    sounds = [[take.audio for take in takes if take.word == word] for word in WORDS]
    return practice_for(sounds, [], [], 24, FRONT, np.random.default_rng(seed))


@pytest.fixture(scope="module")
def lesson():
    takes = takes_of(WORDS, 4)
    vocabulary = vocabulary_of(Dataset(takes), FRONT, 0)
    return fit_vocabulary(list(vocabulary.values()), [8, 10, 9]), practice_of(takes, 0)


def test_the_float_network_is_the_specs_but_for_rounding():
    samples = with_tail(to_samples(demo.say("seven", np.random.default_rng(0))))
    frames = frames_of(FRONT.bank, samples)[0]
    inputs = network_inputs(FRONT, frames[None], np.zeros(1, int), np.zeros(1, int))
    network = Network(FRONT.embedding()["network"], len(frames))
    floats = network.forward(inputs.swapaxes(0, 1), np.ones((len(frames), 1), bool))
    exact = hear(FRONT, frames).directions
    error = floats[:, 0, :DIMENSIONS] - exact
    assert np.abs(error.mean(0)).max() < 1.5
    assert error.std() < exact.std() / 5


@pytest.mark.parametrize("part, step", [(0, 0.02), (1, 0.02), (2, 0.001)])
def test_the_slopes_tell_how_the_scores_change(lesson, part, step):
    templates, practice = lesson
    scorer = Scorer(FRONT.embedding(), templates, len(practice.live))
    clips, random = practice.part(slice(24)), np.random.default_rng(0)
    before = scorer.scores(clips)
    errors = random.choice(np.float32([-1, 1]), before.shape)
    slopes = scorer.backward(errors, np.zeros_like(scorer.outputs), np.zeros_like(scorer.lengths))
    change = step * np.sign(slopes[part])
    scorer.move(change if n == part else 0 for n in range(len(slopes)))
    gained = (errors * (scorer.scores(clips) - before)).sum()
    assert gained == pytest.approx((slopes[part] * change).sum(), rel=0.1)


def test_tuning_sets_new_takes_further_from_all_else(lesson):
    templates, practice = lesson
    tuned, tables = tuning.tune(templates, practice, 4, FRONT, np.random.default_rng(0))
    shipped, fresh = FRONT.embedding(), practice_of(takes_of(WORDS, 4, seed=1), 1)

    def overlap(embedding, templates):
        scores = Scorer(embedding, templates, len(fresh.live)).survey(fresh).scores
        return np.mean(scores[~fresh.own] > np.percentile(scores[fresh.own], 25))

    after = overlap(shipped | {"network": shipped["network"] | tables}, tuned)
    assert after < 0.75 * overlap(shipped, templates)


def test_only_a_model_without_slots_has_weights_of_its_own():
    def weights(words, slots):
        model = train(Dataset(takes_of(words, 2)), slots=slots, review=False)
        return model.blueprint.parameters["embedding"]["network"]["weights"]

    assert weights(["one", "two"], 1) == weights(["six", "two"], 1)
    assert weights(["one", "two"], 0) != weights(["six", "two"], 0)


def test_a_word_that_strayed_among_the_unknown_is_still_heard():
    takes = takes_of(WORDS, 5)
    strays = [replace(take, word="_unknown_") for take in takes if take.word == "nine"]
    model = train(Dataset(takes, strays), review=False)
    assert heard(model, takes_of(["nine"], 10, seed=1)).count(["nine"]) >= 9
