"""Finding out before play that an agent cannot play."""

import re
from pathlib import Path

import numpy as np

from mnk.agents.base import Agent
from mnk.agents.external.base import ExternalAgent
from mnk.agents.faults import Fault
from mnk.arena.timed_player import TimedPlayer
from mnk.players import pool
from mnk.players.base import Limits
from mnk.players.randomness import seed_from
from mnk.rules.board import Board
from mnk.rules.games import FaultKind
from mnk.rules.memo import start_of
from mnk.support.errors import InputError

TRIED_PLIES = (5, 2, 0)  # the fullest first, which a search answers soonest


def load_error(name: str, fault: Fault) -> InputError:
    return InputError(f'agent "{name}" does not load: {fault}')


def first_fault(timed: TimedPlayer) -> Fault | None:
    """The fault of loading an agent, if any.

    For one that `is_tried_first`, also that of its answers, if they fail in each of a few positions.
    """
    if (fault := timed.load()) or not timed.agent.is_tried_first:
        return fault
    rng, states = np.random.default_rng(0), [start_of(timed.board)]
    while not states[-1].is_over and len(states) <= TRIED_PLIES[0]:
        states.append(states[-1].play(states[-1].legal_moves[rng.integers(len(states[-1].legal_moves))]))
    for state in [states[ply] for ply in TRIED_PLIES if ply < len(states) and not states[ply].is_over]:
        answer = timed.answer(state, None, seed_from(rng.random()))
        if not isinstance(answer, Fault) or answer.kind in (FaultKind.TIMEOUT, FaultKind.LOST_ON_TIME):
            return None
        fault = answer
    assert fault
    place = "".join(
        f", at line {line} of {Path(file).name}"
        for file, line in re.findall(r'File "(.*)", line (\d+)', fault.trace)[-1:]
    )
    advice = timed.agent.advice(timed.board, fault.kind == FaultKind.ILLEGAL_MOVE)
    return Fault(
        FaultKind.DOES_NOT_LOAD,
        f"its first answers all fail. On the empty board: {fault}{place}. {advice}",
        fault.trace,
    )


def check_playable(agent: Agent, board: Board, limits: Limits) -> None:
    """Refuse an agent that does not suit the board, cannot be imported or started, or has the wrong interface."""
    agent.check(board)
    if agent.is_external:
        timed = TimedPlayer(agent, board, limits)
        if isinstance(timed.agent, ExternalAgent):
            pool.drop_outdated(timed.agent)
        with timed:
            fault = first_fault(timed)
        if fault:
            raise load_error(agent.name, fault)
