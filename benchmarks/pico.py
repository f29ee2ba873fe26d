"""What ten words cost on the emulated Pico, beside a plain viper filter bank in the same run.

python benchmarks/pico.py DATA [--soak MINUTES]
"""

import argparse
import json
from pathlib import Path

import numpy as np
from nano import own_voice_model, paths_of, words_a_second_apart
from scipy import signal

from microear.boards import BOARDS
from microear.engine import Engine
from microear.families import micropython
from microear.model import Model
from microear.targets import open_target
from microear.targets.base import Cost
from microear.targets.machine_code import MachineCode
from microear.targets.rp2040 import measure_on_pico
from microear.tools.pico_emulator import BUSY_CYCLES, CLOCK_HZ, SAMPLES_DELIVERED, run_script
from microear.trace import Samples
from microear_codegen.spec.events import ACCEPTED

PICO = BOARDS["pico"]
PLAIN = """
import machine, micropython, time
from array import array

@micropython.viper
def plain_bank(samples: ptr16, count: int, bands: int, taps: ptr32, state: ptr32):
    for n in range(2, count):
        drive = samples[n] - samples[n - 2]
        for band in range(bands):
            at = 3 * band
            y = (drive * taps[at] - state[at] * taps[at + 1] - state[at + 1] * taps[at + 2]) >> 14
            state[at + 1] = state[at]
            state[at] = y
            state[at + 2] += y if y > 0 else 0 - y

taps = array("i", {taps})
state = array("i", bytes(4 * len(taps)))
began = machine.mem32[{busy}]
plain_bank(DATA, len(DATA) // 2, len(taps) // 3, taps, state)
print(time.ticks_diff(machine.mem32[{busy}], began) / (len(taps) // 3) / (len(DATA) // 2 - 2))
"""
MONITOR = """
import gc, machine, time
gc.collect()
heap = gc.mem_alloc()
from microear import Ear, monitor
board = monitor.Monitor(Ear())
gc.collect()
heap = gc.mem_alloc() - heap
board.ear.reset()
began, since = machine.mem32[{busy}], time.ticks_us()
while machine.mem32[{delivered}] < {samples}:
    board.serve()
cycles = time.ticks_diff(machine.mem32[{busy}], began)
print([cycles / 1.25 / time.ticks_diff(time.ticks_us(), since), heap])
"""
# The microsecond count wraps ten seconds in, and the DMA's count runs down every four seconds.
SOAK = """
import gc, machine, micropython, time
from array import array
from microear import Ear
from microear.adc import ADCMicrophone

def main(heard):
    ADCMicrophone.transfers = 64_000
    time.sleep_ms(2**30 // 1000 - 10_000 - time.ticks_ms())
    with Ear() as ear:
        gc.collect()
        heap, count = gc.mem_alloc(), 0
        micropython.heap_lock()
        while machine.mem32[{delivered}] < {samples}:
            word = ear.poll()
            if word is None:
                time.sleep_ms(ear.wait_ms())
            else:
                heard[count], heard[count + 1] = ear.words.index(word), ear.score
                count += 2
                if count % 40 == 0:
                    print(end=" ")  # a sign of life
        micropython.heap_unlock()
        growth = gc.mem_alloc() - heap
    print([list(heard[:count]), ear.overruns(), growth])

main(array("h", bytes({samples} // 500)))
"""
REGISTERS = {"busy": BUSY_CYCLES, "delivered": SAMPLES_DELIVERED}


def plain_cycles(model: Model, samples: Samples) -> float:
    taps = []
    for centre in model.blueprint.bank.centres():
        top, bottom = signal.iirpeak(min(centre, 3900), 4, model.sample_rate)
        taps += [round(tap * 2**14) for tap in (top[0], *bottom[1:])]
    return float(run_script(PLAIN.format(taps=taps, **REGISTERS), data=samples[:1600].tobytes()))


def costs(model: Model, samples: Samples) -> None:
    plain = plain_cycles(model, samples)
    print(f"a plain viper loop: {plain:.1f} cycles per band and sample")
    band_samples = len(model.blueprint.bank.bands) * model.blueprint.bank.frame_samples
    for form in ("auto", "mpy"):
        files = micropython.library(model, PICO, {"format": form})
        figures = measure_on_pico("replaying(DATA)", files, samples)
        cycles = np.mean(figures["filtering"]) / band_samples
        cpu = np.mean(figures["steps"]) / model.frame_seconds / CLOCK_HZ
        print(
            f"format={form}: {cycles:.1f} cycles per band and sample, {plain / cycles:.1f} times "
            f"as fast; the recogniser alone takes {cpu:.1%} of the CPU"
        )
    for name in ("pico", "pico2", "esp32", "esp32c3"):
        show(name, open_target(name, model).measure(samples))
    show("pico, as machine code", MachineCode("pico", model, None).measure(samples))
    for chip in ("adc", "inmp441", "sph0645"):
        audio = np.repeat(samples, 2) if chip == "sph0645" else samples
        script = MONITOR.format(samples=len(audio) // (1 if chip == "adc" else 3), **REGISTERS)
        files = micropython.library(model, PICO, {"microphone": chip})
        cpu, heap = json.loads(run_script(script, files, audio=audio).splitlines()[-1])
        print(f"pico, answering `listen`, {chip}: {cpu:.1f}% CPU, heap {heap:,} B")


def show(title: str, cost: Cost) -> None:
    print(
        f"{title} ({cost.method}): {cost.cycles_per_band_sample:.1f} cycles, "
        f"{cost.cpu_percent:.1f}% CPU, worst frame {cost.worst_frame_ms:.2f} ms, "
        f"heap {cost.ram_bytes:,} B, flash {cost.flash_bytes:,} B, overruns {cost.overruns}"
    )


def soak(model: Model, samples: Samples, minutes: float) -> None:
    count = round(minutes * 60 * model.sample_rate)
    script = SOAK.format(samples=count, **REGISTERS)
    output = run_script(script, micropython.library(model, PICO, {}), audio=samples)
    heard, overruns, growth = json.loads(output)
    events = Engine(model.blueprint).run(np.resize(samples, count - 1)).events
    expected = events[events[:, 2] == ACCEPTED][:, [1, 3]].ravel().tolist()
    print(
        f"{minutes:g} minutes: {len(heard) // 2} words; words and scores "
        f"{'equal' if heard == expected else 'DIFFER FROM'} the host's {len(expected) // 2}; "
        f"{overruns} overruns; the heap grew by {growth} B"
    )
    if heard != expected or overruns or growth:
        raise SystemExit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--soak", type=float, metavar="MINUTES", help="only listen, for this long")
    args = parser.parse_args()
    model = own_voice_model(args.data)
    paths = paths_of(args.data, range(1))
    if args.soak:
        soak(model, words_a_second_apart(paths), args.soak)
    else:
        costs(model, words_a_second_apart(paths[:3])[: 3 * model.sample_rate])


if __name__ == "__main__":
    main()
