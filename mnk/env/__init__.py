"""Environments to train in: many games at once, and adapters for Gymnasium and PettingZoo."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mnk.env.positions import after, states_of, view_of
from mnk.rules.board import Board
from mnk.rules.view import View
from mnk.support.errors import RunError

if TYPE_CHECKING:
    from mnk.env.for_gymnasium import GymnasiumEnv
    from mnk.env.for_pettingzoo import PettingZooEnv

__all__ = ["View", "after", "gymnasium_env", "pettingzoo_env", "states_of", "view_of"]
MISSING = 'this needs the package {}; install the extra, as in pip install -e ".[rl]"'


def gymnasium_env(
    board: Board | str, opponent: object = "ai2", first: str = "random", render_mode: str | None = None
) -> GymnasiumEnv:
    """A Gymnasium environment of one game at a time against `opponent`."""
    try:
        from mnk.env.for_gymnasium import GymnasiumEnv
    except ModuleNotFoundError as error:
        raise RunError(MISSING.format(error.name)) from None
    return GymnasiumEnv(board, opponent, first, render_mode)


def pettingzoo_env(board: Board | str, render_mode: str | None = "ansi") -> PettingZooEnv:
    """A PettingZoo environment of one game at a time, with both sides played by the caller."""
    try:
        from mnk.env.for_pettingzoo import PettingZooEnv
    except ModuleNotFoundError as error:
        raise RunError(MISSING.format(error.name)) from None
    return PettingZooEnv(board, render_mode)
