"""MicroPython and CircuitPython sources, shipped as data."""
