"""The one function that plays a range of games, and `simulate` on top of it."""

import math
import time
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from mnk.agents.external import hosts
from mnk.agents.registry import parse_agent
from mnk.arena.openings import opened_log
from mnk.arena.scenario import MAX_GAMES, MAX_SEED, Balanced, Scenario
from mnk.arena.supervisor import Supervisor
from mnk.arena.tally import FORFEIT_EXAMPLES, Tally, tally_log
from mnk.rules.board import Board, as_board
from mnk.rules.games import FIRST_MOVERS, FORFEITED, OUTCOME, Game, log_capacity
from mnk.support import values
from mnk.support.arrays import Log

KERNEL_CELLS = 1 << 24  # games times cells in one compiled call: under a second, so that Ctrl-C is heard
BALANCED_GAMES = 8  # opened at a time, since each opening takes a search


@dataclass(frozen=True)
class Batch:
    start: int
    stop: int
    tally: Tally
    log: Log | None = None  # the recorded games, from `start` on


@dataclass(frozen=True)
class Absence:
    """A side that forfeits every game without playing."""

    side: int
    cause: str


def play_batch(
    scenario: Scenario,
    start: int,
    stop: int,
    *,
    seconds: float = math.inf,
    record: int = 0,
    samples: Collection[int] = (),
    supervisor: Supervisor | None = None,
    absence: Absence | None = None,
) -> Batch:
    """Play games `start` to `stop`, or at least the first of them if `seconds` run out.

    Games numbered below `record` are kept, and so is the first game of each outcome in `samples`. In a paired
    scenario, `start` and `stop` are even.
    """
    deadline, supervisor = time.monotonic() + seconds, supervisor or Supervisor(scenario)
    tally, logs, reached = Tally.empty(scenario.board.size), [], start
    while reached < stop:
        is_logged = reached < record or scenario.is_paired or not scenario.is_compiled
        most = log_capacity(scenario.board) if is_logged else (KERNEL_CELLS // scenario.board.size) & ~63
        end = min(stop, reached + (BALANCED_GAMES if scenario.openings == Balanced() else most))
        if absence:
            part, log = _forfeit_all(scenario, reached, end, absence)
        elif scenario.is_compiled:
            from mnk.arena import playouts

            wanted = [outcome for outcome in samples if not tally.outcomes[outcome]]
            part, log = playouts.play(scenario, reached, end, reached < record, wanted)
        else:
            part, log = supervisor.play(opened_log(scenario, reached, end), reached, deadline - time.monotonic())
        if reached < record:
            logs.append(log[: record - reached])
        tally += part
        reached += part.games
        if time.monotonic() >= deadline:
            break
    return Batch(start, reached, tally, np.concatenate(logs) if logs else None)


def _forfeit_all(scenario: Scenario, start: int, stop: int, absence: Absence) -> tuple[Tally, Log]:
    log = opened_log(scenario, start, stop)
    log[:, OUTCOME], log[:, FORFEITED] = 1 - absence.side, 1
    told = [Game.from_row(number, row, absence.cause) for number, row in enumerate(log[:FORFEIT_EXAMPLES], start)]
    return tally_log(log, start, scenario.is_paired, (0.0, 0.0), told), log


def simulate(
    board: Board | str, a: object, b: object, games: int = 100_000, seed: int = 0, first: str = "random"
) -> Tally:
    """Play `games` games of agent `a` against agent `b` on one core. Each is one word, or a live function or object.

    `first` is "a", "b", "random" or "alternate". The counts are those of a sweep with the same arguments.
    """
    scenario = Scenario(
        as_board(board),
        parse_agent(a),
        parse_agent(b),
        values.choice("first", first, FIRST_MOVERS),
        values.whole("seed", seed, 0, MAX_SEED),
    )
    games = values.whole("games", games, 0, MAX_GAMES)
    for agent in scenario.agents:
        agent.check(scenario.board)
        hosts.check_loads(agent, scenario.board, scenario.move_timeout)
    return play_batch(scenario, 0, games).tally
