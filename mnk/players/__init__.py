"""Agents at play: in this process, in a Python process of their own, or as a program."""
