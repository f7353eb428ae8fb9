"""The one function that plays a range of games, and `simulate` on top of it."""

import math
import time
import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from mnk.agents.registry import parse_agent
from mnk.arena.loading import check_playable
from mnk.arena.openings import check_openings, distinct_openings, opened_log, with_distinct_openings, would_repeat
from mnk.arena.referee import Referee
from mnk.arena.scenario import MAX_GAMES, MAX_SEED, Balanced, Scenario
from mnk.arena.tally import Tally
from mnk.arena.trials import needs_whole_games, seed_varies
from mnk.rules.board import Board, as_board
from mnk.rules.games import FIRST_MOVERS, log_capacity
from mnk.support import values
from mnk.support.arrays import Log

KERNEL_CELLS = 1 << 24  # games times cells in one compiled call: under a second, so that Ctrl-C is heard
BALANCED_GAMES = 8  # opened at a time, since each opening takes a search; unless they are played side by side


@dataclass(frozen=True)
class Batch:
    start: int
    stop: int
    tally: Tally
    log: Log | None = None  # the recorded games, from `start` on


def play_batch(
    referee: Referee,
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
    scenario, deadline = referee.scenario, time.monotonic() + seconds
    tally, logs, reached = Tally.empty(scenario.board.size), [], start
    while reached < stop:
        is_logged = reached < record or scenario.is_paired or not scenario.is_compiled
        most = log_capacity(scenario.board) if is_logged else (KERNEL_CELLS // scenario.board.size) & ~63
        if scenario.openings == Balanced() and not referee.is_batched:
            most = BALANCED_GAMES
        end = min(stop, reached + most)
        if scenario.is_compiled:
            from mnk.arena import playouts

            wanted = [outcome for outcome in samples if not tally.outcomes[outcome]]
            part, log = playouts.play(scenario, reached, end, reached < record, wanted)
        else:
            part, log = referee.play(opened_log(scenario, reached, end), reached, deadline - time.monotonic())
        if reached < record:
            logs.append(log[: record - reached])
        tally += part
        reached += part.games
        if time.monotonic() >= deadline:
            break
    return Batch(start, reached, tally, np.concatenate(logs) if logs else None)


def _warn_of_forfeits(tally: Tally) -> None:
    for side, name in enumerate("ab"):
        if game := next((game for game in tally.examples if game.forfeited and game.outcome != side), None):
            count = f"agent {name} forfeited {tally.forfeits[side]:,} of {tally.games:,} games"
            warnings.warn(f"{count}. The first: {game.cause}\n{game.trace}".rstrip(), stacklevel=3)


def simulate(
    board: Board | str,
    a: object,
    b: object,
    games: int = 100_000,
    seed: int = 0,
    first: str = "random",
    opening_moves: int | str = "auto",
) -> Tally:
    """Play `games` games of agent `a` against agent `b` on one core. Each is one word, or a live function or object.

    `first` is "a", "b", "random" or "alternate". Where the seed does not vary the games, they are played in pairs
    from different openings. The counts are those of a sweep with the same arguments.
    """
    board, is_auto = as_board(board), str(opening_moves).strip().lower() == "auto"
    scenario = Scenario(
        board,
        parse_agent(a),
        parse_agent(b),
        values.choice("first", first, [*FIRST_MOVERS, "auto"]).replace("auto", "random"),
        values.whole("seed", seed, 0, MAX_SEED),
        0 if is_auto else values.whole("opening_moves", opening_moves, 0, board.size),
    )
    check_openings(scenario)
    games = values.whole("games", games, 0, MAX_GAMES)
    for agent in scenario.agents:
        check_playable(agent, scenario.board, scenario.limits)
    may_open = is_auto and scenario.first not in ("a", "b")
    is_fixed = would_repeat(scenario.first, games) and not seed_varies(*scenario.agents, board, scenario.limits)
    if may_open and is_fixed and any(needs_whole_games(agent, board, scenario.limits) for agent in scenario.agents):
        warnings.warn(
            "an agent keeps its own board and neither uses chance, so these are two games repeated", stacklevel=2
        )
    elif may_open and is_fixed:
        scenario = with_distinct_openings(scenario)
    if scenario.is_paired:
        scenario, games = replace(scenario, first="random"), games + games % 2
    with Referee(scenario) as referee:
        tally = play_batch(referee, 0, games).tally
        referee.file_uses()  # by which the next call knows whether the kept processes are out of date
    _warn_of_forfeits(tally)
    if is_fixed and scenario.openings:
        return replace(tally, different_games=2 * len(distinct_openings(board, scenario.seed)))
    if is_fixed and not scenario.is_paired:
        return replace(tally, different_games=int(tally.by_first.any(axis=1).sum()))
    return tally
