"""Teach a cheap board your own spoken words. Names load on first use, so importing is instant."""

import importlib
from typing import TYPE_CHECKING, Any

from microear.errors import MicroearError, MissingToolError

if TYPE_CHECKING:
    from microear.building import build
    from microear.checking import check
    from microear.comparison import compare
    from microear.datasets import Dataset, Take
    from microear.deployment import deploy, emulate
    from microear.evaluation import evaluate
    from microear.live import listen
    from microear.model import Model
    from microear.recognition import Result, recognize
    from microear.recording.synthesis import synthesise
    from microear.training import train

# No module shares a name with a function: importing it would replace the function.
_HOMES = {
    "Dataset": "datasets",
    "Model": "model",
    "Result": "recognition",
    "Take": "datasets",
    "build": "building",
    "check": "checking",
    "compare": "comparison",
    "deploy": "deployment",
    "emulate": "deployment",
    "evaluate": "evaluation",
    "listen": "live",
    "recognize": "recognition",
    "synthesise": "recording.synthesis",
    "train": "training",
}
__all__ = [
    "Dataset",
    "MicroearError",
    "MissingToolError",
    "Model",
    "Result",
    "Take",
    "build",
    "check",
    "compare",
    "deploy",
    "emulate",
    "evaluate",
    "listen",
    "recognize",
    "synthesise",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'microear' has no attribute {name!r}")
    return getattr(importlib.import_module(f"microear.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
