"""For each task and preset: the networks, what they see, and how they are trained."""

import math
from functools import partial

import numpy as np
import torch

from microear.offline import augment, layers, networks, paper_networks
from microear.offline.features import Features
from microear.offline.loop import Branch, Network, Schedule, Views
from microear.offline.paper_networks import STEPS_PER_PICTURE
from microear.offline.settings import Settings

BATCH = 16
FEWEST_STEPS = 800  # a small data set gets more epochs: CTC learns nothing but blanks at first
TRANSCRIBER_EPOCHS = {"audio": 80, "video": 70, "eeg": 40}
LETTER_EPOCHS = 50
LETTER_NETWORKS = 3
LETTER_BATCH = 8
PAPER_BATCH = 100


def _own_view(name: str, features: Features, rng: augment.Rng) -> Views:
    return (augment.VIEWS[name](features[name], rng),)


def aligned_view(features: Features, rng: augment.Rng = None) -> Views:
    """The papers' input: every stream on one 100 Hz clock from the row's start.

    Streams are cut to the shortest. A picture lasts four steps, and the network repeats it.
    """
    steps = min(
        len(stream) * (STEPS_PER_PICTURE if name == "video" else 1)
        for name, stream in features.items()
    )
    columns = [features[name][:steps] for name in ("audio", "eeg") if name in features]
    frames = np.hstack([np.zeros((steps, 0), np.float32), *columns])
    if "video" not in features:
        return (frames,)
    faces = features["video"][: math.ceil(steps / STEPS_PER_PICTURE)].astype(np.float32)
    return frames, (faces.reshape(*faces.shape[:3], -1) - 128) / 64


def _encoder(name: str, widths: dict[str, int], for_letters: bool) -> layers.Encoder:
    width = 64 if for_letters else 128
    front: layers.AudioFront | layers.VideoFront | layers.FeatureFront
    if name == "audio":
        front = layers.AudioFront(width, stride=2 if for_letters else 4)
    else:
        front = (
            layers.VideoFront(width)
            if name == "video"
            else layers.FeatureFront(widths[name], width)
        )
    return layers.Encoder(front, width, (1, 2, 4) if for_letters else (1, 1, 2, 2, 3, 1))


def _default(
    settings: Settings, widths: dict[str, int], outputs: int, letters: int, rows: int
) -> list[Branch]:
    """A network for each input alone, so that none leans on another and any may be left out."""
    for_letters = settings.task == "letters"
    optimiser = partial(
        torch.optim.AdamW, lr=4e-3, betas=(0.9, 0.98), weight_decay=0.05, fused=True
    )

    def build(name: str) -> Network:
        encoder = _encoder(name, widths, for_letters)
        if for_letters:
            return networks.PooledClassifier(encoder, outputs)
        return networks.CtcNetwork(encoder, outputs, letters)

    branches = []
    for name in settings.inputs:
        usual = LETTER_EPOCHS if for_letters else TRANSCRIBER_EPOCHS[name]
        epochs = settings.epochs or max(usual, FEWEST_STEPS // math.ceil(rows / BATCH))
        schedule = Schedule(epochs, BATCH, optimiser, one_cycle=True)
        names = [f"{name}-{n + 1}" for n in range(LETTER_NETWORKS)] if for_letters else [name]
        view = partial(_own_view, name)
        branches += [Branch(own, (name,), partial(build, name), view, schedule) for own in names]
    return branches


def _paper(settings: Settings, widths: dict[str, int], outputs: int) -> Branch:
    columns = sum(widths.get(name, 0) for name in ("audio", "eeg"))
    adam = partial(torch.optim.Adam, lr=1e-3, fused=True)

    def build() -> Network:
        if settings.preset == "paper-mlp":
            return paper_networks.LetterPerceptron(outputs)
        if settings.task == "letters":
            return paper_networks.LetterRecurrent(outputs)
        if settings.task == "speaker":
            return paper_networks.SpeakerNetwork(columns, outputs)
        three_d, faces = settings.preset == "paper-3d", "video" in widths
        return paper_networks.FusionNetwork(columns, faces, outputs, three_d, settings.full_size)

    if settings.task == "letters":
        # The paper's rate of 0.1 is for each example, and the loss here is a batch's mean.
        # It gives none for the recurrent network, which diverges at that one.
        rate = 0.1 * LETTER_BATCH if settings.preset == "paper-mlp" else 0.05
        descent = partial(torch.optim.SGD, lr=rate, momentum=0.5, fused=True)
        schedule = Schedule(settings.epochs or 300, LETTER_BATCH, descent, good_enough=0.009)
    elif settings.task == "speaker":
        schedule = Schedule(settings.epochs or 300, PAPER_BATCH, adam)
    else:
        schedule = Schedule(
            settings.epochs or 120, PAPER_BATCH if settings.full_size else BATCH, adam
        )
    return Branch("+".join(settings.inputs), settings.inputs, build, aligned_view, schedule)


def branches(
    settings: Settings, widths: dict[str, int], outputs: int, rows: int, letters: int = 0
) -> list[Branch]:
    """`widths` are the features in a frame of each input, and `rows` the training rows."""
    if settings.follows_paper:
        return [_paper(settings, widths, outputs)]
    return _default(settings, widths, outputs, letters, rows)
