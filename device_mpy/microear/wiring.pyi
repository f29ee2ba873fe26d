# `microear build` generates this module from the board and the settings.
from .microphone import Microphone

BOARD: str
LONGEST_TAKE: int
SLOT_FORMAT: int

def microphone() -> Microphone: ...
def clock_hz() -> int: ...
