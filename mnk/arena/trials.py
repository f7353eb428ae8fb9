"""Short trials of a user's agent on its own: whether the seed varies its games, and what it cannot play."""

import numpy as np

from mnk.agents.base import Agent
from mnk.agents.faults import Fault
from mnk.agents.levels import Ai2
from mnk.arena.openings import distinct_openings
from mnk.arena.referee import MOST_TIMEOUTS
from mnk.arena.timed_player import TimedPlayer
from mnk.players.base import Limits
from mnk.players.randomness import Seed, seed_from
from mnk.rules.board import Board
from mnk.rules.games import FaultKind
from mnk.rules.memo import start_of

TRIAL_GAMES, TRIAL_PLIES = 4, 16
SLOW = (FaultKind.TIMEOUT, FaultKind.LOST_ON_TIME)


def _trial_game(timed: TimedPlayer, number: int, share: float, opening: int = 0) -> tuple[list[int], FaultKind | None]:
    """The start of a game against ai2, whose dice follow from `number`. The agent's follow from `share`.

    ai2 makes the first `opening` moves of both sides.
    """
    board, dice = timed.board, np.random.default_rng(number)
    opponent, state, moves = Ai2("").chooser(board), start_of(board), list[int]()
    seed: Seed | None = seed_from(share)
    timed.new_game()
    while not state.is_over and len(moves) < opening + TRIAL_PLIES:
        if len(moves) >= opening and len(moves) % 2 == number % 2:
            cell, seed = timed.move(state, moves, seed), None
        else:
            cell = board.numbers[opponent(state, dice)]
        if isinstance(cell, Fault):
            return moves, cell.kind
        moves.append(cell)
        state = state.play_cell(cell)
    return moves, None


def uses_chance(agent: Agent, board: Board, limits: Limits) -> bool:
    """A user's agent plays the same few games in two fresh processes, with different seeds.

    So one that seeds a generator of its own has no chance: each of its processes would play the same games again.
    """
    if agent.uses_chance is not None:
        return agent.uses_chance
    if agent.concurrency:  # its answers are too dear for a trial, and openings are right for any agent
        return False
    shares = np.random.default_rng(0).random((TRIAL_GAMES, 2)).tolist()
    with (
        TimedPlayer(agent, board, limits, is_fresh=True) as one,
        TimedPlayer(agent, board, limits, is_fresh=True) as other,
    ):
        for number, (share, others_share) in enumerate(shares):
            game = _trial_game(one, number, share)
            if game[1] in SLOW or (others_game := _trial_game(other, number, others_share))[1] in SLOW:
                return False  # the machine may have caused that, and openings are right for any agent
            if game != others_game:
                return True
    return False


def needs_whole_games(agent: Agent, board: Board, limits: Limits) -> bool:
    """Whether it keeps its own board: it plays from the start without a fault, but not from an opening."""
    if not agent.is_external or agent.sees_only_stones or agent.concurrency:
        return False
    opening = len(distinct_openings(board, 0)[0])
    with TimedPlayer(agent, board, limits, is_fresh=True) as timed:

        def fails(opening: int) -> bool:
            faults = (_trial_game(timed, number, 0.5, opening)[1] for number in range(TRIAL_GAMES))
            return next(filter(None, faults), SLOW[0]) not in SLOW

        return fails(opening) and not fails(0)


def keeps_hanging(agent: Agent, board: Board, limits: Limits) -> bool:
    """Whether it uses up its time-outs alone. Each one earns it two more games, so a sound agent plays only two."""
    timeouts = games = 0
    with TimedPlayer(agent, board, limits, is_fresh=True) as timed:
        while timeouts < MOST_TIMEOUTS and games < 2 * (timeouts + 1):
            timeouts += _trial_game(timed, games, 1 / (games + 2))[1] == FaultKind.TIMEOUT
            games += 1
    return timeouts == MOST_TIMEOUTS


def seed_varies(a: Agent, b: Agent, board: Board, limits: Limits) -> bool:
    """Whether the seed varies either side's moves. If not, more games are no more evidence."""
    return bool(a.uses_chance or b.uses_chance) or any(uses_chance(agent, board, limits) for agent in (a, b))
