"""Templates, with the shipped weights, as the parameters that `spec.template` takes."""

from collections.abc import Sequence
from typing import Any

from microear.training.hearing import FrontEnd
from microear.training.templates import Template
from microear.training.wake import policy_parameters

WAIT_SECONDS = 0.18  # after a word, to hear whether more follows
Tables = dict[str, list[int]]


def template_tables(templates: Sequence[Template]) -> Tables:
    return {
        "headers": [field for template in templates for field in template.header],
        "directions": [int(n) for template in templates for n in template.directions.flat],
    }


def network_tables(front: FrontEnd, tuned: Tables | None = None) -> Tables:
    """The embedding's neurons, which are the shipped ones unless `tuned`, then the verifier's."""
    embedding, verifier = tuned or front.embedding()["network"], front.weights("verifier")
    return {name: embedding[name] + verifier[name] for name in ("weights", "biases")}


def parameters_of(
    templates: Sequence[Template],
    front: FrontEnd,
    thresholds: Sequence[int] | None = None,
    slots: int = 0,
    tuned: Tables | None = None,
) -> dict[str, Any]:
    bank, embedding = front.bank, front.embedding()
    network = embedding["network"] | network_tables(front, tuned)
    return {
        "embedding": {**embedding, "network": network},
        **template_tables(templates),
        "slots": slots,
        "decision": {
            "wait": max(round(WAIT_SECONDS * bank.sample_rate / bank.frame_samples), 2),
            "thresholds": [*(thresholds or [0] * len(templates)), 0],
        },
        "policy": policy_parameters((), bank),
    }
