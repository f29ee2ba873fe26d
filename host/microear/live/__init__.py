"""What a board, or this computer's microphone, hears right now.

Each function returns a generator that never ends; close it to release the port or the microphone.
"""

from collections.abc import Generator

from microear.audio import AnyPath
from microear.errors import MicroearError
from microear.link.ports import board_ports
from microear.live.board import board_audio, board_updates
from microear.live.computer import computer_audio, computer_updates
from microear.live.updates import Frame, Health, Notice, Update
from microear.model import Model, as_model

__all__ = ["Frame", "Health", "Notice", "Update", "board_audio", "computer_audio", "listen"]

COMPUTER = "computer"


def listen(
    model: Model | AnyPath | None = None,
    port: str | None = None,
    *,
    trace: bool = False,
    sensitivity: int | None = None,
) -> Generator[Update, None, None]:
    """Results as they come, `Health` five times a second, and with `trace` every `Frame`.

    `port` is a board's, or "computer". Without it, a board that is plugged in is preferred.
    """
    loaded = None if model is None else as_model(model)
    if port != COMPUTER and (port or board_ports()):
        return board_updates(port, loaded, trace, sensitivity)
    if loaded is None:
        raise MicroearError(
            "Name a model to listen with this computer's microphone, or plug in a board. "
            "If one is plugged in, name its port with --port."
        )
    return computer_updates(loaded, trace, sensitivity)
