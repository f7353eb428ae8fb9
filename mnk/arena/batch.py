"""The one function that plays a range of games, and `simulate` on top of it."""

import math
import time
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from mnk.agents.registry import parse_agent
from mnk.arena import referee, supervisor
from mnk.arena.scenario import MAX_GAMES, MAX_SEED, Scenario
from mnk.arena.tally import Tally
from mnk.rules.board import Board, as_board
from mnk.rules.games import FIRST_MOVERS, log_capacity
from mnk.support import values

KERNEL_CELLS = 1 << 24  # games times cells in one compiled call: under a second, so that Ctrl-C is heard


@dataclass(frozen=True)
class Batch:
    start: int
    stop: int
    tally: Tally
    log: np.ndarray | None = None  # the recorded games, from `start` on


def play_batch(
    scenario: Scenario,
    start: int,
    stop: int,
    *,
    seconds: float = math.inf,
    record: int = 0,
    samples: Collection[int] = (),
) -> Batch:
    """Play games `start` to `stop`, or at least the first of them if `seconds` run out.

    Games numbered below `record` are kept, and so is the first game of each outcome in `samples`. In a paired
    scenario, `start` and `stop` are even.
    """
    deadline = time.monotonic() + seconds
    tally, logs, reached = Tally.empty(scenario.board.size), [], start
    while reached < stop:
        wanted = [outcome for outcome in samples if not tally.outcomes[outcome]]
        part, log = _play_part(scenario, reached, stop, deadline - time.monotonic(), reached < record, wanted)
        if reached < record:
            logs.append(log[: record - reached])
        tally += part
        reached += part.games
        if time.monotonic() >= deadline:
            break
    return Batch(start, reached, tally, np.concatenate(logs) if logs else None)


def _play_part(
    scenario: Scenario, start: int, stop: int, seconds: float, record: bool, samples: Collection[int]
) -> tuple[Tally, np.ndarray]:
    logged_stop = min(stop, start + log_capacity(scenario.board))
    if scenario.is_compiled:
        from mnk.arena import playouts

        counted_stop = min(stop, start + (KERNEL_CELLS // scenario.board.size & ~63))
        return playouts.play(
            scenario, start, logged_stop if record or scenario.is_paired else counted_stop, record, samples
        )
    if scenario.a.is_external or scenario.b.is_external:
        return supervisor.play(scenario, start, logged_stop, seconds)
    return referee.play(scenario, start, logged_stop, seconds)


def warm_up(scenario: Scenario) -> None:
    """Compile or load the built-in code that `scenario` needs, so that the time taken is not mistaken for play."""
    if scenario.is_compiled:
        play_batch(scenario, 0, 2)
    else:
        for agent in scenario.agents:
            agent.warm_up()


def simulate(board: Board | str, a: str, b: str, games: int = 100_000, seed: int = 0, first: str = "random") -> Tally:
    """Play `games` games of agent `a` against agent `b` on one core.

    `first` is "a", "b" or "random". The counts are those of a sweep with the same arguments.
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
        supervisor.check_loads(agent)
    return play_batch(scenario, 0, games).tally
