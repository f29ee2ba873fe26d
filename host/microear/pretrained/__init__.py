"""Models that work before anything is recorded. CREDITS.md names the recordings behind them."""

from pathlib import Path

NAMES = ("digits", "commands")


def path_of(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.json")
