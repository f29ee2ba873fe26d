"""The choices that `--set` offers on a Nano or an Uno, and the header that carries them."""

from collections.abc import Mapping
from typing import TypeVar

from microear.boards import Board
from microear.errors import MicroearError
from microear.families.slots import slot_format
from microear.model import Model
from microear.tools.avr.compiler import CLOCK_HZ
from microear_codegen.generator import default_block
from microear_codegen.spec.chains import SLOT_BYTES

T = TypeVar("T")

SETTINGS = {
    "pin": "the microphone's pin: A0 to A7 on a Nano (default A7), A0 to A5 on an Uno (default A0)",
    "reference": "external (default: AREF wired to 3V3); vcc or internal only with AREF unwired",
    "timer": "1 (default); 2 leaves Servo its timer; 0 leaves Servo, Talkie and tone() theirs",
    "buffer": "milliseconds of audio that can wait to be processed, up to 64",
}
REFERENCES = {"external": 0, "vcc": 1, "internal": 3}  # as ADMUX and analogReference() have them
LONGEST_RING = 512  # samples
EEPROM_BYTES, TAG_BYTES = 1024, 32  # beside each slot, a tag holds its word and a checksum
SHORTEST_PERIOD = 1000  # cycles a sample, which the ADC needs
# Cycles, rounded up: for a band and sample, for a sample alone, and for ten words in a frame.
BAND_CYCLES, CLASSIC_BAND_CYCLES, SAMPLE_CYCLES, MATCHER_CYCLES = 33, 330, 60, 65_000
MOST_LOAD = 0.88


def _choose(settings: Mapping[str, str], name: str, default: str, choices: dict[str, T]) -> T:
    value = settings.get(name, default)
    for text, choice in choices.items():
        if text.lower() == value.lower():
            return choice
    raise MicroearError(f"{name}={value} is not possible here. Choose from: {', '.join(choices)}.")


def _timers(model: Model, board: Board) -> dict[str, int]:
    period, remainder = divmod(CLOCK_HZ, model.sample_rate)
    if remainder or period % 8 or period < SHORTEST_PERIOD:
        raise MicroearError(
            f"The {board.title} cannot sample at exactly {model.sample_rate} Hz. "
            "Train the model at 8000 Hz."
        )
    return {"0": 0, "1": 1} | ({"2": 2} if period <= 2048 else {})


def ring_blocks(model: Model, settings: Mapping[str, str], sketch: bool = False) -> int:
    """Enough by default to ride out the matcher's work on one frame, and a sketch's own."""
    block = default_block(model.blueprint, "avr")
    lengths = {
        f"{1000 * blocks * block / model.sample_rate:g}": blocks
        for blocks in range(2, LONGEST_RING // block + 1)
    }
    if "buffer" in settings:
        return _choose(settings, "buffer", "", lengths)
    slots = model.blueprint.parameters.get("slots", 0)  # the end of a take is a long step too
    if model.kind == "net":  # it spreads its work over two frames
        milliseconds = 16
    elif model.kind != "template" or len(model.words) + slots > 20:
        milliseconds = 24
    elif slots or len(model.words) > 10:
        milliseconds = 20
    else:
        milliseconds = 16 if sketch else 12
    return max(2, milliseconds * max(model.sample_rate, 8000) // 1000 // block)


def check_speed(model: Model, board: Board) -> None:
    """A filter bank that the chip cannot keep up with would lose every word."""
    bank, classic = model.blueprint.bank, model.kind == "classic"
    per_band = CLASSIC_BAND_CYCLES if classic else BAND_CYCLES
    per_sample = len(bank.bands) * per_band + SAMPLE_CYCLES
    per_sample += 0 if classic else MATCHER_CYCLES // bank.frame_samples
    if (load := per_sample * model.sample_rate / CLOCK_HZ) > MOST_LOAD:
        raise MicroearError(
            f"{len(bank.bands)} bands at {model.sample_rate} Hz would take about {load:.0%} of the "
            f"{board.title}'s time. Train with fewer bands or a lower rate, or use a Pico."
        )


def _check_slots(model: Model, board: Board) -> None:
    slots = model.blueprint.parameters.get("slots", 0)
    most = EEPROM_BYTES // (SLOT_BYTES + TAG_BYTES)
    if slots > most:
        raise MicroearError(
            f"The model has {slots} slots, and the {board.title}'s EEPROM holds {most}. "
            f"Train it with --slots {most}."
        )


def header(model: Model, board: Board, settings: Mapping[str, str]) -> str:
    if unknown := sorted(settings.keys() - SETTINGS.keys()):
        known = "".join(f"\n  {name}: {meaning}" for name, meaning in SETTINGS.items())
        raise MicroearError(f"The {board.title} has no setting {unknown[0]!r}. It has:{known}")
    _check_slots(model, board)
    pins = {f"A{channel}": channel for channel in range(8 if board.name == "nano" else 6)}
    values = {
        "BOARD": f'"{board.name}"',
        "CHANNEL": _choose(settings, "pin", board.microphone_pin or "", pins),
        "REFERENCE": _choose(settings, "reference", "external", REFERENCES),
        "TIMER": _choose(settings, "timer", "1", _timers(model, board)),
        "TRAINED_WORDS": len(model.words),
        "SLOT_FORMAT": f"0x{slot_format(model) & 0xFFFF:04X}U",
    }
    defines = "".join(f"#define MICROEAR_{name} {value}\n" for name, value in values.items())
    defines += (
        f"#ifdef ARDUINO\n#define MICROEAR_RING_BLOCKS {ring_blocks(model, settings, True)}\n"
        f"#else\n#define MICROEAR_RING_BLOCKS {ring_blocks(model, settings)}\n#endif\n"
    )
    return (
        "/* Generated by microear. To change a setting, build again with --set. */\n"
        f"#ifndef MICROEAR_SETTINGS_H\n#define MICROEAR_SETTINGS_H\n\n{defines}\n#endif\n"
    )
