"""Identify people by voice or EEG on the host."""

from functools import partial

from microear.cli import offline

configure = partial(offline.configure, task="speaker")
run = offline.run
