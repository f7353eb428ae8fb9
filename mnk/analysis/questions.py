"""The one path of an audit: put positions to the agent, have its answers judged, and keep the verdicts."""

from __future__ import annotations

import functools
import queue
import time
from collections.abc import Callable, Sequence
from enum import Enum
from typing import NamedTuple, TypeVar

import numpy as np

from mnk.agents.faults import Fault
from mnk.analysis.fixed_sets import Line, Position
from mnk.analysis.judge import Judge
from mnk.analysis.verdicts import Verdict
from mnk.arena.timed_player import TimedPlayer
from mnk.players.randomness import seed_from
from mnk.rules.board import State
from mnk.rules.games import FaultKind
from mnk.rules.grid import Move
from mnk.rules.view import view_of
from mnk.solver.small import PLAIN_CELLS
from mnk.support.threads import in_threads

MOST_TIMEOUTS, MOST_CRASHES = 20, 100  # each costs move_timeout, or a new process
CALL_GROWTH, CALL_SHARE = 4, 1 / 8  # a call of choose_many grows while it takes less than this of move_timeout
WIDE_SEED = 1 << 127  # with which the global generators are seeded quickest
Answer = Move | Fault
Item = TypeVar("Item")
Result = TypeVar("Result")


class Source(Enum):
    TRIAL = "the first trial"
    GAMES = "whole games"
    MISTAKE_SET = "the set for the mistake rate"
    ACCURACY_SET = "the set for the accuracy"
    WALK = "the walk"
    TACTICS = "the tactics"


class Question(NamedTuple):
    state: State
    line: Line
    random: float  # from which the agent's random numbers follow
    earlier: Question | None = None  # its turn before this one, if its own moves led here


class Finding(NamedTuple):
    source: Source
    question: Question
    verdict: Verdict

    @property
    def is_from_play(self) -> bool:
        return self.source in (Source.GAMES, Source.WALK)


def is_same(one: Answer | None, other: Answer | None) -> bool:
    return one.kind == other.kind if isinstance(one, Fault) and isinstance(other, Fault) else one == other


@functools.lru_cache(maxsize=1 << 16)
def _plain_verdict(state: State, last_move: Move | None, move: Move) -> Verdict:
    """A cached verdict, since on the smallest boards a whole class is asked the same questions.

    Equal states may differ in `last_move`.
    """
    return Judge(state.board).verdict(state, move, 0)


class Questioner:
    def __init__(self, timed: TimedPlayer, seed: int, helpers: Sequence[TimedPlayer] = ()) -> None:
        """`helpers` are more processes of the same agent, which answer side by side with it."""
        self.timed, self.board, self.judge = timed, timed.board, Judge(timed.board)
        self._players, self._call_size = [timed, *helpers], 1
        self.rng = np.random.default_rng([seed, 1])
        self.findings: list[Finding] = []
        self.varies = False  # whether it has been seen to answer one question in two ways
        self.remembers = False  # whether its answers depend on having seen the game so far
        self.gave_up: set[Source] = set()
        # One that is shown only the stones can neither read the last move nor rely on the order of questions.
        self.sees_only_stones = timed.player.is_batched or timed.agent.sees_only_stones
        self._first_answers: dict[object, tuple[Question, Answer]] = {}
        self.begin(Source.TRIAL)

    def begin(self, source: Source) -> None:
        self._source, self._asked, self._timeouts, self._crashes = source, 0, 0, 0

    def key(self, state: State, line: Line) -> object:
        """What two questions share if the agent cannot tell them apart."""
        if self.remembers:
            return line
        return state.marks if self.sees_only_stones else (state.marks, state.last_move)

    def questions(self, positions: Sequence[Position]) -> list[Question]:
        for position in positions if not self.judge.knows_all else ():
            self.judge.learn(position.state, position.value, position.move_values)
        randoms = self.rng.random(len(positions)).tolist()
        return [
            Question(position.state, position.line, random) for position, random in zip(positions, randoms, strict=True)
        ]

    def each(self, work: Callable[[Item, TimedPlayer], Result], items: Sequence[Item]) -> list[Result]:
        """The work on each item, with one of the agent's processes to itself."""
        if len(self._players) == 1 or len(items) < 2:
            return [work(item, self.timed) for item in items]
        idle = queue.SimpleQueue[TimedPlayer]()
        for timed in self._players:
            idle.put(timed)

        def with_a_player(item: Item) -> Result:
            timed = idle.get()
            try:
                return work(item, timed)
            finally:
                idle.put(timed)

        return in_threads(with_a_player, items, len(self._players))

    def put(self, question: Question, timed: TimedPlayer | None = None) -> Answer | None:
        """Ask just this. None once hangs or crashes have cost so much that this source is given up."""
        if self._source in self.gave_up:
            return None
        answer = (timed or self.timed).answer(
            question.state, question.line, seed_from(question.random, offset=WIDE_SEED)
        )
        self._asked += 1
        if not isinstance(answer, Fault):
            return self.board.cells[answer]
        self._timeouts += answer.kind == FaultKind.TIMEOUT
        self._crashes += answer.kind in (FaultKind.CRASH, FaultKind.MEMORY)
        hangs_often = self._timeouts == self._asked or (self._timeouts > 2 and 5 * self._timeouts >= self._asked)
        if self._timeouts >= (2 if hangs_often else MOST_TIMEOUTS) or self._crashes >= MOST_CRASHES:
            self.gave_up.add(self._source)
        return answer

    def put_in_order(self, question: Question) -> Answer | None:
        """Play its game from the start. None if the agent then leaves that game."""
        earlier = question.earlier
        if earlier and self.put_in_order(earlier) != self.board.cells[question.line[len(earlier.line)]]:
            return None
        return self.put(question)

    def ask(self, questions: Sequence[Question]) -> list[Answer | None]:
        if self.remembers:
            return list(map(self.put_in_order, questions))
        if not self.timed.player.is_batched:
            return self.each(self.put, questions)
        answers: list[Answer | None] = []
        while len(answers) < len(questions):
            call, began = questions[len(answers) : len(answers) + self._call_size], time.monotonic()
            answers += self._ask_in_one_call(call)
            if len(call) == self._call_size and time.monotonic() - began < CALL_SHARE * self.timed.limits.move_timeout:
                self._call_size *= CALL_GROWTH
        return answers

    def _ask_in_one_call(self, questions: Sequence[Question]) -> list[Answer | None]:
        if self._source in self.gave_up:
            return [None] * len(questions)
        view = view_of(
            [question.state for question in questions], np.array([question.random for question in questions])
        )
        answers = self.timed.answer_many(view, np.full(len(questions), -1), searches_hangs=False)
        hung = {row for row, fault in answers.faults.items() if fault.kind == FaultKind.TIMEOUT}
        return [
            self.put(questions[row]) if row in hung else answers.faults.get(row) or self.board.cells[cell]
            for row, cell in enumerate(answers.cells.tolist())
        ]

    def ask_once(self, questions: Sequence[Question]) -> list[tuple[Question, Answer]]:
        """Ask the questions, and return those that got an answer.

        A question that the agent has answered before is not put again, and keeps its random number.
        """
        keys = [self.key(question.state, question.line) for question in questions]
        new = {key: question for key, question in zip(keys, questions, strict=True) if key not in self._first_answers}
        for (key, question), answer in zip(new.items(), self.ask(list(new.values())), strict=True):
            if answer is not None:
                self._first_answers[key] = question, answer
        found = ((question, self._first_answers.get(key)) for question, key in zip(questions, keys, strict=True))
        return [(_with_random(question, first[0].random), first[1]) for question, first in found if first]

    def ask_again(self, questions: Sequence[Question]) -> list[tuple[Question, Answer]]:
        """Put the questions again, with other random numbers."""
        others = list(map(_with_random, questions, self.rng.random(len(questions)).tolist()))
        return [(other, answer) for other, answer in zip(others, self.ask(others), strict=True) if answer is not None]

    def note(self, question: Question, answer: Answer, nodes: float, judge: Judge | None = None) -> Verdict:
        is_shared = self.board.size <= PLAIN_CELLS and not isinstance(answer, Fault)
        state, judge = question.state, judge or self.judge
        verdict = _plain_verdict(state, state.last_move, answer) if is_shared else judge.verdict(state, answer, nodes)
        self.findings.append(Finding(self._source, question, verdict))
        return verdict


def _with_random(question: Question, random: float) -> Question:
    return question if random == question.random else Question(question.state, question.line, random, question.earlier)
