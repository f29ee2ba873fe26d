import ast

import numpy as np

from microear.boards import BOARDS
from microear.engine import Engine
from microear.recognition import results

PICO = BOARDS["pico"]
LIMITS = {"cycles_per_band_sample": 36, "cpu_percent": 8, "ram_bytes": 32 * 1024}

# For scripts: a microphone that plays DATA, `chunk` blocks to each poll.
PLAYER = """
from array import array
import microear_model as model
from microear import Ear
from microear.microphone import Microphone

class Player(Microphone):
    def __init__(self, start=0, stop=len(DATA) // 2):
        size = 2 * model.BLOCK
        self.blocks = [array("H", bytes(DATA[at : at + size]))
                       for at in range(2 * start, 2 * stop - size + 1, size)]
        self.played = 0
        self.ended = False

    def read(self):
        if self.played == len(self.blocks):
            self.ended = True
            return None
        self.played += 1
        return self.blocks[self.played - 1]
"""


def printed(output):
    """The Python value on each line."""
    return [ast.literal_eval(line) for line in output.splitlines()]


def words_on_host(model, samples):
    trace = Engine(model.blueprint).run(np.asarray(samples, np.uint16))
    return [result.word for result in results(model, trace) if result.word]
