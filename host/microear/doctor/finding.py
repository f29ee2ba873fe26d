from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Literal["ok", "note", "fault"]  # a note needs no action from every user
    detail: str


def judge(check: str, figure: str, remedy: str | None) -> Finding:
    """A fault if there is a remedy."""
    return Finding(check, "fault", f"{figure} {remedy}") if remedy else Finding(check, "ok", figure)
