"""What workers do for a class. A task's result depends only on its settings and on the programs in it."""

import json
import math
import os
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

import cattrs

from mnk.agents.external.base import ExternalAgent
from mnk.analysis.auditing import Audit, Auditor
from mnk.arena.batch import play_batch
from mnk.arena.kept_answers import KeptAnswers
from mnk.arena.openings import with_distinct_openings
from mnk.arena.referee import MOST_TIMEOUTS, Referee
from mnk.arena.scenario import Scenario
from mnk.arena.tally import Tally
from mnk.players import pool
from mnk.players.base import Limits
from mnk.rules.board import Board
from mnk.rules.games import A, B, FaultKind, Game
from mnk.support.sources import digest_of_layers
from pipeline.grading.submissions import AGENT_NAME, Submission, digest_of
from pipeline.stats.margins import ScoreTarget

Result = TypeVar("Result")
DECIDING_CODE = (
    *("rules", "kernels", "search", "solver", "agents", "players", "arena", "analysis"),
    *("../pipeline/stats", "../pipeline/grading"),
)
KEPT_GAMES = 4  # of a pairing
CONVERTER = cattrs.Converter()


class Task(ABC, Generic[Result]):
    size: ClassVar[float]  # of its work, roughly, in audits
    result_type: ClassVar[type]

    @property
    @abstractmethod
    def submissions(self) -> tuple[Submission, ...]: ...

    @property
    @abstractmethod
    def settings(self) -> object: ...

    @abstractmethod
    def run(self) -> Result: ...

    def is_worth_keeping(self, result: Result) -> bool:
        return True

    @cached_property
    def key(self) -> str:
        programs = [submission.key for submission in self.submissions]
        return digest_of(type(self).__name__, self.settings, programs, digest_of_layers(*DECIDING_CODE))

    def run_to_text(self) -> str:
        """Paths are given from a submission's own folder, since the result also serves its equals elsewhere."""
        text = json.dumps(CONVERTER.unstructure(self.run()))
        for agent in (submission.agent for submission in self.submissions):
            if isinstance(agent, ExternalAgent) and (folder := Path(agent.files.own_folder or agent.files.root)).name:
                text = text.replace(json.dumps(f"{folder}{os.sep}").strip('"'), "")
        return text

    def read(self, text: str) -> Result:
        return CONVERTER.structure(json.loads(text), self.result_type)


@dataclass(frozen=True)
class AuditTask(Task[Audit]):
    size, result_type = 1.0, Audit
    auditor: Auditor
    submission: Submission
    answers: Path | None = None  # the file in which they are kept

    @property
    def submissions(self) -> tuple[Submission, ...]:
        return (self.submission,)

    @property
    def settings(self) -> object:
        return self.auditor

    def run(self) -> Audit:
        try:
            kept = KeptAnswers(self.answers) if self.answers else None
            return self.auditor.audit(self.submission.agent, AGENT_NAME, is_graded=True, kept=kept)
        finally:
            pool.end(self.submission.agent.within(self.auditor.limits.move_timeout))

    def is_worth_keeping(self, result: Audit) -> bool:
        """An agent that fails at once may lack something on this machine, and costs little to try again."""
        return result.plays or bool(result.counts.get(FaultKind.TIMEOUT.name))


@dataclass(frozen=True)
class Terms:
    """The terms of a series of games, in which the sides take turns to start."""

    board: Board
    limits: Limits
    seed: int
    opening_moves: int | None  # None for distinct openings
    first_game: int  # an even number, which chooses the openings and the dice
    games: int | ScoreTarget

    def scenario(self, a: Submission, b: Submission) -> Scenario:
        start = "alternate", self.seed, self.opening_moves or 0, self.limits
        scenario = Scenario(self.board, a.agent, b.agent, *start, has_common_dice=True)
        return with_distinct_openings(scenario) if self.opening_moves is None else scenario


@dataclass(frozen=True)
class Played:
    """A series of games, as side A saw it."""

    wins: int
    draws: int
    losses: int
    trials: tuple[int, ...]  # the games, or the pairs from one opening, by their score from the lowest up
    shown: tuple[Game, ...]
    opening: int  # how many moves of each game were given
    faults: dict[str, int]  # by the name of their kind
    peak_memory: int
    seconds: float

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def is_withdrawn(self) -> bool:
        return self.faults.get(FaultKind.TIMEOUT.name, 0) >= MOST_TIMEOUTS


@dataclass(frozen=True)
class _Series(Task[Played]):
    result_type = Played
    terms: Terms
    a: Submission
    b: Submission

    @property
    def submissions(self) -> tuple[Submission, ...]:
        return self.a, self.b

    @property
    def settings(self) -> object:
        return self.terms

    def _play(self, timeouts_left: tuple[float, float], kept_games: int) -> Played:
        """Play the series. Without `kept_games`, the games to show are the first that A lost in each way."""
        scenario, games, first = self.terms.scenario(self.a, self.b), self.terms.games, self.terms.first_game
        tally, kept, began = Tally.empty(scenario.board.size), list[Game](), time.monotonic()
        with Referee(scenario, timeouts_left) as referee:
            while tally.games < (end := games if isinstance(games, int) else games.next_look(tally.trials.tolist())):
                batch = play_batch(referee, first + tally.games, first + end, record=first + kept_games)
                tally += batch.tally
                if batch.log is not None:
                    kept += [Game.from_row(number, row) for number, row in enumerate(batch.log)]
        lost = [game for game in tally.examples if game.outcome == B and game.fault != FaultKind.WITHDRAWN]
        return Played(
            tally.wins_a,
            tally.draws,
            tally.wins_b,
            tuple(tally.trials.tolist()),
            tuple(kept if kept_games else lost),
            scenario.opening_moves,
            {kind.name: int(count) for kind in FaultKind if (count := tally.faults[A, kind])},
            tally.peak_memory[A],
            time.monotonic() - began,
        )


class MatchTask(_Series):
    """A submission's games against one of the assignment's opponents."""

    size = 0.5

    def run(self) -> Played:
        try:
            return self._play((MOST_TIMEOUTS, math.inf), 0)
        finally:
            pool.end(self.a.agent.within(self.terms.limits.move_timeout))

    def is_worth_keeping(self, result: Played) -> bool:
        """Whether to store a result.

        The agent loaded for its audit, so a failure to load again may well be the machine's.
        """
        return FaultKind.DOES_NOT_LOAD.name not in result.faults


class PairingTask(_Series):
    """Two submissions' games in the tournament."""

    size = 0.005

    def run(self) -> Played:
        return self._play((MOST_TIMEOUTS, MOST_TIMEOUTS), KEPT_GAMES)
