"""How well a template model will do, and what would make it better."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from microear.evaluation.scoring import Tally, Verdict, judge, share
from microear.recognition import result_from
from microear.training.examples import Example
from microear.training.hearing import FrontEnd
from microear.training.rehearsal import Rehearsal
from microear.training.sharpening import fit_vocabulary
from microear.training.templates import fit_template, search, stacked

FOLDS = 5
TAKES_COMPARED = 6
ALIKE = 0.75  # of a word's expected score, reached by the takes of another
PAIRS_SHOWN = 5
ENOUGH_TAKES = 8
GOOD = 0.9

Vocabulary = dict[str, list[Example]]


def _fold(
    vocabulary: Vocabulary, states: Sequence[int], front: FrontEnd, fold: int
) -> list[tuple[str, Verdict]]:
    """A word with one take is always trained on, and never tested."""
    held = {
        word: found[fold::FOLDS] if len(found) > 1 else [] for word, found in vocabulary.items()
    }
    kept = [[e for e in found if e not in held[word]] for word, found in vocabulary.items()]
    tested = [(word, example) for word, examples in held.items() for example in examples]
    recogniser, words = Rehearsal(fit_vocabulary(kept, states), front), list(vocabulary)
    seconds = front.bank.frame_samples / front.bank.sample_rate
    verdicts = []
    for word, example in tested:
        events = recogniser.hear(example.frames, example.meters).events
        verdicts.append(
            (example.name, judge([result_from(words, seconds, e) for e in events], word))
        )
    return verdicts


def cross_validate(
    vocabulary: Vocabulary, states: Sequence[int], front: FrontEnd
) -> list[tuple[str, Verdict]]:
    """What the real recogniser makes of each take, when trained without it.

    The folds run one after another, unless `joblib.parallel_config` names workers or a cluster.
    """
    most = max(map(len, vocabulary.values()))
    folds = range(min(most, FOLDS) if most > 1 else 0)
    verdicts = Parallel()(delayed(_fold)(vocabulary, states, front, fold) for fold in folds)
    return [verdict for fold in verdicts for verdict in fold]


def alike_pairs(vocabulary: Vocabulary, states: Sequence[int]) -> list[tuple[str, str]]:
    """Pairs in which each word's takes would nearly pass for the other, the closest first."""
    chosen = [examples[:TAKES_COMPARED] for examples in vocabulary.values()]
    clips = stacked([example.versions[0] for examples in chosen for example in examples])
    edges = np.cumsum([len(examples) for examples in chosen])[:-1]
    likeness = np.zeros((len(chosen), len(chosen)))
    for row, template in zip(likeness, map(fit_template, chosen, states), strict=True):
        scores = search(*clips, template.means)[0]
        row[:] = [np.median(part) / max(template.expected, 1) for part in np.split(scores, edges)]
    both = np.triu(np.minimum(likeness, likeness.T), 1)
    words = list(vocabulary)
    pairs = sorted(np.argwhere(both > ALIKE), key=lambda pair: -both[tuple(pair)])
    return [(words[first], words[second]) for first, second in pairs]


def _listed(items: Sequence[str]) -> str:
    more = f" and {len(items) - PAIRS_SHOWN} more" if len(items) > PAIRS_SHOWN else ""
    return ", ".join(items[:PAIRS_SHOWN]) + more


def _next_step(vocabulary: Vocabulary, verdicts: Sequence[Verdict], has_unknown: bool) -> str:
    missed = Counter(verdict.word for verdict in verdicts if not verdict.is_right)
    weak = [w for w, count in missed.most_common() if count > (1 - GOOD) * len(vocabulary[w])]
    few = [word for word, examples in vocabulary.items() if len(examples) < ENOUGH_TAKES]
    if weak or few:
        words = _listed([f'"{word}"' for word in dict.fromkeys(weak + few)])
        enough = f"; {ENOUGH_TAKES} or more of each is best" if few else ""
        return f"Record next: more takes of {words}{enough}."
    if not has_unknown:
        return "Record next: words that it should ignore, in a folder named _unknown_."
    return "Record next: new takes where the board will be used, and run `microear evaluate`."


def findings(
    vocabulary: Vocabulary, states: Sequence[int], front: FrontEnd, has_unknown: bool
) -> dict[str, Any]:
    """For a model's `info`. Its `notes` say the rest in sentences."""
    named = cross_validate(vocabulary, states, front)
    verdicts = [verdict for _, verdict in named]
    tally, alike = Tally.of(verdicts), alike_pairs(vocabulary, states)
    mistakes = [v for v in verdicts if v.closest not in (None, v.word)]
    confused = Counter(tuple(sorted((v.word, str(v.closest)))) for v in mistakes).most_common()
    if tally.takes:
        notes = [
            f"Cross-validated estimate: right {share(tally.right, tally.takes)}, closest "
            f"{share(tally.closest, tally.takes)}, wrong {share(tally.wrong, tally.takes)}."
        ]
    else:
        notes = ["There is no estimate of accuracy: that needs two takes of a word."]
    if alike:
        pairs = _listed([f'"{first}" and "{second}"' for first, second in alike])
        notes.append(f"These sound alike: {pairs}. Check their takes, or choose another word.")
    if confused:
        pairs = _listed([f'"{first}" and "{second}" ({n})' for (first, second), n in confused])
        notes.append(f"Most easily confused: {pairs}.")
    odd = [name for name, verdict in named if name and not verdict.is_closest]
    if odd:
        notes.append(f"Listen to these takes, which are unlike their word: {_listed(odd)}.")
    notes.append(_next_step(vocabulary, verdicts, has_unknown))
    return {
        "estimate": vars(tally),
        "alike": [list(pair) for pair in alike],
        "confused": [[*pair, count] for pair, count in confused],
        "notes": notes,
    }
