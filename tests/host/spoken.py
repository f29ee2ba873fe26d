"""Synthesised takes, and what a model makes of them."""

from pathlib import Path

import numpy as np

from microear import demo
from microear.audio import to_samples, with_tail
from microear.datasets import Take
from microear.recognition import run_clips


def takes_of(words, count=3, seed=0):
    random = np.random.default_rng(seed)
    return [Take(w, "", Path(), demo.say(w, random)) for w in words for _ in range(count)]


def heard(model, takes):
    clips = [with_tail(to_samples(take.audio)) for take in takes]
    return [[r.word for r in results if r.word] for results in run_clips(model, clips)]
