"""The weights that every template model and net starts from, and the programs that fit them.

docs/recogniser.md has the commands, and CREDITS.md names the recordings. `corpus` says which of
them the benchmark keeps. The `slot_` files must never change: enrolled words depend on them.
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
