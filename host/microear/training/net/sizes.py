"""The shape of net that a board has room for."""

from dataclasses import dataclass, replace

from microear.boards import Board
from microear.errors import MicroearError
from microear_codegen.design import BankDesign
from microear_codegen.spec.net import EXTRA_OUTPUTS, HOP

# What is left of half an ATmega328P, and of 1,536 bytes, by the firmware; from the simulator.
AVR_CYCLES_A_SECOND = 7_950_000
AVR_RAM_BYTES = 1000
AVR_CYCLES = {"band and sample": 33, "weight": 12, "channel": 200, "cell": 37}
RAM_BYTES_A_BAND = 10
RAM_BYTES_A_WORD = 3
NARROWEST = 16


@dataclass(frozen=True)
class Shape:
    """`cells` and `smears` have one entry a layer; `spec.net.Layer` gives their meaning."""

    trunk: str  # the shipped weights that training starts from
    width: int
    cells: tuple[int, ...]
    smears: tuple[int, ...]

    @property
    def reach(self) -> int:
        """About how many frames back the net can hear."""
        return HOP * sum(n << smear for n, smear in zip(self.cells, self.smears, strict=True))

    def reaching(self, frames: int) -> "Shape":
        """Trade sharpness in the later layers for memory of longer words."""
        shape = self
        for layer in [*reversed(range(2, len(self.cells)))] * 2:
            if shape.reach < frames:
                smears = (smear + (n == layer) for n, smear in enumerate(shape.smears))
                shape = replace(shape, smears=tuple(smears))
        return shape

    def fits_avr(self, bank: BankDesign, words: int) -> bool:
        bands, layers = len(bank.bands), len(self.cells)
        fan_in = HOP * bands + 2 + (layers - 1) * self.width + words + EXTRA_OUTPUTS
        step = self.width * (
            fan_in * AVR_CYCLES["weight"]
            + layers * AVR_CYCLES["channel"]
            + sum(self.cells) * AVR_CYCLES["cell"]
        )
        sample = step / (HOP * bank.frame_samples) + bands * AVR_CYCLES["band and sample"]
        ram = self.width * (sum(self.cells) + 2) + bands * RAM_BYTES_A_BAND
        return (
            sample * bank.sample_rate <= AVR_CYCLES_A_SECOND
            and ram + words * RAM_BYTES_A_WORD <= AVR_RAM_BYTES
        )


SMALL = Shape("trunk_small", 40, (3, 3, 3, 3, 3, 4), (0, 0, 0, 0, 1, 1))
LARGE = Shape(
    "trunk_large", 56, (3, 4, 4, 6, 4), (0, 0, 0, 1, 1)
)  # about 60 KB of heap as deployed


def shape_for(board: Board, bank: BankDesign, words: int) -> Shape:
    """Boards with viper get the large net. Other interpreters, and unknown chips, the small."""
    if board.family == "micropython":
        return LARGE
    if board.family != "avr":
        return SMALL
    for width in range(SMALL.width, NARROWEST - 1, -1):
        if (shape := replace(SMALL, width=width)).fits_avr(bank, words):
            return shape
    raise MicroearError(
        f"No net for {words} words and {len(bank.bands)} bands fits the {board.title}. "
        "Use fewer of either, or train for a Pico."
    )
