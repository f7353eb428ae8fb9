"""Starts and ends the processes of users' agents.

On Linux they are forked from a small process that has NumPy loaded and no user's code, which takes milliseconds.
There is one for each number of threads that NumPy is to have, and others for the sandbox, which know no secret.
It and they adopt orphans, so whatever an agent leaves behind turns up as the launcher's child, and is ended.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from mnk.players.sandbox import walls
from mnk.players.sandbox.access import Access, environment
from mnk.support import child, families
from mnk.support.child import Channel, Child, Gone
from mnk.support.errors import RunError
from mnk.support.pipes import Pipes
from mnk.support.watchdog import kill_family, remove_scratch

CAN_FORK = sys.platform == "linux"
LIFELINE = 3  # a descriptor; the launcher's own channel has that number, so no other pipe does
SERVER = "mnk.players.server"
REQUESTS, REPLIES = "requests", "replies"
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Launch:
    command: list[str] | None  # None for the server of a Python agent
    folder: Path
    scratch: Path
    environment: dict[str, str]
    python_path: list[str]
    access: Access | None  # None outside the sandbox
    cpus: int


class NotStarted(Exception):
    """The system would not run the command."""


def _hold_lifeline(descriptor: int) -> None:
    """When the launcher's end of the pipe closes, the system kills this process's group, even if it is paused."""
    import fcntl

    os.dup2(descriptor, LIFELINE)
    fcntl.fcntl(LIFELINE, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(LIFELINE, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(LIFELINE, fcntl.F_SETFL, os.O_ASYNC)


def _become(launch: Launch, incoming: int, outgoing: int, errors: int, lifeline: int) -> None:
    """Turn the forked process into the agent's. `errors` is closed once it is set up, or told why it is not."""
    try:
        os.setsid()
        families.adopt_orphans()
        output = os.open(launch.scratch / child.OUTPUT, os.O_WRONLY | os.O_APPEND)
        for number, descriptor in enumerate((incoming, outgoing, output)):
            os.dup2(descriptor, number)
        _hold_lifeline(lifeline)
        os.closerange(LIFELINE + 1, errors)
        os.closerange(errors + 1, 1 << 12)
        os.environ.clear()
        os.environ.update(launch.environment)
        sys.path[:] = launch.python_path
        os.chdir(launch.folder)
        if launch.access:
            walls.enter(launch.access)
        if launch.command:
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            os.execvp(launch.command[0], launch.command)
    except Exception as error:
        os.write(errors, str(error).encode())
        return
    os.close(errors)
    child.run_module(SERVER, launch.scratch)


def _fork(launch: Launch) -> tuple[int, str, int]:
    """Returns its id, why it did not start if so, and our end of its lifeline."""
    incoming, outgoing = os.open(launch.scratch / REQUESTS, os.O_RDONLY), os.open(launch.scratch / REPLIES, os.O_WRONLY)
    (reason, errors), (lifeline, our_end) = os.pipe(), os.pipe()
    if not (pid := os.fork()):
        try:
            _become(launch, incoming, outgoing, errors, lifeline)
        finally:
            os._exit(1)
    for descriptor in (incoming, outgoing, errors, lifeline):
        os.close(descriptor)
    with os.fdopen(reason, errors="replace") as file:
        return pid, file.read(), our_end


def _kill(pid: int) -> int:
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def serve(channel: Channel, scratch: Path) -> None:
    """The launcher's own loop. A request is a `Launch`, or the id of a process to end."""
    __import__(SERVER)
    families.adopt_orphans()
    running: dict[int, int] = {}  # lifelines, by process
    while True:
        request = channel.receive()
        if isinstance(request, Launch):
            if request.access:
                walls.check_available()  # which loads its libraries here, once
                walls.has_namespaces()
            pid, reason, lifeline = _fork(request)
            running[pid] = lifeline
            channel.send((pid, reason))
        else:
            os.close(running.pop(request))
            status = _kill(request)
            while orphans := set(families.children(os.getpid())) - running.keys():
                for orphan in orphans:
                    _kill(orphan)
            channel.send((status,))


class _Launcher:
    """The launcher's process, as this one sees it."""

    def __init__(self, is_confined: bool, cpus: int) -> None:
        self._is_confined, self._cpus = is_confined, cpus
        self.lock = threading.RLock()
        self.child: Child | None = None

    def ask(self, request: Launch | int) -> Any:
        """Raises Gone if it has ended. So does any other interruption end it, since its reply would be left over."""
        with self.lock:
            self.child = self.child or Child(
                __name__, child.new_scratch(), agents_environment(self._is_confined, self._cpus)
            )
            try:
                self.child.send(request)
                while not (reply := self.child.receive(1)):
                    pass
            except BaseException:
                self.last_words = " ".join(child.last_output(self.child.scratch, 200).split())
                self.close()
                raise
            return reply

    def close(self) -> None:
        with self.lock:
            if self.child:
                self.child.close()
            self.child = None


_launchers: dict[tuple[bool, int], _Launcher] = {}  # by whether its agents are confined, and by their cpus
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_launchers.clear)


def close() -> None:
    for launcher in list(_launchers.values()):
        launcher.close()


def agents_environment(is_confined: bool, cpus: int) -> dict[str, str]:
    # A fixed hash seed, because agents that loop over a set of strings would differ from worker to worker.
    inherited = environment() if is_confined else os.environ
    return {"PYTHONHASHSEED": "0", **inherited, **dict.fromkeys(THREAD_VARIABLES, str(cpus))}


class Started:
    """A process that was started as `launch` says. Ending it also ends its family and removes its scratch folder."""

    def __init__(self, launch: Launch) -> None:
        self._scratch = launch.scratch
        self._spawned: subprocess.Popen[bytes] | None = None
        self.pid, incoming, outgoing, reason = self._fork(launch) if CAN_FORK else self._spawn(launch)
        self.pipes = Pipes(incoming, outgoing)
        child.watchdog.tell(self.pid, launch.scratch)
        if reason:
            self.end()
            raise NotStarted(reason)

    def _fork(self, launch: Launch) -> tuple[int, IO[bytes], IO[bytes], str]:
        for name in (REQUESTS, REPLIES):
            os.mkfifo(launch.scratch / name)
        # Opened in ways that do not wait for the other end.
        outgoing = os.fdopen(os.open(launch.scratch / REQUESTS, os.O_RDWR), "wb", 0)
        incoming = os.fdopen(os.open(launch.scratch / REPLIES, os.O_RDONLY | os.O_NONBLOCK), "rb", 0)
        kind = launch.access is not None, launch.cpus
        self._launcher = launcher = _launchers.setdefault(kind, _Launcher(*kind))
        with launcher.lock:
            for _ in range(2):  # the launcher may have been ended since its last use
                with contextlib.suppress(Gone):
                    pid, reason = launcher.ask(launch)
                    self._parent = launcher.child
                    return pid, incoming, outgoing, reason
        raise RunError(f"the process for agents did not start ({launcher.last_words}); check that mnk is installed")

    def _spawn(self, launch: Launch) -> tuple[int, IO[bytes], IO[bytes], str]:
        command = launch.command or child.module_command(SERVER, launch.scratch)
        try:
            self._spawned = child.start_with_pipes(
                command, launch.scratch, launch.environment, cwd=launch.folder, bufsize=0
            )
        except OSError as error:
            raise NotStarted(str(error)) from None
        assert self._spawned.stdout and self._spawned.stdin
        return self._spawned.pid, self._spawned.stdout, self._spawned.stdin, ""

    def end(self) -> int | None:
        """Returns its exit status, if that is known."""
        status = None
        if not self._spawned:
            with self._launcher.lock, contextlib.suppress(Gone):
                if self._parent is self._launcher.child:
                    (status,) = self._launcher.ask(self.pid)
        if status is None:
            kill_family(self.pid)
        remove_scratch(self._scratch)
        child.watchdog.tell(self.pid, None)
        return self._spawned.wait() if self._spawned else status
