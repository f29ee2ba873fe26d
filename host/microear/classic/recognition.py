"""Recognising and scoring the takes of a takes file."""

from dataclasses import replace
from pathlib import Path

from microear.boards import BOARDS
from microear.classic import sketch
from microear.classic.stages import match
from microear.classic.takes import read_takes
from microear.errors import MicroearError
from microear.model import Model
from microear.recognition import DEFAULT_SENSITIVITY, Result, check_sensitivity, result_of
from microear_codegen.spec.classic import SEGMENT_SAMPLES, SEGMENTS
from microear_codegen.spec.events import ACCEPTED


def recognise_takes(
    model: Model, path: Path, on: str, sensitivity: int | None
) -> list[tuple[str, Result]]:
    """Each take's word and result, in order, timed as if the takes followed one another."""
    takes = read_takes(path)
    if model.kind != "classic":
        raise MicroearError(
            f"{path} holds band counts, not audio, which only a classic model can use. "
            "Train one on a takes file."
        )
    if takes.bands != len(model.blueprint.bank.bands):
        raise MicroearError(
            f"{path} has {takes.bands} bands and the model {len(model.blueprint.bank.bands)}. "
            "Record both with the same Coeffs.h."
        )
    if on.lower() in (*BOARDS, "micropython"):
        raise MicroearError(
            f"{path} holds no audio to play to {on}. Use the host, or the port of a board that "
            "runs Balch's sketch."
        )
    check_sensitivity(sensitivity)
    said = takes.in_order()
    utterances = [take for _, take in said]
    if on == "host":
        events = match(
            model.blueprint, utterances, DEFAULT_SENSITIVITY if sensitivity is None else sensitivity
        ).tolist()
    else:  # his sketch never rejects, and does not report its distance
        events = [[index, ACCEPTED, 0, 0, 0] for index in sketch.recognise(on, model, utterances)]
    seconds = SEGMENTS * SEGMENT_SAMPLES / model.sample_rate
    results = []
    for number, ((word, _), event) in enumerate(zip(said, events, strict=True)):
        start, end = round(number * seconds, 4), round((number + 1) * seconds, 4)
        result = result_of(model, [0, *event], str(path))
        results.append((word, replace(result, start=start, end=end, at=end)))
    return results
