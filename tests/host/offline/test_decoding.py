from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp

from microear.offline.calibration import fit_weights
from microear.offline.decoding import beam_search
from microear.offline.language_model import LanguageModel, ngrams_of

UNITS = 3
SENTENCES = [[1, 2], [1, 2, 2], [2, 1, 1, 2], [1], [1, 2]]


def every_sentence(log_probs):
    """Each sentence's log-probability, by summing every path through the frames."""
    paths = defaultdict(list)
    for path in product(range(UNITS), repeat=len(log_probs)):
        sentence = tuple(unit for unit, _ in groupby(path) if unit)
        paths[sentence].append(log_probs[range(len(path)), path].sum())
    return {sentence: logsumexp(scores) for sentence, scores in paths.items()}


@pytest.mark.parametrize("frames", [(1,), (4,), (6,), (6, 4), (5, 3, 6)])
@pytest.mark.parametrize(("language_weight", "bonus"), [(0, 0), (0.8, 0.7), (1.5, -1)])
def test_beam_search_agrees_with_exhaustive_search(frames, language_weight, bonus):
    language = LanguageModel(ngrams_of(SENTENCES), UNITS)
    for seed in range(4):
        rng = np.random.default_rng(seed)
        streams = [log_softmax(2 * rng.standard_normal((n, UNITS)), axis=1) for n in frames]
        trust, exact = rng.uniform(0.3, 1, len(frames)), [*map(every_sentence, streams)]
        totals = {
            sentence: trust @ [own[sentence] for own in exact]
            + language_weight * language.score(sentence)
            + bonus * len(sentence)
            for sentence in set.intersection(*map(set, exact))
        }
        found = beam_search(streams, language, [*trust, language_weight, bonus])
        assert found[0][1] == max(totals, key=totals.get)
        assert [score for score, _ in found] == pytest.approx([totals[text] for _, text in found])


def test_a_long_confident_clip_does_not_underflow():
    sentence = tuple(np.random.default_rng(0).integers(1, UNITS, 300).tolist())
    path = np.ravel([[unit, unit, 0, 0, 0] for unit in sentence])
    log_probs = log_softmax(200.0 * np.eye(UNITS)[path], axis=1)
    language = LanguageModel(ngrams_of(SENTENCES), UNITS)
    assert beam_search([log_probs], language, [1, 0.5, 0])[0][1] == sentence


def test_the_language_model_is_a_distribution_that_remembers_three_units():
    language = LanguageModel(ngrams_of([[1, 3, 3, 1], [2, 3, 3, 2]] * 5), 5)
    for prefix in ([], [4], [1, 3, 3], [4, 4, 4, 4]):
        assert logsumexp(language.following(prefix)) == pytest.approx(0)
    assert language.following([1, 3, 3]).argmax() == 1
    assert language.following([2, 3, 3]).argmax() == 2


def test_tuning_distrusts_contexts_that_predict_nothing():
    sentences = np.random.default_rng(0).integers(1, 9, (90, 5)).tolist()
    language = LanguageModel(ngrams_of(sentences[:50]), 9)
    before = sum(map(language.score, sentences[70:]))
    language.tune(sentences[50:70])
    assert sum(map(language.score, sentences[70:])) > before + 5


def test_calibration_drops_a_score_that_is_only_noise():
    contests = np.random.default_rng(0).standard_normal((300, 4, 2))
    contests[:, 0, 0] += 2
    informed, noise = fit_weights(list(contests), np.ones(2))
    assert informed == pytest.approx(2, abs=0.4)
    assert noise < 0.25
