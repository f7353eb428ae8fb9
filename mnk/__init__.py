"""m,n,k games: the rules, agents, fast playouts, exact odds and a solver."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mnk.rules.board import Board, State

if TYPE_CHECKING:
    from mnk.arena.batch import simulate
    from mnk.exact.odds import exact_odds
    from mnk.solver.solving import solve

__all__ = ["Board", "State", "exact_odds", "simulate", "solve"]

# Loaded on use, so that the console game starts without NumPy's and Numba's import time.
_HOMES = {"simulate": "mnk.arena.batch", "exact_odds": "mnk.exact.odds", "solve": "mnk.solver.solving"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mnk' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
