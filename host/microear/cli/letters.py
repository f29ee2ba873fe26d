"""Recognise spoken letters on the host."""

from functools import partial

from microear.cli import offline

configure = partial(offline.configure, task="letters")
run = offline.run
