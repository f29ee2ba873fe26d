"""Models that run on the host: letters, speaker identification and transcription.

model = train("train.tsv", Settings("speaker"), "people.model")
print(model.evaluate("test.tsv").score.describe())
"""

from typing import TYPE_CHECKING, Any

from microear.errors import import_extra
from microear.offline.settings import Noise, Settings

if TYPE_CHECKING:
    from microear.offline.model import OfflineModel, train
    from microear.offline.papers import reproduce

__all__ = ["Noise", "OfflineModel", "Settings", "reproduce", "train"]

_HOMES = {"OfflineModel": "model", "train": "model", "reproduce": "papers"}


def __getattr__(name: str) -> Any:
    """PyTorch and the rest load on first use, and their absence names the extra."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_extra(f"{__name__}.{_HOMES[name]}", "offline"), name)
