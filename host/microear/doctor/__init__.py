"""Checks of the tools, the port and the microphone, each with what to change."""

from collections.abc import Iterator

from microear.doctor.finding import Finding
from microear.doctor.signal import examine_signal
from microear.doctor.sources import examine_board, examine_computer
from microear.doctor.tools import examine_tools
from microear.errors import MicroearError
from microear.link.ports import board_ports, find_port
from microear.live import COMPUTER

__all__ = ["Finding", "diagnose", "examine_signal"]

SHORTEST_SECONDS, LONGEST_SECONDS = 1, 60


def diagnose(port: str | None = None, seconds: float = 4) -> Iterator[Finding]:
    """`port` is a board's, or "computer". Without it, a board that is plugged in is preferred."""
    if not SHORTEST_SECONDS <= seconds <= LONGEST_SECONDS:
        raise MicroearError(
            f"Listen for {SHORTEST_SECONDS} to {LONGEST_SECONDS} seconds, not {seconds:g}."
        )
    yield from examine_tools()
    if port is None and not board_ports():
        yield Finding("port", "note", "No board is plugged in, so this computer is checked.")
        port = COMPUTER
    try:
        if port == COMPUTER:
            yield from examine_computer(seconds)
        else:
            yield from examine_board(port or find_port(), seconds)
    except MicroearError as error:
        yield Finding("microphone" if port == COMPUTER else "port", "fault", str(error))
