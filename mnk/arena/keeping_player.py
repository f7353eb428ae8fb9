"""A timed player that keeps its agent's answers, and plays back those of an earlier run before it asks again."""

from collections.abc import Sequence

import numpy as np

from mnk.agents.base import Agent
from mnk.agents.faults import Fault
from mnk.arena.kept_answers import KeptAnswer, KeptAnswers, Question
from mnk.arena.timed_player import NO_CELL, Answers, TimedPlayer
from mnk.players.base import Limits, Remark
from mnk.players.randomness import Place, Seed, seed_from
from mnk.rules.board import Board, State
from mnk.rules.games import FaultKind
from mnk.rules.view import View, state_of
from mnk.support.arrays import Counts
from mnk.support.sharing import without_secrets

NO_REMARK = Remark("", 0.0, None)


def timed_player(agent: Agent, board: Board, limits: Limits, kept: KeptAnswers | None) -> TimedPlayer:
    return KeepingPlayer(agent, board, limits, kept) if kept else TimedPlayer(agent, board, limits)


class KeepingPlayer(TimedPlayer):
    def __init__(self, agent: Agent, board: Board, limits: Limits, kept: KeptAnswers) -> None:
        super().__init__(agent, board, limits)
        self._kept = kept
        self._game: int | None = None
        self._seed: Seed | None = None  # of the game
        self._place: Place | None = None  # of its generator after an answer that was played back

    def new_game(self, number: int | None = None) -> None:
        super().new_game()
        self._game = number

    def _begin_game(self, moves: Sequence[int] | None) -> None:
        super()._begin_game(moves)
        if self._seed and self._place:
            self.player.resume(self._seed, self._place)

    def move(self, state: State, moves: Sequence[int] | None, seed: Seed | None) -> int | Fault:
        if seed:
            self._seed, self._place = seed, None
        question = self._game, str(state), seed[3] if seed and self._game is None else 0
        if kept := self._kept.take(question):
            self._is_new_game, self._place = True, kept.place
            return self._played_back(kept)
        began = self.seconds
        answer, self._place = super().move(state, moves, seed), None
        self._keep(question, answer, self.seconds - began, self.player.remark or NO_REMARK)
        return answer

    def answer_many(self, view: View, last_cells: Counts, searches_hangs: bool = True) -> Answers:
        if self.load() or not self.player.is_batched:
            return super().answer_many(view, last_cells, searches_hangs)
        positions = (str(state_of(self.board, stones, NO_CELL)) for stones in view.observation)
        questions = [(self._game, text, seed_from(dice)[3]) for text, dice in zip(positions, view.random, strict=True)]
        found = {row: self._played_back(kept) for row, kept in enumerate(map(self._kept.take, questions)) if kept}
        new, began = np.array([row for row in range(len(questions)) if row not in found], int), self.seconds
        asked = super().answer_many(view.take(new), last_cells[new], searches_hangs)
        for place, row in enumerate(new.tolist()):
            found[row] = asked.faults.get(place) or int(asked.cells[place])
            self._keep(questions[row], found[row], (self.seconds - began) / len(new), NO_REMARK)
        faults = {row: answer for row, answer in found.items() if isinstance(answer, Fault)}
        return Answers(np.array([NO_CELL if row in faults else found[row] for row in sorted(found)], int), faults)

    def _played_back(self, kept: KeptAnswer) -> int | Fault:
        self.seconds, self._cost = self.seconds + kept.seconds, self._cost + kept.cost
        return Fault(FaultKind.ILLEGAL_MOVE, kept.refusal, cell=kept.cell) if kept.refusal else kept.cell

    def _keep(self, question: Question, answer: int | Fault, seconds: float, remark: Remark) -> None:
        """Store an answer. Of the faults only an illegal move is kept, since the machine may have caused any other."""
        if isinstance(answer, Fault) and answer.kind != FaultKind.ILLEGAL_MOVE:
            return
        cell, refusal = (answer.cell, answer.cause) if isinstance(answer, Fault) else (answer, "")
        note, place = remark.note and without_secrets(remark.note), None if self._game is None else remark.place
        self._kept.add(KeptAnswer(*question, cell, refusal, round(seconds, 4), note, remark.cost, place))
