"""Models with slots for words that are taught on the board."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from microear.errors import MicroearError
from microear.model import Model
from microear.words import check_word_count, clean_word
from microear_codegen.spec.chains import MIN_STATES, SLOT_BYTES, SLOT_HEADER, SLOT_STATES, STATES
from microear_codegen.spec.embedding import DIMENSIONS


def fold_slots(model: Model, slots: Mapping[str, bytes]) -> Model:
    """The model with these enrolled words after its own. They score just as they did in a slot."""
    if model.kind != "template" or not model.blueprint.parameters["slots"]:
        raise MicroearError("This model has no slots. Name the one that is on the board.")
    parameters = model.blueprint.parameters
    words = list(model.words)
    headers: list[int] = []
    directions: list[int] = []
    for text, slot in slots.items():
        word = clean_word(text, "An enrolled word")
        if word in words:
            raise MicroearError(f'The model has "{word}" already. Give the new word another name.')
        if len(slot) != SLOT_BYTES or not MIN_STATES <= slot[STATES] <= SLOT_STATES:
            raise MicroearError(f'The slot of "{word}" is empty or damaged. Enrol it again.')
        words.append(word)
        headers += slot[: len(SLOT_HEADER)]
        stored = np.frombuffer(slot, np.uint8, slot[STATES] * DIMENSIONS, len(SLOT_HEADER))
        directions += (stored.astype(int) - 128).clip(-127, 127).tolist()
    check_word_count(len(words) + parameters["slots"], "The model, with its slots,")
    thresholds = parameters["decision"]["thresholds"]
    folded = parameters | {
        "headers": parameters["headers"] + headers,
        "directions": parameters["directions"] + directions,
        "decision": parameters["decision"]
        | {"thresholds": thresholds + thresholds[-1:] * len(slots)},
    }
    info = {"board": model.info.get("board"), "notes": [f"{len(slots)} words came from a board."]}
    return Model(replace(model.blueprint, words=tuple(words), parameters=folded), info)
