"""The process that a user's agent has to itself. It runs the functions that it is sent, the referee among them."""

import collections
import contextlib
import faulthandler
import functools
import os
import signal
import sys
from dataclasses import dataclass, field
from pathlib import Path

from mnk.agents.base import Agent
from mnk.agents.external.desk import Desk
from mnk.agents.external.faults import ILLEGAL, MAX_OUTPUT, AgentFault, describe
from mnk.agents.external.randomness import GlobalRandom, seed_globals
from mnk.agents.external.reading import FileUse, Watch
from mnk.rules.board import Board
from mnk.rules.state import Player
from mnk.support.child import Channel, last_output

STACK_FILE = "stack.txt"
STACK_SIGNAL = getattr(signal, "SIGUSR1", None)
TOLD_FAULTS = 3  # of each kind in one call, with cause and trace; the rest are only counted
RESERVE_BYTES = 1 << 22  # given back when memory runs out, so that there is room to say so
READY, FAULT, DONE, FAILED, EXHAUSTED = range(5)


@dataclass
class Guest:
    channel: Channel
    desk: Desk
    watch: Watch
    globals: GlobalRandom = field(default_factory=GlobalRandom)
    told: collections.Counter[bool] = field(default_factory=collections.Counter)

    def with_output(self, fault: AgentFault) -> AgentFault:
        with contextlib.suppress(Exception):
            sys.stdout.flush()
        return fault.with_output(last_output(self.desk.scratch, MAX_OUTPUT))

    def tell(self, row: int, fault: AgentFault) -> None:
        kind = fault.cause.startswith(ILLEGAL)
        self.told[kind] += 1
        if self.told[kind] <= TOLD_FAULTS:
            self.channel.send((FAULT, (row, self.with_output(fault))))


@functools.lru_cache(maxsize=32)
def player_for(agent: Agent, board: Board, thread: int = 0) -> Player:
    """Kept for each thread that names itself, because a player may carry working space."""
    return agent.player(board)


def file_use(guest: Guest) -> FileUse:
    return guest.watch.use()


def is_stale(guest: Guest) -> bool:
    return guest.watch.is_stale()


def serve(channel: Channel, scratch: Path) -> None:
    """Each request is a function, which is given the `Guest` first, and its other arguments."""
    files, reserve = channel.receive(), bytearray(RESERVE_BYTES)
    with contextlib.suppress(OSError):
        os.chdir(files.working_folder)
    with (scratch / STACK_FILE).open("w") as stack:
        faulthandler.enable(stack, all_threads=False)
        if sys.platform != "win32":
            faulthandler.register(signal.SIGUSR1, stack, all_threads=False)
        seed_globals(0)  # so that what it draws while it loads is the same in every process
        guest = Guest(channel, Desk(scratch), Watch(files, scratch))
        channel.send((READY, None))
        while True:
            function, arguments = channel.receive()
            guest.told.clear()
            try:
                reply = (DONE, function(guest, *arguments))
            except MemoryError as error:
                reserve.clear()
                reply = (EXHAUSTED, guest.with_output(describe(error)))
            except BaseException as error:
                reply = (FAILED, guest.with_output(describe(error)))
            channel.send(reply)
