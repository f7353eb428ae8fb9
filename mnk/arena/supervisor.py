"""Watches the process in which users' agents run, and turns its hangs and crashes into forfeits."""

import atexit
import contextlib
import math
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent, Player
from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.faults import PACKAGE, AgentFault, too_slow
from mnk.arena import guest as host
from mnk.arena.openings import opened_log
from mnk.arena.referee import ROW, SETTING_UP, THINKING, forfeit
from mnk.arena.scenario import Scenario
from mnk.arena.tally import Tally, tally_log
from mnk.rules.board import Board, State
from mnk.rules.games import FIRST, LENGTH, Game
from mnk.support.child import Child, Gone, new_scratch
from mnk.support.errors import InputError, RunError

POLL_SECONDS = 0.02
SET_UP_TIMEOUTS, MIN_SET_UP_SECONDS = 4, 10.0  # loading a model may take longer than a move


def set_up_limit(move_timeout: float) -> float:
    return max(SET_UP_TIMEOUTS * move_timeout, MIN_SET_UP_SECONDS)


def _slow_set_up(limit: float, trace: str) -> AgentFault:
    return AgentFault(f"timeout: not ready to play within {limit:g} s; raise move_timeout to allow more", trace)


class Host:
    """One running `mnk.agents.external.guest`."""

    def __init__(self) -> None:
        scratch = new_scratch()
        self.desk = host.Desk(scratch, create=True)
        # A fixed hash seed, because agents that loop over a set of strings would differ from worker to worker.
        self.child = Child(host.__name__, scratch, {"PYTHONHASHSEED": "0", **os.environ})
        self.is_open = True
        try:
            while not self.child.receive(1):
                pass
        except Gone:
            self.close()
            raise RunError("the process for agents did not start; check that mnk is fully installed") from None

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self.child.close()

    def _stack(self) -> str:
        lines = (self.child.scratch / host.STACK_FILE).read_text(errors="replace").splitlines()
        ours = (PACKAGE, 'File "<string>", line 1 in <module>', "Extension modules")
        return "\n".join(line for line in lines if not any(text in line for text in ours))

    def end_hung(self) -> str:
        """End it, and return where it was."""
        if host.STACK_SIGNAL:
            self.child.process.send_signal(host.STACK_SIGNAL)
            time.sleep(POLL_SECONDS)
        stack = self._stack()
        self.close()
        return stack

    def end_crashed(self) -> AgentFault:
        if not self.is_open:
            raise RunError("the run is over")  # closed from another thread: no agent is to blame
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.child.process.wait(1)
        stack = self._stack()
        self.close()
        status = self.child.process.returncode
        how = f"status {status}" if status >= 0 else f"signal {-status} ({signal.strsignal(-status)})"
        return AgentFault(f"crash: its process ended with {how}", stack)


_hosts: dict[int, Host] = {}  # one for each thread that plays


def _running_host() -> Host:
    thread = threading.get_ident()
    running = _hosts.get(thread)
    if not (running and running.is_open and running.child.process.poll() is None):
        close(thread)
        _hosts[thread] = Host()
    return _hosts[thread]


@atexit.register
def close(thread: int | None = None) -> None:
    """End one thread's process for agents, or every thread's, with all that it started."""
    for owner, running in list(_hosts.items()):
        if thread in (owner, None):
            running.close()


def call(limit: float, late: Callable[[float, str], AgentFault], function: Callable[..., Any], *arguments: Any) -> Any:
    """`function(*arguments)` in the agents' process. AgentFault if it raises, crashes or passes `limit` seconds."""
    running, deadline = _running_host(), time.monotonic() + limit
    try:
        running.child.send((function, arguments))
        while not (message := running.child.receive(POLL_SECONDS)):
            if time.monotonic() > deadline:
                raise late(limit, running.end_hung())
    except Gone:
        raise running.end_crashed() from None
    except KeyboardInterrupt:
        running.close()
        raise
    status, value = message
    if status == "failed":
        raise value
    return value


def load_fault(agent: ExternalAgent, move_timeout: float) -> AgentFault | None:
    try:
        call(set_up_limit(move_timeout), _slow_set_up, agent.check_loads)
    except AgentFault as fault:
        return fault
    return None


def check_loads(agent: Agent, move_timeout: float = DEFAULT_MOVE_TIMEOUT) -> None:
    """Refuse a user's agent whose code cannot even be imported."""
    if isinstance(agent, ExternalAgent) and (fault := load_fault(agent, move_timeout)):
        raise InputError(f'agent "{agent.name}" does not load: {fault}')


def supervised_player(agent: Agent, board: Board, move_timeout: float) -> Player:
    """A user's agent for single moves. It returns a legal move or raises AgentFault."""
    agent = agent.within(move_timeout)
    ready: Host | None = None

    def choose(state: State, rng: np.random.Generator) -> Any:
        nonlocal ready
        if ready is not _running_host():
            call(set_up_limit(move_timeout), _slow_set_up, host.set_up, agent, state)
            ready = _running_host()
        return call(move_timeout, too_slow, host.choose, agent, state, int(rng.integers(2**63)))

    return choose


def _watch(running: Host, scenario: Scenario, log: np.ndarray, faults: dict[int, AgentFault]) -> AgentFault | None:
    """Wait for the referee. If an agent stops it, end the process and return the fault."""
    seen, since = None, time.monotonic()
    while True:
        try:
            message = running.child.receive(POLL_SECONDS)
        except Gone:
            return running.end_crashed()
        if message:
            kind, value = message
            if kind == "failed":
                raise RunError(f"the referee failed: {value}")
            if kind == "done":
                return None
            faults[value[0]] = value[1]
            continue
        row, setting_up, side = _whose_turn(running.desk, log)
        beat = (row, setting_up, log[row, LENGTH])
        if beat != seen:
            seen, since = beat, time.monotonic()
        limit = set_up_limit(scenario.move_timeout) if setting_up else scenario.move_timeout
        if time.monotonic() - since > (limit if scenario.agents[side].is_external else math.inf):
            return (_slow_set_up if setting_up else too_slow)(limit, running.end_hung())


def _whose_turn(desk: host.Desk, log: np.ndarray) -> tuple[int, int, int]:
    row, setting_up = min(int(desk.status[ROW]), len(log) - 1), int(desk.status[SETTING_UP])
    return row, setting_up, setting_up - 1 if setting_up else int(log[row, FIRST] ^ log[row, LENGTH] & 1)


def play(scenario: Scenario, start: int, stop: int, seconds: float) -> tuple[Tally, np.ndarray]:
    """Like `mnk.arena.referee.play`, but whatever an agent does costs it only the game in play."""
    deadline = time.monotonic() + seconds
    log, status = opened_log(scenario, start, stop), None
    faults: dict[int, AgentFault] = {}
    while True:
        running = _running_host()
        shared, desk = running.desk.log(log.shape), running.desk
        shared[:], desk.status[:] = log, 0 if status is None else status
        try:
            with contextlib.suppress(Gone):  # the watch finds out
                running.child.send((None, (scenario, log.shape, start, deadline - time.monotonic())))
            fault = _watch(running, scenario, shared, faults)
        except KeyboardInterrupt:
            running.close()
            raise
        log, status = shared.copy(), desk.status.copy()
        if fault and status[ROW] < len(log):
            row, _, side = _whose_turn(desk, log)
            forfeit(log[row], side if scenario.agents[side].is_external else 1 - side)
            faults[row], status[ROW], status[SETTING_UP] = fault, row + 1, 0
        played = int(status[ROW])
        is_whole = played % 2 == 0 or not scenario.is_paired
        if played == len(log) or (is_whole and time.monotonic() >= deadline):
            break
    forfeits = [Game.from_row(start + row, log[row], fault.cause, fault.trace) for row, fault in faults.items()]
    log = log[:played]
    return tally_log(log, start, scenario.is_paired, tuple(status[THINKING:].tolist()), forfeits), log
