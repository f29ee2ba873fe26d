"""Measuring a model on recordings."""

from microear.evaluation.measuring import evaluate
from microear.evaluation.outcome import Evaluation

__all__ = ["Evaluation", "evaluate"]
