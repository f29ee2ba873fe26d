"""Spoken words on MicroPython, CircuitPython and Blinka: `for word in Ear(): print(word)`."""

from .ear import Ear

__all__ = ["Ear"]
