"""Games between a person and an agent or another person, apart from how they are shown."""

import functools
import uuid
from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from mnk.agents.base import Agent
from mnk.agents.faults import Fault
from mnk.arena.opponent import Opponent
from mnk.players.base import Limits
from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.support.background import BackgroundThread
from mnk.support.errors import InputError

FIRST_CHOICES = ("human", "computer", "random")
HUMAN = "human"
WIN, LOSS, DRAW = "You win", "You lose", "Draw"


class Match:
    """Agents think in a thread, so that a window stays alive and Ctrl-C is heard."""

    def __init__(
        self,
        board: Board,
        agent: Agent | None,
        seed: int | None,
        limits: Limits | None = None,
        thread: BackgroundThread | None = None,
    ) -> None:
        """Without an `agent`, people play both sides."""
        self.board, self.opponent, self.has_agent = board, agent.name if agent else HUMAN, agent is not None
        self.opponent_word = agent.word if agent else HUMAN
        self.opponent_summary = agent.summary if agent else ""
        self.game_id = uuid.uuid4().hex  # a saved game replaces only an earlier state of itself
        self.human = "X"
        self.people = HUMAN, HUMAN  # the names of X and O, if there is no agent
        self.fault: Fault | None = None
        self.history = [board.start()]
        self._next_history = self.history[:]
        self._undone: list[list[State]] = []
        self._results: list[str | None] = []  # of the earlier games
        self._agent = agent and Opponent(agent, board, limits or Limits())
        self._rng, self._hint_rng = np.random.default_rng(seed).spawn(2)  # a hint leaves a seeded game as it is
        self.thread = thread or BackgroundThread()

    @property
    def state(self) -> State:
        return self.history[-1]

    @property
    def names(self) -> tuple[str, str]:
        """The names of X and O."""
        if not self.has_agent:
            return self.people
        return ("you", self.opponent) if self.human == "X" else (self.opponent, "you")

    @property
    def result(self) -> str | None:
        if not self.has_agent and self.state.winner:
            return f"{self.state.winner} wins"
        if self.fault or self.state.winner == self.human:
            return WIN
        if self.state.winner:
            return LOSS
        return DRAW if self.state.is_over else None

    @property
    def is_humans_turn(self) -> bool:
        return not self.result and (self.state.to_move == self.human or not self.has_agent)

    @property
    def status(self) -> str:
        if self.result:
            return f"{self.result}: {self.opponent} forfeits" if self.fault else self.result
        return f"Your move as {self.state.to_move}" if self.is_humans_turn else f"{self.opponent} is thinking..."

    @property
    def score_line(self) -> str:
        sides = {"you": WIN, self.opponent: LOSS} if self.has_agent else {"X": "X wins", "O": "O wins"}
        results = [*self._results, self.result]
        return f"Score: {', '.join(f'{name} {results.count(won)}' for name, won in (sides | {'drawn': DRAW}).items())}"

    def begin_from(self, states: Sequence[State], is_every_game: bool) -> None:
        """Have the next game, or every game, go on from these positions."""
        self.history, self._next_history = list(states), list(states) if is_every_game else [self.board.start()]

    def take_sides(self, first: str) -> None:
        """`first` says who makes the next move."""
        is_next = first == HUMAN or (first == "random" and self._rng.random() < 0.5)
        self.human = "XO"[(self.state.ply + (not is_next)) % 2]

    def new_game(self) -> None:
        self._results.append(self.result)
        self.history, self.fault, self._undone = self._next_history[:], None, []
        self.game_id = uuid.uuid4().hex

    def play(self, move: Move) -> None:
        self.history.append(self.state.play(move))
        self._undone = []

    def undo(self) -> bool:
        """Take back the person's last move and what followed it, if there is one."""
        turns = [
            index for index, state in enumerate(self.history[:-1]) if state.to_move == self.human or not self.has_agent
        ]
        if turns:
            self._undone.append(self.history[turns[-1] + 1 :])
            self.history, self.fault = self.history[: turns[-1] + 1], None
        return bool(turns)

    def redo(self) -> bool:
        if can_redo := bool(self._undone):
            self.history += self._undone.pop()
        return can_redo

    def retry(self, number: int) -> None:
        """Go back to before the move of that number, and give the person the side that made it."""
        first, last = self.history[0].ply + 1, self.state.ply
        if not first <= number <= last:
            mend = f"; give one from {first} to {last}" if first <= last else ""
            raise InputError(f"there is no move {number}{mend}")
        self._undone.append(self.history[number - first + 1 :])
        self.history, self.fault = self.history[: number - first + 1], None
        self.human = self.state.to_move

    def ask_opponent(self) -> Future[Move | Fault]:
        assert self._agent
        moves = None if self.history[0].ply else [state.last_cell for state in self.history[1:]]
        return self.thread.submit(functools.partial(self._agent, self.state, moves, self._rng))

    def take_answer(self, future: Future[Move | Fault]) -> None:
        if isinstance(answer := future.result(), Fault):
            self.fault = answer
        else:
            self.play(answer)

    def ask_hint(self) -> Future[tuple[Move, str]]:
        from mnk.analysis.hints import hint

        if self.result:
            raise InputError("the game is over")
        return self.thread.submit(functools.partial(hint, self.state, self._hint_rng))
