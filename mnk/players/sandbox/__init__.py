"""Confines other people's code on Linux: what it may reach, how that is enforced, and how much it may take."""
