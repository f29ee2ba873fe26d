"""Collecting takes: what to ask for, cutting it from a live stream, and keeping it."""
