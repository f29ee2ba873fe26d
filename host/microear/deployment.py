"""Installing a model on a board, real or emulated."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from microear import audio
from microear.audio import AnyPath
from microear.boards import find_board
from microear.building import family_of
from microear.model import Model, as_model
from microear.trace import Samples

LONGEST_EMULATED_SECONDS = 1800


def deploy(
    model: Model | AnyPath,
    board: str,
    port: str | None = None,
    settings: Mapping[str, str] | None = None,
) -> None:
    """Install the model and start the board listening. Without `port`, the board is looked for."""
    chosen = find_board(board)
    family_of(chosen).deploy(as_model(model), chosen, port, dict(settings or {}))


def emulate(board: str, sound: AnyPath | Samples | None = None) -> AbstractContextManager[Any]:
    """A blank emulated board whose microphone loops `sound`. What it yields has a `port`."""
    chosen = find_board(board)
    if sound is not None and not isinstance(sound, np.ndarray):
        recording = audio.read(sound, max_seconds=LONGEST_EMULATED_SECONDS)
        sound = audio.with_tail(audio.to_samples(recording))
    return family_of(chosen).emulate(chosen, sound)
