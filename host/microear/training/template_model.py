"""Training of the `template` kind."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from threadpoolctl import threadpool_limits

from microear.audio import Audio, to_samples, with_tail
from microear.boards import Board
from microear.datasets import MAX_TAKE_SECONDS, Dataset, Take
from microear.engine import frames_of
from microear.errors import MicroearError
from microear.model import Model
from microear.progress import track
from microear.training.estimate import Vocabulary, findings
from microear.training.examples import (
    FEW_TAKES,
    PACES,
    Example,
    example_of,
    training_noises,
    versions_for,
)
from microear.training.hearing import FrontEnd
from microear.training.parameters import Tables, parameters_of
from microear.training.rehearsal import ODDS, WORD, Rehearsal
from microear.training.sharpening import fit_vocabulary
from microear.training.templates import Template, search, share_states, stacked, usual_length
from microear.training.tuning import tune
from microear.training.tuning.practice import practice_for
from microear_codegen.blueprint import Blueprint
from microear_codegen.design import BankDesign

MOST_TAKES = 200  # of one word; more would not move an average
MAX_WORD_FRAMES = 100  # a path remembers its start for 128
STATES_A_WORD = 10  # on average, on a board with little RAM
SMALL_RAM = 4096
LEAST_BUDGET, SMALL_BUDGET = 100, 400
IGNORED_SHARE = 98  # percent of the unknown sounds that a word's threshold is raised to refuse
MAX_CAUTION = 12
LONE_CAUTION = 8  # a word with no rivals has nothing to draw other speech away from it
SLOT_CAUTION = 8  # the verifier of a model with slots is more lenient towards trained words
# By takes a word. Tuning lowers the odds of unknown words, and those of new takes a little.
TUNED_LENIENCY = ((1, 3, 10), (6, 4, 3))
PHRASE_CAUTION = ((38, 52), (0, 14))  # by frames: most of a long phrase scores as a whole word does
# Tuned to one word, a model fires falsely more often. Many hold most sounds, as shipped weights do.
TUNED_WORDS = range(2, 65)


def state_budget(board: Board, words: int) -> int:
    if board.ram_bytes and board.ram_bytes <= SMALL_RAM:
        return min(max(STATES_A_WORD * words, LEAST_BUDGET), SMALL_BUDGET)
    return 2 * max(STATES_A_WORD * words, LEAST_BUDGET)


def _name_of(take: Take) -> str:
    """With its folder, since each word's takes may be numbered alike."""
    return "/".join(take.path.parts[-2:])


def vocabulary_of(dataset: Dataset, front: FrontEnd, seed: int) -> Vocabulary:
    bank, random = front.bank, np.random.default_rng(seed)
    noises = training_noises(dataset.noise, bank.sample_rate, random)
    vocabulary: Vocabulary = {}
    for word in track(dataset.words, "Training"):
        takes: list[Take] = [take for take in dataset.takes if take.word == word]
        takes = [takes[n] for n in sorted(random.permutation(len(takes))[:MOST_TAKES])]
        versions, paces = versions_for(len(takes)), PACES if len(takes) <= FEW_TAKES else ()
        vocabulary[word] = [
            example_of(take.audio, front, versions, noises, random, _name_of(take), paces)
            for take in takes
        ]
        if (frames := usual_length(vocabulary[word])) > MAX_WORD_FRAMES:
            seconds = bank.frame_samples / bank.sample_rate
            raise MicroearError(
                f'"{word}" lasts {frames * seconds:.1f} s in takes such as {takes[0].path}; the '
                f"limit is {MAX_WORD_FRAMES * seconds:.1f} s. Put one take in each file, or "
                "choose a shorter phrase."
            )
    return vocabulary


def unknown_words(dataset: Dataset, front: FrontEnd) -> list[tuple[Audio, Example]]:
    """The word-sized sounds among those to ignore. Longer ones only raise the thresholds."""
    random = np.random.default_rng(0)
    takes = [take.audio for take in dataset.unknown if len(take.audio) and np.ptp(take.audio)]
    short = [take for take in takes if len(take) < MAX_TAKE_SECONDS * dataset.rate]
    heard = [(take, example_of(take, front, 1, [], random)) for take in short[: 2 * MOST_TAKES]]
    return [(take, example) for take, example in heard if example.length <= MAX_WORD_FRAMES]


def takes_a_word(dataset: Dataset) -> float:
    return len(dataset.takes) / len(dataset.words)


def unlike_any_word(
    unknown: list[tuple[Audio, Example]], templates: Sequence[Template]
) -> list[Audio]:
    """A take that has strayed into `_unknown_` must not teach its word to be deaf."""
    if not unknown:
        return []
    clips = stacked([heard.versions[0] for _, heard in unknown])
    unlike = np.all([search(*clips, t.means)[0] <= t.expected for t in templates], axis=0)
    return [take for take, _ in compress(unknown, unlike)]


def tuned_to(
    dataset: Dataset,
    templates: list[Template],
    unknown: list[tuple[Audio, Example]],
    front: FrontEnd,
    seed: int,
) -> tuple[list[Template], Tables]:
    random = np.random.default_rng(seed)
    takes = [[take.audio for take in dataset.takes if take.word == word] for word in dataset.words]
    others = unlike_any_word(unknown, templates)
    longest = max(template.frames for template in templates)
    practice = practice_for(takes, others, dataset.noise, longest, front, random)
    return tune(templates, practice, takes_a_word(dataset), front, random)


def thresholds_for(
    dataset: Dataset, templates: Sequence[Template], front: FrontEnd, tuned: Tables | None
) -> list[int]:
    """Each word grows more cautious, up to a point, until it ignores the user's other sounds."""
    sounds = [take.audio for take in dataset.unknown] + dataset.noise
    least = LONE_CAUTION if len(templates) == 1 else 0
    least += SLOT_CAUTION if front.has_slots else 0
    floors = np.full(len(templates), least)
    if tuned:
        floors -= round(np.interp(takes_a_word(dataset), *TUNED_LENIENCY))
        floors += np.interp([t.frames for t in templates], *PHRASE_CAUTION).astype(int)
    if not sounds:
        return floors.tolist()
    recogniser, bank, rate = Rehearsal(templates, front, tuned=tuned), front.bank, dataset.rate
    judged = np.concatenate(
        [
            recogniser.hear(*frames_of(bank, with_tail(to_samples(sound, rate), rate))).judged
            for sound in track(sounds, "Calibrating")
        ]
    )
    thresholds = []
    for word, floor in enumerate(floors):
        odds = judged[judged[:, WORD] == word, ODDS]
        highest = np.percentile(odds, IGNORED_SHARE, method="higher") if len(odds) else floor
        thresholds.append(int(np.clip(highest, floor, floor + MAX_CAUTION)))
    return thresholds


@threadpool_limits.wrap(1)  # on a busy computer, threads make such small matrices ten times slower
def train_templates(
    dataset: Dataset, bank: BankDesign, board: Board, seed: int, slots: int, estimate: bool
) -> Model:
    front = FrontEnd(bank, slots > 0)
    vocabulary = vocabulary_of(dataset, front, seed)
    lengths = [usual_length(examples) for examples in vocabulary.values()]
    states = share_states(lengths, state_budget(board, len(lengths)))
    unknown = unknown_words(dataset, front)
    templates = fit_vocabulary(list(vocabulary.values()), states, [heard for _, heard in unknown])
    tuned = None
    if not slots and len(templates) in TUNED_WORDS:
        templates, tuned = tuned_to(dataset, templates, unknown, front, seed)
    thresholds = thresholds_for(dataset, templates, front, tuned)
    parameters = parameters_of(templates, front, thresholds, slots, tuned)
    info = findings(vocabulary, states, front, bool(dataset.unknown)) if estimate else {}
    return Model(Blueprint("template", tuple(vocabulary), bank, parameters), info)
