"""m,n,k games: the rules, agents, fast playouts, exact odds, a solver, an audit and environments to train in."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mnk.rules.board import Board, State
from mnk.support.answers import Answer, Unavailable

if TYPE_CHECKING:
    from mnk import env
    from mnk.analysis.auditing import audit
    from mnk.arena.batch import simulate
    from mnk.env.vector import Env
    from mnk.exact.odds import exact_odds
    from mnk.solver.answers import solve
    from mnk.solver.many import solve_many

__all__ = [
    "Answer",
    "Board",
    "Env",
    "State",
    "Unavailable",
    "audit",
    "env",
    "exact_odds",
    "simulate",
    "solve",
    "solve_many",
]

# Loaded on use, so that the console game starts without Numba's import time.
_HOMES = {
    "Env": "mnk.env.vector",
    "audit": "mnk.analysis.auditing",
    "exact_odds": "mnk.exact.odds",
    "simulate": "mnk.arena.batch",
    "solve": "mnk.solver.answers",
    "solve_many": "mnk.solver.many",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'mnk' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name) if name in _HOMES else import_module(f"mnk.{name}")


def __dir__() -> list[str]:
    return __all__
