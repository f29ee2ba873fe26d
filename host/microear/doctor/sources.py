"""Timing a source, and taking a few seconds of its signal."""

import contextlib
from collections.abc import Iterator

import numpy as np

from microear.audio import from_samples
from microear.doctor.finding import Finding, judge
from microear.doctor.signal import examine_signal
from microear.link import Link
from microear.link.ports import is_socket
from microear.live.board import audio_blocks, messages
from microear.live.computer import Microphone
from microear.live.updates import NO_REFERENCE, OVERRUNS, RateMeter
from microear.progress import note
from microear.protocol import Status

TIMING_SECONDS = 3


def _ask_for_words(seconds: float) -> None:
    note(f"Say a word or two, as you would to the board. Listening for {seconds:g} s...")


def _rate(meter: RateMeter) -> Finding:
    if meter.mismatch:
        return Finding("rate", "fault", meter.mismatch)
    return Finding("rate", "ok", f"{meter.rate:,.0f} Hz timed, {meter.claimed:,.0f} Hz claimed.")


def examine_board(port: str, seconds: float) -> Iterator[Finding]:
    with Link(port) as link:
        yield Finding("port", "ok", f"{port} is a {link.board} that knows: {link.vocabulary}")
        rate = link.hello.sample_rate
        meter = RateMeter(rate)
        for status in (message for message in messages(link) if isinstance(message, Status)):
            meter.count(status.samples)
            if meter.seconds >= TIMING_SECONDS or is_socket(port):
                break
        if not status.has_reference:
            yield Finding("reference", "fault", NO_REFERENCE)
            return
        load = f"CPU {status.load / 10:.0f}%, {status.overruns} overruns."
        yield judge("load", load, OVERRUNS if status.overruns else None)
        if is_socket(port):
            yield Finding("rate", "note", "Not timed: an emulated board keeps its own time.")
        else:
            yield _rate(meter)
        _ask_for_words(seconds)
        samples = np.zeros(0, np.uint16)
        for block in audio_blocks(link):
            samples = np.concatenate([samples, block])
            if len(samples) >= seconds * rate:
                break
    yield from examine_signal(from_samples(samples), rate)


def examine_computer(seconds: float) -> Iterator[Finding]:
    microphone = Microphone()
    yield Finding("microphone", "ok", microphone.name)
    meter, pieces, count = RateMeter(microphone.rate), [], 0
    _ask_for_words(seconds)
    with contextlib.closing(microphone.blocks()) as blocks:
        for block in blocks:
            pieces.append(block)
            count += len(block)
            if count > microphone.rate / 4:  # a sound card starts with a burst
                meter.count(microphone.delivered)
            if count >= seconds * microphone.rate and meter.seconds >= TIMING_SECONDS:
                break
    yield _rate(meter)
    yield from examine_signal(np.concatenate(pieces), microphone.rate, on_board=False)
