"""Talking to a board that runs microear's firmware."""

from microear.link.session import Link, LinkLostError, confirm

__all__ = ["Link", "LinkLostError", "confirm"]
