"""Measurements of speed and of the statistics. Each module is a command: python -m benchmarks.NAME."""
