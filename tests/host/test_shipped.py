"""The programs that fit the shipped weights compute what the spec will."""

import numpy as np
import pytest

from microear import demo
from microear.audio import to_samples, with_tail
from microear.engine import frames_of
from microear.training import hearing, shipped
from microear_codegen.design import design_bank
from microear_codegen.spec.embedding import DIMENSIONS, WEIGHT_BITS, WIDTH
from microear_codegen.spec.events import NO_WORD

torch = pytest.importorskip("torch")


def test_the_fitted_embedding_is_the_specs_but_for_rounding():
    from microear.training.shipped.fit_embedding import ONE, WINDOW, Network

    network, tables = Network(), shipped.load("embedding")["network"]
    for name, unit in (("weights", 1 << WEIGHT_BITS), ("biases", ONE), ("echoes", 64)):
        values = torch.tensor(tables[name]) / unit
        torch.nn.utils.vector_to_parameters(values, getattr(network, name))
    assert network.quantised()["network"] == tables

    samples = with_tail(to_samples(np.pad(demo.say("seven", np.random.default_rng(0)), (0, 4000))))
    frames = frames_of(design_bank(), samples)[0][:WINDOW]
    front = hearing.FrontEnd(design_bank())
    inputs = hearing.network_inputs(front, frames[None], np.zeros(1, int), np.zeros(1, int))
    torch.manual_seed(0)
    fitted = network(torch.from_numpy(inputs).expand(50, -1, -1), torch.ones(1, WINDOW)).mean(0)
    exact = hearing.hear(front, frames).directions
    error = fitted[:, :DIMENSIONS].detach().numpy() - exact
    assert np.abs(error.mean(0)).max() < 1.5
    assert error.std() < exact.std() / 5


def test_the_fitted_verifier_keeps_its_verdicts_in_integers():
    from microear.training.shipped import fit_verifier, trials

    random = np.random.default_rng(0)
    kinds = random.integers(trials.HALF + 1, size=3000)
    measures = random.integers(20, 40, (len(kinds), WIDTH))
    measures[kinds == trials.COMMAND, 0] += 30
    measures[kinds == trials.SPEECH, -1] += 40
    torch.manual_seed(0)
    rule = fit_verifier.fit(kinds, measures, steps=300)
    weights, biases = np.reshape(rule["weights"], (-1, WIDTH)), np.array(rule["biases"])
    hidden = ((measures @ weights[:-1].T >> WEIGHT_BITS) + biases[:-1]).clip(0, 127)
    odds = (hidden @ weights[-1] >> WEIGHT_BITS) + biases[-1]
    assert np.mean((odds > 0) == (kinds == trials.COMMAND)) > 0.98


def test_fitting_a_trunk_learns_to_name_words():
    from microear.training.net.fitting import fit
    from microear.training.net.material import Recordings, prepare
    from microear.training.net.network import features
    from microear.training.net.recipe import front_for
    from microear.training.net.sizes import SMALL
    from microear.training.shipped.fit_trunk import RATES, Namer

    random = np.random.default_rng(0)
    takes = {word: [demo.say(word, random)] for word in ("one", "six", "eight")}
    tapes = prepare(Recordings(takes, [], []), design_bank(), 200, NO_WORD, random)[0]
    tapes.shares[:] = 0.5, 0, 0.5
    torch.manual_seed(0)
    network = Namer(SMALL, len(design_bank().bands), len(takes))
    fit(network, network.loss, tapes, front_for(tapes), 80, RATES)

    batch = tapes.batch(64)
    named = network.names(network.trunk(features(batch.frames, front_for(tapes)))).argmax(1)
    words = batch.word.ravel()
    assert set(words[words >= 0]) == {0, 2}
    assert np.mean((named.numpy() == words)[words >= 0]) > 0.85
