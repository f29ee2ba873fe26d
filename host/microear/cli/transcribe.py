"""Transcribe audio, video or EEG on the host."""

from functools import partial

from microear.cli import offline

configure = partial(offline.configure, task="transcribe")
run = offline.run
