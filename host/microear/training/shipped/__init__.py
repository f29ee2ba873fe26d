"""The weights that every template model starts from, and the programs that fit them.

    python -m microear.training.shipped.fit_embedding DATA
    python -m microear.training.shipped.fit_verifier DATA

CREDITS.md names the recordings. `corpus` says which of them are left out, for the benchmark.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any


def path_of(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.json")


@cache
def load(name: str) -> dict[str, Any]:
    return json.loads(path_of(name).read_text(encoding="ascii"))


def save(name: str, weights: dict[str, Any]) -> None:
    path_of(name).write_text(json.dumps(weights, separators=(",", ":")) + "\n", encoding="ascii")
