"""Progress of long work, always on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def track(items: Iterable[T], label: str, total: float | None = None) -> Iterable[T]:
    """Show a bar once the work has taken a second; a log gets a line every ten."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(items, desc=label, total=total, delay=1, mininterval=interval, leave=False)
