"""The processes of users' agents, seen from outside: started, kept for reuse, watched, and ended."""

import atexit
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from mnk.agents.external import guest
from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.desk import AWAITED, BUSY, Desk
from mnk.agents.external.faults import MAX_OUTPUT, PACKAGE, AgentFault, slow_set_up, too_slow
from mnk.agents.external.reading import FileUse
from mnk.rules.board import Board
from mnk.support.arrays import Floats
from mnk.support.child import OUTPUT, Child, Gone, last_output, new_scratch
from mnk.support.errors import InputError, RunError
from mnk.support.machine import usable_cores
from mnk.support.watchdog import kill_family

POLL_SECONDS = 0.02
SET_UP_TIMEOUTS, MIN_SET_UP_SECONDS = 4, 10.0  # loading a model may take longer than a move
MAX_OUTPUT_BYTES = 1 << 20
# What the kept processes of a whole machine may take, beside their models, and what one takes without and with Numba.
KEPT_MEGABYTES, PLAIN_MEGABYTES, COMPILED_MEGABYTES = 2200, 35, 150


def set_up_limit(move_timeout: float) -> float:
    return max(SET_UP_TIMEOUTS * move_timeout, MIN_SET_UP_SECONDS)


class Host:
    """One agent's process. Once `fault` is set it has ended, through that fault."""

    def __init__(self, agent: ExternalAgent) -> None:
        self.agent, self.megabytes = agent, PLAIN_MEGABYTES
        self.devices = os.environ.get("CUDA_VISIBLE_DEVICES")  # which Ray sets for each task
        self.thread: int | None = None  # the one that has it on lease
        self.fault: AgentFault | None = None
        self.told: dict[int, AgentFault] = {}  # by row, in the last call
        self.answer: Any = None
        self.is_open, self.is_working, self._is_ready = True, False, False
        self._closing = threading.Lock()
        scratch = new_scratch()
        try:
            self.desk = Desk(scratch, create=True)
        except RunError:
            shutil.rmtree(scratch, ignore_errors=True)
            raise
        # A fixed hash seed, because agents that loop over a set of strings would differ from worker to worker.
        self._child = Child(guest.__name__, scratch, {"PYTHONHASHSEED": "0", **os.environ})
        with contextlib.suppress(Gone):
            self._child.send(agent.files)

    @property
    def is_alive(self) -> bool:
        return self.is_open and not self.fault and self._child.process.poll() is None

    def close(self) -> None:
        with self._closing:
            if self.is_open:
                self.is_open = False
                self._child.close()

    def pause(self, is_paused: bool) -> None:
        """An idle agent's threads and children must not take time from those that play."""
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self._child.process.pid, signal.SIGSTOP if is_paused else signal.SIGCONT)

    def begin(self, function: Callable[..., object], *arguments: object) -> None:
        try:
            while not self._is_ready:
                self._is_ready = bool(self._child.receive(1))
        except Gone:
            cause = " ".join(last_output(self.desk.scratch, 200).split()) if self.is_open else "the run is over"
            self.close()
            raise RunError(f"the process for agents did not start ({cause}); check that mnk is installed") from None
        self.is_working, self.told, self.answer = True, {}, None
        with contextlib.suppress(Gone):  # `poll` finds out
            self._child.send((function, arguments))

    def poll(self, seconds: float) -> None:
        """Take in a message. When the call is over, `answer` has its result, or the AgentFault that it raised."""
        try:
            message = self._child.receive(seconds)
        except Gone:
            return self._note_crash()
        self._trim_output()
        if not message:
            return
        kind, value = message
        if kind == guest.FAULT:
            self.told[value[0]] = value[1]
        elif kind == guest.EXHAUSTED:
            self._end(value)
        else:
            self.is_working, self.answer = False, value

    def _trim_output(self) -> None:
        with contextlib.suppress(OSError):
            if (path := self.desk.scratch / OUTPUT).stat().st_size > MAX_OUTPUT_BYTES:
                path.write_text(last_output(self.desk.scratch, MAX_OUTPUT), "utf-8")

    def _end(self, fault: AgentFault) -> None:
        """Its folder stays until `close`, since an opponent may be about to open the desk in it."""
        kill_family(self._child.process.pid)
        self.is_working, self.fault, self.answer = False, fault, fault

    def _end_with_stack(self, fault_with: Callable[[str], AgentFault]) -> None:
        if not self.is_open:
            raise RunError("the run is over")  # closed from another thread: no agent is to blame
        lines = (self.desk.scratch / guest.STACK_FILE).read_text(errors="replace").splitlines()
        ours = (PACKAGE, 'File "<string>", line 1 in <module>', "Extension modules")
        stack = "\n".join(line for line in lines if not any(text in line for text in ours))
        self._end(fault_with(stack if "File " in stack else "").with_output(last_output(self.desk.scratch, MAX_OUTPUT)))

    def end_hung(self, late: Callable[[float, str], AgentFault], limit: float) -> None:
        if guest.STACK_SIGNAL:
            self._child.process.send_signal(guest.STACK_SIGNAL)
            time.sleep(POLL_SECONDS)
        self._end_with_stack(lambda stack: late(limit, stack))

    def _note_crash(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.process.wait(1)
        status = self._child.process.returncode or 0
        how = f"status {status}" if status >= 0 else f"signal {-status} ({signal.strsignal(-status)})"
        self._end_with_stack(lambda stack: AgentFault(f"crash: its process ended with {how}", stack))

    def call(self, limit: float, function: Callable[..., Any], *arguments: object) -> Any:
        """`function(guest, *arguments)` in the process. AgentFault if it raises, crashes or passes `limit` seconds."""
        if self.fault:
            raise self.fault
        self.begin(function, *arguments)
        deadline = time.monotonic() + limit
        while self.is_working:
            self.poll(POLL_SECONDS)
            if self.is_working and time.monotonic() > deadline:
                self.end_hung(slow_set_up, limit)
        if isinstance(self.answer, AgentFault):
            raise self.answer
        return self.answer


def watch(hosts: dict[int, Host], status: Floats, move_timeout: float) -> None:
    """Wait for the hosts, which play the sides that are their keys, and end one whose agent takes too long."""
    seen, since = None, 0.0
    while working := [host for host in hosts.values() if host.is_working]:
        for host in working:
            host.poll(POLL_SECONDS / len(working))
        busy = status[BUSY : BUSY + 2].tolist()
        if busy != seen:
            seen, since = busy, time.monotonic()
        side = int(abs(busy[1]) > abs(busy[0]))
        late, limit = (too_slow, move_timeout) if busy[side] > 0 else (slow_set_up, set_up_limit(move_timeout))
        if not busy[side]:  # nobody was called, so a thread of an agent holds up the referee in its process
            side = int(status[AWAITED]) if len(working) > 1 else next(s for s in hosts if hosts[s] in working)
        if side in hosts and hosts[side].is_working and time.monotonic() - since > limit:
            hosts[side].end_hung(late, limit)
            status[BUSY + side], since = 0, time.monotonic()


_hosts: list[Host] = []  # the one that was used last comes last
_lock = threading.Lock()


def _close_where(is_unwanted: Callable[[Host], bool]) -> None:
    with _lock:
        unwanted = [host for host in _hosts if is_unwanted(host)]
        _hosts[:] = [host for host in _hosts if host not in unwanted]
    for host in unwanted:
        host.close()


def close(thread: int | None = None) -> None:
    """End the idle processes and those that `thread` uses, with all that they started."""
    _close_where(lambda host: host.thread in (thread, None))


atexit.register(_close_where, lambda host: True)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_hosts.clear)


@contextlib.contextmanager
def lease(agent: ExternalAgent) -> Iterator[Host]:
    """A process for `agent` alone: a kept one if there is one."""
    with _lock:
        wanted = (agent, None, os.environ.get("CUDA_VISIBLE_DEVICES"))
        idle = (host for host in _hosts[::-1] if (host.agent, host.thread, host.devices) == wanted and host.is_alive)
        if host := next(idle, None):
            _hosts.remove(host)
        host = host or Host(agent)
        host.thread = threading.get_ident()
        _hosts.append(host)
    host.pause(False)
    try:
        yield host
    finally:
        is_reusable = host.is_alive and not host.is_working
        host.pause(is_reusable)
        with _lock:
            host.thread, room, kept = None, KEPT_MEGABYTES / usable_cores(), list[Host]()
            for other in _hosts[::-1]:
                room -= other.megabytes
                kept += [other] * (room >= 0 or len(kept) < 2)
        _close_where(
            lambda other: other.thread is None and not (other.is_alive and other in kept and not other.is_working)
        )


def renew(agent: ExternalAgent) -> None:
    """End the agent's kept processes if a file has changed since one of them used it."""
    if any(host.agent == agent for host in _hosts):
        with lease(agent) as host:
            try:
                is_stale = host.call(MIN_SET_UP_SECONDS, guest.is_stale)
            except AgentFault:
                is_stale = True
        _close_where(lambda host: is_stale and host.agent == agent and host.thread is None)


def _check(_: guest.Guest, agent: ExternalAgent, boards: tuple[Board, ...]) -> None:
    for board in boards:
        agent.check_loads(board)


def try_loading(agent: ExternalAgent, boards: tuple[Board, ...], move_timeout: float) -> FileUse | AgentFault:
    """The files that it uses so far, or why it cannot play."""
    renew(agent)
    with lease(agent) as host:
        try:
            host.call(set_up_limit(move_timeout), _check, agent, boards)
            return host.call(set_up_limit(move_timeout), guest.file_use)
        except AgentFault as fault:
            host.close()
            return fault


def load_error(name: str, fault: AgentFault) -> InputError:
    return InputError(f'agent "{name}" does not load: {fault}')


def check_loads(agent: object, board: Board, move_timeout: float) -> None:
    """Refuse a user's agent whose code cannot even be imported or started."""
    if isinstance(agent, ExternalAgent) and isinstance(fault := try_loading(agent, (board,), move_timeout), AgentFault):
        raise load_error(agent.name, fault)
