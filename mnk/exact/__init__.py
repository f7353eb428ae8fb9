"""Exact outcome probabilities."""
