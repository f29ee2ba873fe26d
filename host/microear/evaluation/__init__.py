"""Measuring a model on recordings."""
