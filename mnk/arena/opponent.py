"""An agent that plays one game at a time against a person or another manager's engine."""

from collections.abc import Sequence

import numpy as np

from mnk.agents.base import Agent
from mnk.agents.faults import Fault
from mnk.arena.timed_player import TimedPlayer
from mnk.players.base import Limits
from mnk.players.local import LocalPlayer
from mnk.players.randomness import seed_from
from mnk.rules.board import Board, State
from mnk.rules.grid import Move


class Opponent:
    def __init__(self, agent: Agent, board: Board, limits: Limits) -> None:
        self._timed = TimedPlayer(agent.for_people(), board, limits)

    def __call__(self, state: State, moves: Sequence[int] | None, rng: np.random.Generator) -> Move | Fault:
        """`moves` are the cells played so far, if their order is known."""
        with self._timed as timed:
            if isinstance(timed.player, LocalPlayer) and not timed.agent.is_external:
                timed.player.rng = rng
                cell = timed.move(state, moves, None)
            else:
                cell = timed.answer(state, moves, seed_from(rng.random()))
        return cell if isinstance(cell, Fault) else state.board.cells[cell]
