"""An analog microphone on an RP2040 or RP2350, sampled by the ADC and stored by DMA."""

import os
from array import array

import micropython
from machine import ADC, Pin, mem32
from microear_model import BLOCK, SAMPLE_RATE
from micropython import const
from rp2 import DMA

from .microphone import Microphone

if False:  # viper's own name, for type checkers
    from builtins import ptr32  # type: ignore[attr-defined]

_BASE, _DREQ = (0x400A0000, 48) if "RP2350" in os.uname().machine else (0x4004C000, 36)
_CS, _FCS, _FIFO, _DIV = _BASE, _BASE + 0x08, _BASE + 0x0C, _BASE + 0x10
_CS_ENABLE = const(1)
_CS_FREE_RUNNING = const(1 << 3)
_CS_READY = const(1 << 8)
_CS_INPUT = const(0xF << 12)
_FCS_EMPTY = const(1 << 8)
_FCS_FEED_DMA = const(1 << 24 | 1 << 3 | 1)
_ADC_CLOCK = const(48_000_000)

# A soft reset does not stop DMA, so a ring on the heap would go on overwriting the next program.
# This one is the upper half of the USB controller's RAM; the serial port uses the lowest quarter.
_RING = 0x50100800
_RING_BITS = const(11)
_RING_SAMPLES = const(1024)
_SAFE_SAMPLES = const(1008)


@micropython.viper
def _narrow(block: ptr32, position: int, count: int) -> int:
    """Copy from the ring, eight samples at a time, from 12 bits to 10. Returns where it stopped."""
    mask = 0x03FF03FF
    start = int(ptr32(_RING))
    end = int(block) + 2 * count
    while int(block) < end:
        source = ptr32(2 * position + start)
        block[0] = source[0] >> 2 & mask
        block[1] = source[1] >> 2 & mask
        block[2] = source[2] >> 2 & mask
        block[3] = source[3] >> 2 & mask
        block = ptr32(int(block) + 16)
        position = (position + 8) & (_RING_SAMPLES - 1)
    return position


def _halt(dma: DMA) -> None:
    dma.ctrl = dma.pack_ctrl(enable=False)
    dma.active(0)


def _claim_last_channel() -> DMA:
    """Other drivers take the first free channel, so one left running here is in nobody's way."""
    channels = [DMA()]
    try:
        while True:
            channels.append(DMA())
    except OSError:
        pass
    for dma in channels:
        if dma.read == _FIFO:
            _halt(dma)
    for dma in channels[:-1]:
        dma.close()
    return channels[-1]


class ADCMicrophone(Microphone):
    backlog = _RING_SAMPLES // BLOCK
    transfers = (1 << 28) - 1  # the largest count that both chips have; it is renewed at half

    def __init__(self, pin: int = 26) -> None:
        if not (26 <= pin <= 29 or 40 <= pin <= 47):
            raise ValueError("the ADC reads GPIO 26 to 29, or 40 to 47 on an RP2350B")
        self._pin = pin
        self._input = (pin - (26 if pin < 40 else 40)) << 12
        self._block = array("H", bytes(2 * BLOCK))
        self._dma: DMA = None
        self.caught_up = False

    def start(self) -> None:
        self.stop()
        ADC(Pin(self._pin))
        self._dma = _claim_last_channel()
        self._stop_converting()
        self._running = self._dma.pack_ctrl(
            size=1, inc_read=False, treq_sel=_DREQ, ring_sel=True, ring_size=_RING_BITS
        )
        self._stopped = self._dma.pack_ctrl(default=self._running, enable=False)
        self._position = 0  # in the ring, of the next sample to read
        self._mark = self.transfers  # what the DMA's count was before it stored that sample
        self._dma.config(
            read=_FIFO, write=_RING, count=self.transfers, ctrl=self._running, trigger=True
        )
        mem32[_FCS] = _FCS_FEED_DMA
        mem32[_DIV] = (_ADC_CLOCK * 256 + SAMPLE_RATE // 2) // SAMPLE_RATE - 256
        mem32[_CS] = self._input | _CS_FREE_RUNNING | _CS_ENABLE

    def stop(self) -> None:
        if self._dma:
            _halt(self._dma)
            self._dma.close()
            self._dma = None
            self._stop_converting()

    def _stop_converting(self) -> None:
        mem32[_CS] = _CS_ENABLE
        while not mem32[_CS] & _CS_READY:
            pass
        while not mem32[_FCS] & _FCS_EMPTY:
            mem32[_FIFO]
        mem32[_FCS] = 0
        mem32[_DIV] = 0

    def read(self) -> "array[int] | None":
        count = self._dma.count
        waiting = self._mark - count
        if waiting < BLOCK:
            self.wait_ms = (BLOCK - waiting) * 1000 // SAMPLE_RATE + 1
            return None
        if waiting > _SAFE_SAMPLES or mem32[_CS] & _CS_INPUT != self._input:
            # Reading another pin with machine.ADC switches the input, and does not switch it back.
            mem32[_CS] = self._input | _CS_FREE_RUNNING | _CS_ENABLE
            self.overruns += 1
            self._renew()
            skipped = (self._mark - self._dma.count) & ~7
            self._position = (self._position + skipped) & (_RING_SAMPLES - 1)
            self._mark -= skipped
            self.wait_ms = 0
            return None
        self._position = _narrow(self._block, self._position, BLOCK)
        self._mark -= BLOCK
        self.wait_ms = (2 * BLOCK - waiting) * 1000 // SAMPLE_RATE
        self.caught_up = self.wait_ms > 1
        if count < self.transfers >> 1:
            self._renew()
        return self._block

    def discard(self) -> None:
        if self._dma:
            self.start()

    def _renew(self) -> None:
        """Wind the count up again. The ADC's own queue of four samples bridges the gap."""
        dma = self._dma
        dma.ctrl = self._stopped
        self._mark += self.transfers - dma.count
        dma.active(0)
        dma.count = self.transfers
        dma.ctrl = self._running
        dma.active(1)
