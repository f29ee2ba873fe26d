"""How well a net will do: a quick one is tried on takes that it was not trained on."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from microear.audio import to_samples, with_tail
from microear.datasets import Dataset, Take
from microear.evaluation.scoring import Tally, judge, share
from microear.model import Model
from microear.recognition import run_clips

FOLDS = 5
SHOWN = 5
GOOD = 0.9


def held_out(dataset: Dataset) -> tuple[list[Take], str]:
    """A fifth of the speakers if the rest still say every word; else a fifth of the takes."""
    speakers = sorted({take.speaker for take in dataset.takes})
    apart = speakers[FOLDS - 1 :: FOLDS]
    if apart and {t.word for t in dataset.takes if t.speaker not in apart} == set(dataset.words):
        takes = [take for take in dataset.takes if take.speaker in apart]
        return takes, f"{len(apart)} of the {len(speakers)} speakers"
    by_word = ([take for take in dataset.takes if take.word == word] for word in dataset.words)
    return [take for takes in by_word for take in takes[1::FOLDS]], "a fifth of the takes"


def findings(dataset: Dataset, train: Callable[[Dataset], Model]) -> dict[str, Any]:
    """For a model's `info`. Its `notes` say the rest in sentences."""
    tested, which = held_out(dataset)
    if not tested:
        return {"notes": ["There is no estimate of accuracy: that needs two takes of a word."]}
    apart = set(tested)
    model = train(replace(dataset, takes=[take for take in dataset.takes if take not in apart]))
    clips = (with_tail(to_samples(take.audio, dataset.rate), dataset.rate) for take in tested)
    verdicts = list(map(judge, run_clips(model, clips), (take.word for take in tested)))
    tally = Tally.of(verdicts)
    notes = [
        f"Rough estimate, from a briefly trained net that never heard {which}: right "
        f"{share(tally.right, tally.takes)}, closest {share(tally.closest, tally.takes)}, "
        f"wrong {share(tally.wrong, tally.takes)}."
    ]
    mistakes = [v for v in verdicts if v.closest not in (None, v.word)]
    confused = Counter(tuple(sorted((v.word, str(v.closest)))) for v in mistakes).most_common()
    if confused:
        pairs = (f'"{first}" and "{second}" ({n})' for (first, second), n in confused[:SHOWN])
        notes.append(f"Most easily confused: {', '.join(pairs)}.")
    said = Counter(verdict.word for verdict in verdicts)
    missed = Counter(verdict.word for verdict in verdicts if not verdict.is_right)
    if weak := [f'"{w}"' for w, n in missed.most_common(SHOWN) if n > (1 - GOOD) * said[w]]:
        notes.append(f"Record next: more people saying {', '.join(weak)}.")
    elif not dataset.unknown:
        notes.append("Record next: words and talk that it should ignore, in a folder _unknown_.")
    return {
        "estimate": vars(tally),
        "confused": [[*pair, count] for pair, count in confused],
        "notes": notes,
    }
