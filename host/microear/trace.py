"""What a recogniser did on one clip, in the same form for every target."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.uint16]  # 0..1023, at the model's rate


@dataclass(frozen=True)
class Trace:
    frames: NDArray[np.int32]  # (frames, bands)
    scores: NDArray[np.int32]  # (frames, words)
    events: NDArray[np.int32]  # (events, 1 + EVENT_FIELDS): the frame's index, then the fields
