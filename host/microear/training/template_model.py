"""Training of the `template` kind."""

from collections.abc import Sequence

import numpy as np

from microear.audio import to_samples, with_tail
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
from microear.training.parameters import parameters_of
from microear.training.rehearsal import ODDS, WORD, Rehearsal
from microear.training.sharpening import fit_vocabulary
from microear.training.templates import Template, share_states, usual_length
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


def unknown_words(dataset: Dataset, front: FrontEnd) -> list[Example]:
    """The word-sized sounds among those to ignore. Longer ones only raise the thresholds."""
    random = np.random.default_rng(0)
    takes = [take.audio for take in dataset.unknown if len(take.audio) and np.ptp(take.audio)]
    short = [take for take in takes if len(take) < MAX_TAKE_SECONDS * dataset.rate]
    examples = [example_of(take, front, 1, [], random) for take in short[: 2 * MOST_TAKES]]
    return [example for example in examples if example.length <= MAX_WORD_FRAMES]


def thresholds_for(dataset: Dataset, templates: Sequence[Template], front: FrontEnd) -> list[int]:
    """Each word grows more cautious, up to a point, until it ignores the user's other sounds."""
    sounds = [take.audio for take in dataset.unknown] + dataset.noise
    least = LONE_CAUTION if len(templates) == 1 else 0
    least += SLOT_CAUTION if front.has_slots else 0
    if not sounds:
        return [least] * len(templates)
    recogniser, bank, rate = Rehearsal(templates, front), front.bank, dataset.rate
    judged = np.concatenate(
        [
            recogniser.hear(*frames_of(bank, with_tail(to_samples(sound, rate), rate))).judged
            for sound in track(sounds, "Calibrating")
        ]
    )
    thresholds = []
    for word in range(len(templates)):
        odds = judged[judged[:, WORD] == word, ODDS]
        highest = np.percentile(odds, IGNORED_SHARE, method="higher") if len(odds) else 0
        thresholds.append(int(np.clip(highest, least, least + MAX_CAUTION)))
    return thresholds


def train_templates(
    dataset: Dataset, bank: BankDesign, board: Board, seed: int, slots: int, estimate: bool
) -> Model:
    front = FrontEnd(bank, slots > 0)
    vocabulary = vocabulary_of(dataset, front, seed)
    lengths = [usual_length(examples) for examples in vocabulary.values()]
    states = share_states(lengths, state_budget(board, len(lengths)))
    templates = fit_vocabulary(list(vocabulary.values()), states, unknown_words(dataset, front))
    parameters = parameters_of(templates, front, thresholds_for(dataset, templates, front), slots)
    info = findings(vocabulary, states, front, bool(dataset.unknown)) if estimate else {}
    return Model(Blueprint("template", tuple(vocabulary), bank, parameters), info)
