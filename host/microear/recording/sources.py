"""Live audio from a board or from this computer, in one form."""

import contextlib
from collections.abc import Generator

from microear import audio, live
from microear.audio import DEFAULT_RATE, Audio


def live_audio(port: str | None) -> Generator[Audio, None, None]:
    """`port` is a board's, "computer", or None to find the board. An empty block marks a gap."""
    if port == live.COMPUTER:
        yield from live.computer_audio(DEFAULT_RATE)
        return
    with contextlib.closing(live.board_audio(port)) as blocks:
        yield from map(audio.from_samples, blocks)
