"""Costs on the emulated Pico. The host defines the emulator's registers, and appends a call."""

import gc
import json
from array import array
from time import sleep_ms, ticks_diff, ticks_us  # type: ignore[attr-defined]

from machine import mem32

if False:  # for type checkers; a board has no `typing`
    from collections.abc import Callable
    from typing import Any

BUSY_CYCLES = SAMPLES_DELIVERED = LONGEST_AWAKE = 0
FILTERED_BLOCKS = 4  # filtering costs the same whatever is heard


def heap_in_use() -> int:
    gc.collect()
    return gc.mem_alloc()  # type: ignore[attr-defined]


def cycles_of(work: "Callable[[array[int]], object]", data: bytes) -> "list[int]":
    """The cycles that `work` takes for each block of `data`."""
    from microear_model import BLOCK

    counts = []
    for start in range(0, len(data), 2 * BLOCK):
        block = array("H", bytes(data[start : start + 2 * BLOCK]))
        began = mem32[BUSY_CYCLES]
        work(block)
        counts.append(ticks_diff(mem32[BUSY_CYCLES], began))
    return counts


def filtering(data: bytes) -> "list[int]":
    from microear_model import BLOCK, bank_finish, bank_push, reset

    def work(block: "array[int]") -> None:
        bank_push(block)
        bank_finish()

    reset()
    return cycles_of(work, data[: 2 * BLOCK * FILTERED_BLOCKS])


def listen(ear: "Any", counter: int, until: int) -> None:
    while mem32[counter] < until:
        if ear.poll() is None:
            sleep_ms(ear.wait_ms())


def listening(data: bytes, samples: int) -> None:
    """`Ear` on the ADC, as a user's program runs it."""
    heap = heap_in_use()
    from microear import Ear

    with Ear() as ear:
        heap = heap_in_use() - heap
        ear.reset()
        mem32[LONGEST_AWAKE]
        busy = microseconds = 0
        for start in range(0, samples, 8000):  # a second at a time, as the counts wrap
            mark, time = mem32[BUSY_CYCLES], ticks_us()
            listen(ear, SAMPLES_DELIVERED, min(start + 8000, samples))
            busy += ticks_diff(mem32[BUSY_CYCLES], mark)
            microseconds += ticks_diff(ticks_us(), time)
        worst = mem32[LONGEST_AWAKE]
    figures = {"heap": heap, "busy": busy, "microseconds": microseconds, "worst": worst}
    print(json.dumps(figures | {"overruns": ear.overruns(), "filtering": filtering(data)}))


def replaying(data: bytes) -> None:
    """The recogniser alone, with no microphone."""
    heap = heap_in_use()
    import microear_model as model

    heap = heap_in_use() - heap
    model.reset()
    steps = cycles_of(model.step, data)
    print(json.dumps({"heap": heap, "steps": steps, "filtering": filtering(data)}))
