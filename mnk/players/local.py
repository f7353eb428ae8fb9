"""A player in this process: a built-in agent, a live function, or a user's file seen from inside its own process."""

import functools
import threading
from collections.abc import Sequence
from typing import Any

from mnk.agents.base import Agent
from mnk.agents.external.batched import Batched
from mnk.agents.external.calls import Call
from mnk.agents.external.kaggle import Kaggle
from mnk.agents.faults import illegal_move
from mnk.players.base import Player, Remark
from mnk.players.randomness import GameRandom, Place, Seed, seed_globals
from mnk.rules.board import Board, Chooser, State
from mnk.rules.view import View
from mnk.support.answers import MOST_NOTE_LETTERS, Answer
from mnk.support.arrays import Counts
from mnk.support.background import awaited


@functools.lru_cache(maxsize=32)
def _built_in_chooser(agent: Agent, board: Board, thread: int) -> Chooser:
    """Kept for each thread, because it may carry working space."""
    return agent.chooser(board)


def chooser_of(agent: Agent, board: Board) -> Chooser:
    return agent.chooser(board) if agent.is_external else _built_in_chooser(agent, board, threading.get_ident())


class LocalPlayer(Player):
    """Whatever the agent's code raises passes through."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self._random = agent, GameRandom()
        self._board: Board | None = None
        self.rng, self._saves_place = self._random.generator, False

    def load(self, board: Board) -> None:
        if board is not self._board:
            self.choose = chooser_of(self._agent, board)
            self._saves_place = self._agent.may_be_unavailable
            self._board, self.is_batched = board, isinstance(self.choose, Batched)

    def new_game(self, moves: Sequence[int] | None) -> None:
        if isinstance(self.choose, (Call, Kaggle)):
            self.choose.new_game()

    def ask(self, state: State, seed: Seed | None, copy: State | None = None) -> int:
        """The agent is given the `copy` of the state, if there is one."""
        if seed:
            self._random.seed(seed)
        self._question = state, copy, self._random.place if self._saves_place else None
        move = self.choose(copy or state, self.rng)
        if type(move) is not tuple or self._saves_place:
            move = self._unwrapped(awaited(move))
        try:
            return state.cell_of(move)
        except ValueError as error:
            raise illegal_move(error) from None

    def _unwrapped(self, move: Any) -> Any:
        place = self._random.place if self._saves_place else None
        if isinstance(move, Answer):
            self.remark = Remark(str(move.note or "")[:MOST_NOTE_LETTERS], float(move.cost or 0), place)
            return move.move
        self.remark = Remark("", 0.0, place) if place else None
        return move

    def ask_again(self) -> int:
        state, copy, place = self._question
        if place:
            self._random.place = place
        self._saves_place = True
        return self.ask(state, None, copy)

    def resume(self, seed: Seed, place: Place) -> None:
        self._random.seed(seed)
        self._random.place = place

    def ask_many(self, view: View, globals_seed: int | None) -> Counts:
        assert isinstance(self.choose, Batched)
        if globals_seed is not None:
            seed_globals(globals_seed)
        return self.choose.cells(view)

    def problems(self) -> list[str]:
        return self._agent.problems(self.choose)
