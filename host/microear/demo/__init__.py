"""A tour of the product that needs no recordings and no board."""

from microear.demo.voice import WORDS, say, write_takes

__all__ = ["WORDS", "say", "write_takes"]
