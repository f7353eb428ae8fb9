"""What workers do for a course. Every result depends only on the programs in it, and is plain data for the cache."""

import math
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mnk.agents.base import Agent
from mnk.agents.faults import Fault
from mnk.analysis import feedback
from mnk.analysis.auditing import Audit, Auditor
from mnk.analysis.questions import Finding
from mnk.analysis.verdicts import Mistake
from mnk.arena.batch import Batch, play_batch
from mnk.arena.chance import uses_chance
from mnk.arena.openings import with_distinct_openings, would_repeat
from mnk.arena.referee import ENTRANTS_TIMEOUTS, Referee
from mnk.arena.scenario import Scenario
from mnk.arena.timed_player import TimedPlayer
from mnk.rules.games import A, B, FaultKind, Game
from mnk.support.errors import RunError
from pipeline.grading.assignment import Assignment

Plain = dict[str, Any]
AUDIT_SECONDS = 3.0  # the audit's time limit, which matters only for its whole games and its walk
TASK_SECONDS = 2.0
KEPT_GAMES = 4  # of a pairing
COUNTED: dict[str, tuple[Mistake | FaultKind, ...]] = {
    "missed_wins": (Mistake.MISSED_WIN,),
    "missed_blocks": (Mistake.MISSED_BLOCK,),
    "illegal_moves": (FaultKind.ILLEGAL_MOVE,),
    "timeouts": (FaultKind.TIMEOUT, FaultKind.LOST_ON_TIME),
    "crashes": (FaultKind.EXCEPTION, FaultKind.CRASH, FaultKind.MEMORY, FaultKind.DOES_NOT_LOAD),
}


def scenario_of(assignment: Assignment, a: Agent, b: Agent, needs_openings: bool) -> Scenario:
    moves = assignment.opening_moves
    terms = "alternate", assignment.seed, 0 if isinstance(moves, str) else moves, assignment.limits
    scenario = Scenario(assignment.board, a, b, *terms, has_common_dice=True)
    return with_distinct_openings(scenario) if moves == "auto" and needs_openings else scenario


def _match(scenario: Scenario, games: int, timeouts_left: tuple[float, float], record: int = 0) -> Batch:
    with Referee(scenario, timeouts_left) as referee:
        return play_batch(referee, 0, games, record=record)


def not_loading(fault: Fault) -> Plain:
    return {"cause": fault.cause, "trace": fault.trace}


def _plain_mistake(finding: Finding) -> Plain:
    verdict, numbers = finding.verdict, finding.verdict.state.board.numbers
    words = f"{feedback.deed(finding)} {feedback.right_moves(finding)}".strip()
    return {
        "moves": finding.question.line,
        "text": f"As {verdict.state.to_move}, your agent {words}",
        "wrong": verdict.answer.cell if isinstance(verdict.answer, Fault) else numbers[verdict.answer],
        "right": [numbers[move] for move in verdict.better],
        "trace": verdict.answer.trace if isinstance(verdict.answer, Fault) else "",
    }


@dataclass(frozen=True)
class _Task:
    assignment: Assignment
    cpus, gpus, input_files = 1, 0, ()

    def run(self, unpacked: Mapping[Any, Any]) -> dict[str, Plain] | RunError:
        """Results by their key in the cache."""
        try:
            return self._results()
        except RunError as error:
            return error

    def _results(self) -> dict[str, Plain]:
        raise NotImplementedError


@dataclass(frozen=True)
class Assessment(_Task):
    """One submission's games against the opponents, and its audit."""

    key: str
    agent: Agent

    def _results(self) -> dict[str, Plain]:
        own = self.assignment
        with TimedPlayer(self.agent, own.board, own.limits) as timed:
            if fault := timed.load():
                return {self.key: not_loading(fault)}
        timeouts_left, tallies, openings = ENTRANTS_TIMEOUTS, {}, {}
        for name, opponent in own.opponents.items():
            # All students get the same games, so only the opponent's chance counts.
            scenario = scenario_of(own, self.agent, opponent, not uses_chance(opponent, own.board, own.limits))
            tallies[name] = _match(scenario, own.games, (timeouts_left, math.inf)).tally
            openings[name] = scenario.opening_moves
            timeouts_left -= int(tallies[name].faults[A, FaultKind.TIMEOUT])
        audit: Audit = Auditor(own.board, own.positions, own.seed, own.limits, AUDIT_SECONDS).audit(
            self.agent, "", True
        )
        kinds = Counter(audit.counts)
        for tally in tallies.values():
            kinds.update({kind: int(tally.faults[A, kind]) for kind in FaultKind})
        assessed = {
            "outcomes": {name: tally.outcomes.tolist() for name, tally in tallies.items()},
            "lost": [(name, vars(game)) for name in tallies for game in tallies[name].examples if game.outcome == B],
            "openings": openings,
            "accuracy_set": audit.accuracy_set,
            "is_withdrawn": timeouts_left <= 0,
            "accuracy": None if math.isnan(audit.accuracy) else audit.accuracy,
            "counts": {column: sum(kinds[kind] for kind in counted) for column, counted in COUNTED.items()},
            "peak_memory": max([audit.peak_memory, *(tally.peak_memory[A] for tally in tallies.values())]),
            "mistakes": list(map(_plain_mistake, audit.examples)),
            "remarks": list(audit.remarks),
        }
        return {self.key: assessed}


@dataclass(frozen=True)
class Pairings(_Task):
    """Games of the tournament. It returns what it has after a short while, so that little is ever lost."""

    pairs: dict[str, tuple[Agent, Agent]]  # by key

    def _results(self) -> dict[str, Plain]:
        own, results, deadline = self.assignment, {}, time.monotonic() + TASK_SECONDS
        for key, (a, b) in self.pairs.items():
            scenario = scenario_of(own, a, b, would_repeat("alternate", own.tournament_games))
            batch = _match(scenario, own.tournament_games, (ENTRANTS_TIMEOUTS, ENTRANTS_TIMEOUTS), KEPT_GAMES)
            assert batch.log is not None
            games = [Game.from_row(number, row) for number, row in enumerate(batch.log)]
            results[key] = {
                "outcomes": batch.tally.outcomes.tolist(),
                "opening": scenario.opening_moves,
                "games": [(game.first, game.outcome, game.forfeited, game.moves) for game in games],
            }
            if time.monotonic() > deadline:
                break
        return results
