"""The supervised process. It holds the referee and the agents, so that a move costs no message."""

import faulthandler
import signal
from pathlib import Path
from typing import Any

import numpy as np

from mnk.agents.base import Agent
from mnk.agents.external.faults import AgentFault, describe, illegal
from mnk.arena.referee import STATUS_ITEMS, Referee, player_for
from mnk.arena.scenario import Scenario
from mnk.arena.tally import FORFEIT_EXAMPLES
from mnk.rules.board import State
from mnk.rules.games import LOG_BYTES
from mnk.support.child import Channel

STACK_FILE, DESK_FILE = "stack.txt", "desk"
STACK_SIGNAL = getattr(signal, "SIGUSR1", None)


class Desk:
    """The referee's status and log in memory that the supervisor sees too, and that survives a crash."""

    def __init__(self, scratch: Path, create: bool) -> None:
        size = 8 * STATUS_ITEMS + LOG_BYTES
        if create:
            (scratch / DESK_FILE).write_bytes(bytes(size))  # written out, so that a full disk shows now
        memory = np.asarray(np.memmap(scratch / DESK_FILE, np.uint8, "r+", shape=size))
        self.status = memory[: 8 * STATUS_ITEMS].view(np.float64)
        self._items = memory[8 * STATUS_ITEMS :].view(np.int16)

    def log(self, shape: tuple[int, ...]) -> np.ndarray:
        return self._items[: shape[0] * shape[1]].reshape(shape)


def _referee(channel: Channel, desk: Desk, scenario: Scenario, shape: tuple[int, ...], *task: Any) -> Any:
    told = 0

    def tell(row: int, fault: AgentFault) -> None:
        nonlocal told
        told += 1
        if told <= FORFEIT_EXAMPLES:
            channel.send(("forfeit", (row, fault)))

    Referee(scenario, desk.status, tell).play(desk.log(shape), *task)


def set_up(agent: Agent, state: State) -> None:
    player_for(agent, state.board)


def choose(agent: Agent, state: State, seed: int) -> tuple[int, int] | None:
    """One checked move."""
    move = player_for(agent, state.board)(state, np.random.default_rng(seed))
    try:
        return state.play(move).last_move
    except ValueError as error:
        raise illegal(error) from None


def serve(channel: Channel, scratch: Path) -> None:
    desk = Desk(scratch, create=False)
    with (scratch / STACK_FILE).open("w") as stack:
        faulthandler.enable(stack, all_threads=False)
        if STACK_SIGNAL:
            faulthandler.register(STACK_SIGNAL, stack, all_threads=False)
        channel.send(("ready", None))
        while True:
            function, arguments = channel.receive()
            try:
                reply = ("done", function(*arguments) if function else _referee(channel, desk, *arguments))
            except BaseException as error:
                reply = ("failed", describe(error))
            channel.send(reply)
