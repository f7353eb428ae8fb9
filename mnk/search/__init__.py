"""Compiled searches that choose a move, and the threat analysis that the solver shares."""
