"""The process of a user's agent, seen from the referee's: lines to and fro, and a watch on its memory."""

import collections
import contextlib
import math
import os
import signal
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

from mnk.agents.external.base import ExternalAgent
from mnk.agents.faults import PACKAGE, Fault, does_not_load
from mnk.players import launcher, sandbox
from mnk.players.base import Limits
from mnk.rules.games import FaultKind
from mnk.support import child, families
from mnk.support.errors import InputError, RunError
from mnk.support.text import megabytes
from mnk.support.watchdog import remove_scratch

STACK_FILE = "stack.txt"
# Its memory is checked this often, and after every slow answer, unless that would take over a twentieth of the time.
CHECK_SECONDS, SLOW_SECONDS = 0.05, 0.002
NEWLINE = ord("\n")
WAIT_SECONDS, EXIT_SECONDS = 0.02, 1.0
MAX_LINE_BYTES, MAX_OUTPUT_BYTES, SHOWN_OUTPUT_BYTES = 1 << 24, 1 << 20, 1000


class AgentProcess:
    """`agent` is the agent as the process knows it, whose files may be a private copy."""

    def __init__(self, agent: ExternalAgent, limits: Limits) -> None:
        self.agent, self._original_root, self._limits = agent, agent.files.root, limits
        self.scratch = child.new_scratch()
        self.memory = self.peak_memory = 0
        self.is_open, self.is_aborted = True, False
        self.status: int | None = None  # once it has ended by itself
        self._lines, self._unfinished = collections.deque[bytes](), bytearray()
        self._next_check = self._earliest_check = 0.0
        self._closing = threading.Lock()
        try:
            self._started = launcher.Started(self._prepare())
        except BaseException as error:
            remove_scratch(self.scratch)
            if isinstance(error, launcher.NotStarted) and agent.command():
                raise does_not_load(f"the program did not start: {error}") from None
            if isinstance(error, launcher.NotStarted | InputError):
                raise RunError(f'cannot start a process for agent "{agent.name}": {error}') from None
            raise child.no_scratch(self.scratch.parent, error) if isinstance(error, OSError) else error from None
        self.pid, self._pipes = self._started.pid, self._started.pipes

    def _prepare(self) -> launcher.Launch:
        files, scratch, access = self.agent.files, self.scratch, None
        work, temporary, logs = scratch / "work", scratch / "tmp", (scratch / child.OUTPUT, scratch / STACK_FILE)
        environment = launcher.agents_environment() | {child.SCRATCH_VARIABLE: str(scratch)}
        for path in logs:
            path.touch()
        if files.is_private:  # a folder that was made for this process
            work = Path(files.working_folder)
        elif files.own_folder or self._limits.sandbox:
            self.agent = replace(self.agent, files=files.private_copy(work))
        if self._limits.sandbox:
            sandbox.check_available()
            temporary.mkdir()
            environment |= {"TMPDIR": str(temporary), child.SCRATCH_VARIABLE: str(temporary)}
            readable = (*map(files.path, files.given), *self.agent.installed_files())
            access = sandbox.Access((work, temporary, *logs), readable, (files.working_folder, *files.hidden))
        folder = self.agent.starting_folder()
        folder = folder if folder.is_dir() else scratch
        return launcher.Launch(self.agent.command(), folder, scratch, environment, child.python_path(), access)

    def send(self, data: bytes, deadline: float) -> None:
        """It gives up at the deadline, which the wait for an answer then finds passed."""
        sent = self._pipes.write(data, WAIT_SECONDS)
        while sent < len(data) and (now := time.monotonic()) < deadline:
            sent += self._pipes.write(memoryview(data)[sent:], WAIT_SECONDS)
            if now >= self._next_check:
                self._check(is_silent=True)

    def receive(self, deadline: float) -> bytes | None:
        """The next line that is not empty, or None at the deadline. Fault if it crashes or takes too much memory."""
        lines, began = self._lines, time.monotonic()
        while not lines:
            chunk = self._pipes.read(WAIT_SECONDS if deadline - began > WAIT_SECONDS else max(deadline - began, 0))
            now = time.monotonic()
            if now >= self._next_check or (now - began > SLOW_SECONDS and now >= self._earliest_check):
                self._check(is_silent=chunk is None)
            if chunk and chunk[-1] == NEWLINE and chunk[:-1].isdigit() and not self._unfinished:  # the usual move
                return chunk[:-1]
            if chunk:
                self._split(chunk)
            elif chunk is not None:
                raise self._crash()
            if (began := now) >= deadline and not lines:
                return None
        return lines.popleft()

    def _split(self, chunk: bytes) -> None:
        *ends, rest = chunk.replace(b"\r", b"\n").split(b"\n")
        if ends:
            self._lines.extend(filter(None, [bytes(self._unfinished + ends[0]), *ends[1:]]))
            self._unfinished.clear()
        if len(self._unfinished) < MAX_LINE_BYTES:
            self._unfinished += rest

    def _check(self, is_silent: bool) -> None:
        began = time.monotonic()
        if not self.measure() and is_silent:  # it has ended, and a child of its own holds the pipe open
            raise self._crash()
        if self.peak_memory > (limit := self._limits.memory or math.inf):
            raise self.end_with(Fault(FaultKind.MEMORY, f"memory: it took more than memory_limit ({megabytes(limit)})"))
        with contextlib.suppress(OSError):
            if (output := self.scratch / child.OUTPUT).stat().st_size > MAX_OUTPUT_BYTES:
                output.write_text(child.last_output(self.scratch, SHOWN_OUTPUT_BYTES), "utf-8")
        self._earliest_check = began + 20 * (time.monotonic() - began)
        self._next_check = max(began + CHECK_SECONDS, self._earliest_check)

    def measure(self) -> bool:
        """Bring `memory` and `peak_memory` up to date. Returns whether the process is still running."""
        if not self.is_open:
            return False
        sizes = [families.memory_of(pid) for pid in families.family(self.pid)]
        self.memory = sum(size[0] for size in sizes if size)
        self.peak_memory = max(self.peak_memory, self.memory, *(size[1] for size in sizes if size))
        return sizes[0] is not None

    def add_to_output(self, line: bytes) -> None:
        with contextlib.suppress(OSError), (self.scratch / child.OUTPUT).open("ab") as output:
            output.write(line + b"\n")

    def explained(self, fault: Fault) -> Fault:
        """With what the agent printed last, and with its own paths in place of those of its private copy."""
        cause, trace = fault.cause, fault.trace
        if output := child.last_output(self.scratch, SHOWN_OUTPUT_BYTES).rstrip():
            trace = f"{trace.rstrip()}\n\nIts last output:\n{output}".lstrip()
        if self.agent.files.is_private:
            cause, trace = (text.replace(self.agent.files.root, self._original_root) for text in (cause, trace))
        return Fault(fault.kind, cause, trace, fault.cell)

    def _with_stack(self, fault: Fault) -> Fault:
        lines = []
        with contextlib.suppress(OSError), (self.scratch / STACK_FILE).open(errors="replace") as file:
            lines = file.readlines(MAX_OUTPUT_BYTES)
        ours = (PACKAGE, 'File "<string>", line 1 in <module>', "Extension modules")
        stack = "".join(line for line in lines if not any(text in line for text in ours))
        return self.explained(Fault(fault.kind, fault.cause, stack if "File " in stack else fault.trace))

    def end_with(self, fault: Fault) -> Fault:
        """End the process for a fault, which is returned with all that is known of it."""
        if fault.kind == FaultKind.TIMEOUT and self.is_open and not self.agent.command() and sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.kill(self.pid, signal.SIGUSR1)  # the server then writes down where it is
            time.sleep(WAIT_SECONDS)
        fault = self._with_stack(fault)
        self.close()
        if self.is_aborted:
            raise RunError("the run is over")
        return fault

    def _crash(self) -> Fault:
        self.wait_for_exit()
        trace = self._with_stack(Fault(FaultKind.CRASH, "")).trace
        self.status = status = self.close()
        if self.is_aborted:
            raise RunError("the run is over")
        if status is None:
            return Fault(FaultKind.CRASH, "crash: its process ended", trace)
        how = f"status {status}" if status >= 0 else f"signal {-status} ({signal.strsignal(-status)})"
        return Fault(FaultKind.CRASH, f"crash: its process ended with {how}", trace)

    def wait_for_exit(self) -> None:
        deadline = time.monotonic() + EXIT_SECONDS
        while self.is_open and families.memory_of(self.pid) and time.monotonic() < deadline:
            time.sleep(0.001)

    def pause(self, is_paused: bool) -> None:
        """An idle agent's threads and children must not take time from those that play."""
        if self.is_open and sys.platform != "win32":
            for pid in families.family(self.pid):
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGSTOP if is_paused else signal.SIGCONT)

    def close(self) -> int | None:
        """Returns its exit status, if it was open."""
        with self._closing:
            was_open, self.is_open = self.is_open, False
            return self._started.end() if was_open else None
