"""Games between a person and an agent, apart from how they are shown."""

import functools
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from mnk.agents.base import Player
from mnk.agents.external.faults import AgentFault
from mnk.agents.mcts import Mcts
from mnk.agents.perfect import MAX_CELLS, Perfect
from mnk.rules.board import Board, Move, State

FIRST_CHOICES = ("human", "computer", "random")
WIN, LOSS, DRAW = "You win", "You lose", "Draw"


def strongest_agent(board: Board) -> Perfect | Mcts:
    return Perfect("perfect") if board.size <= MAX_CELLS else Mcts("mcts")


def _think(requests: queue.SimpleQueue[Any]) -> None:
    while True:
        future, work = requests.get()
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)


class Match:
    """Agents think in a thread, so that a window stays alive and Ctrl-C is heard."""

    def __init__(self, board: Board, opponent: str, make_player: Callable[[], Player], seed: int | None) -> None:
        self.board, self.opponent = board, opponent
        self.score = dict.fromkeys((WIN, LOSS, DRAW), 0)
        self.human = "X"
        self.fault: AgentFault | None = None
        self._history = [board.start()]
        self._player = functools.cache(make_player)
        self._rng, self._hint_rng = np.random.default_rng(seed).spawn(2)  # a hint leaves a seeded game as it is
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=_think, args=(self._requests,), daemon=True).start()

    @property
    def state(self) -> State:
        return self._history[-1]

    @property
    def result(self) -> str | None:
        if self.fault or self.state.winner == self.human:
            return WIN
        return LOSS if self.state.winner else DRAW if self.state.is_over else None

    @property
    def is_humans_turn(self) -> bool:
        return not self.result and self.state.to_move == self.human

    @property
    def score_line(self) -> str:
        return f"Score: you {self.score[WIN]}, {self.opponent} {self.score[LOSS]}, drawn {self.score[DRAW]}"

    def new_game(self, first: str) -> None:
        self.human = "X" if first == "human" or (first == "random" and self._rng.random() < 0.5) else "O"
        self._history, self.fault = [self.board.start()], None

    def play(self, move: Move) -> None:
        self._history.append(self.state.play(move))
        if self.result:
            self.score[self.result] += 1

    def undo(self) -> bool:
        """On the person's turn, take back their last move and its answer, if there is one."""
        if len(self._history) < 3:
            return False
        del self._history[-2:]
        return True

    def _in_thread(self, player: Callable[[], Player], rng: np.random.Generator) -> Future[Move]:
        future: Future[Move] = Future()
        state = self.state
        self._requests.put((future, lambda: player()(state, rng)))
        return future

    def ask_opponent(self) -> Future[Move]:
        return self._in_thread(self._player, self._rng)

    def take_answer(self, answer: Future[Move]) -> None:
        try:
            self.play(answer.result())
        except AgentFault as fault:
            self.fault = fault
            self.score[WIN] += 1

    def hint(self) -> Move:
        return self._in_thread(
            lambda: strongest_agent(self.board).player_for_people(self.board), self._hint_rng
        ).result()
