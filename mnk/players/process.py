"""The process of a user's agent, seen from the referee's: lines to and fro, and a watch on its memory."""

import collections
import contextlib
import os
import re
import signal
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.files import Files
from mnk.agents.faults import PACKAGE, Fault, does_not_load
from mnk.players import launcher
from mnk.players.base import Limits
from mnk.players.sandbox import access, quotas, walls
from mnk.rules.games import FaultKind
from mnk.support import child, families
from mnk.support.errors import InputError, RunError
from mnk.support.text import megabytes
from mnk.support.watchdog import remove_scratch

STACK_FILE = "stack.txt"
# Its memory is checked this often, and after every slow answer, unless that would take over a twentieth of the time.
CHECK_SECONDS, SLOW_SECONDS, MOST_UNWATCHED_SECONDS = 0.05, 0.002, 0.25
REFUSAL = re.compile("Permission ?(Error|denied)|EACCES|Read-only file system")
NO_BORROWING = "a submission the rules, but not the solver, the searches or the built-in agents"
NEWLINE = ord("\n")
WAIT_SECONDS, EXIT_SECONDS = 0.02, 1.0
MAX_LINE_BYTES, MAX_OUTPUT_BYTES, SHOWN_OUTPUT_BYTES = 1 << 24, 1 << 20, 1000


def _pause_after(cpu_before: float) -> float:
    """The least pause after a check. It goes by CPU time, or a busy machine would leave the agent unwatched."""
    return 20 * (time.thread_time() - cpu_before)


class AgentProcess:
    """`agent` is the agent as the process knows it, whose files may be a private copy."""

    def __init__(self, agent: ExternalAgent, limits: Limits) -> None:
        self.agent, self._original_root = agent, agent.files.root
        self.memory_limit = limits.memory or (quotas.MEMORY_BYTES if agent.files.is_confined else None)
        self.scratch = child.new_scratch()
        self.memory = self.peak_memory = 0
        self.is_open, self.is_aborted = True, False
        self.status: int | None = None  # once it has ended by itself
        self._lines, self._unfinished = collections.deque[bytes](), bytearray()
        self._sent_at = self._next_check = self._earliest_check = 0.0
        self._closing, self._is_awake = threading.Lock(), threading.Event()
        self._excess: Fault | None = None  # for which the guard ended it
        self.thread_times: dict[str, tuple[float, float]] = {}  # as they were a moment ago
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
        self._is_awake.set()
        if agent.files.is_confined:
            threading.Thread(target=self._guard, daemon=True).start()

    def _prepare(self) -> launcher.Launch:
        files, scratch, self._work = self.agent.files, self.scratch, self.scratch / "work"
        environment = launcher.agents_environment(files.is_confined, self.agent.cpus)
        for name in (child.OUTPUT, STACK_FILE):
            (scratch / name).touch()
        if files.is_private:  # a folder that was made for this process
            self._work = Path(files.working_folder)
        elif files.own_folder or files.is_confined:
            self.agent = replace(self.agent, files=files.private_copy(self._work))
        folder = self.agent.starting_folder()
        launch = launcher.Launch(
            self.agent.command(),
            folder if folder.is_dir() else scratch,
            scratch,
            environment | dict(self.agent.environment) | {child.SCRATCH_VARIABLE: str(scratch)},
            child.python_path(),
            None,
            self.agent.cpus,
        )
        return self._confined(launch, files) if files.is_confined else launch

    def _confined(self, launch: launcher.Launch, originals: Files) -> launcher.Launch:
        walls.check_available()
        home, library = self.scratch / "home", self.scratch / "library"
        home.mkdir()
        library.mkdir()
        (library / "mnk").symlink_to(PACKAGE)  # so that it can import mnk without seeing what lies beside that
        self._own_bytes = self._disk_use([])
        programs, hidden = (
            self.agent.installed_files(),
            (originals.working_folder, str(self.scratch.parent), *originals.hidden),
        )
        readable = (*access.software(programs, hidden), *programs, *map(originals.path, originals.given), library)
        streams = (self.scratch / name for name in (child.OUTPUT, STACK_FILE, launcher.REQUESTS, launcher.REPLIES))
        python_path = [str(library), *access.python_path()]
        variables = dict.fromkeys(("HOME", "TMPDIR", child.SCRATCH_VARIABLE), str(home)) | {"PYTHONPATH": str(library)}
        return replace(
            launch,
            environment=launch.environment | variables,
            python_path=python_path,
            access=access.Access((self._work, home, *streams), readable, (Path(PACKAGE), *map(Path, python_path))),
        )

    def send(self, data: bytes, deadline: float) -> None:
        """Write to the process. It gives up at the deadline, which the wait for an answer then finds passed."""
        self._sent_at = time.monotonic()  # before the write, which may hand this core to the agent for its whole move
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
            if now >= self._next_check or (now - self._sent_at > SLOW_SECONDS and now >= self._earliest_check):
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
        began, cpu_before = time.monotonic(), time.thread_time()
        if not self.measure() and is_silent:  # it has ended, and a child of its own holds the pipe open
            raise self._crash()
        if fault := self._excess_of_memory():
            raise self.end_with(fault)
        with contextlib.suppress(OSError):
            if (output := self.scratch / child.OUTPUT).stat().st_size > MAX_OUTPUT_BYTES:
                output.write_text(child.last_output(self.scratch, SHOWN_OUTPUT_BYTES), "utf-8")
        self._earliest_check = began + _pause_after(cpu_before)
        self._next_check = max(began + CHECK_SECONDS, self._earliest_check)

    def _excess_of_memory(self) -> Fault | None:
        if (limit := self.memory_limit) and self.peak_memory > limit:
            return Fault(FaultKind.MEMORY, f"memory: it took more than memory_limit ({megabytes(limit)})")
        return None

    def _excess_now(self) -> Fault | None:
        if len(family := families.family(self.pid)) > quotas.PROCESSES:
            return quotas.too_many_processes()
        if self._disk_use(family) - self._own_bytes > quotas.DISK_BYTES:
            return quotas.too_much_disk()
        self.measure()
        return self._excess_of_memory()

    def _disk_use(self, family: list[int]) -> int:
        outside = 0 if self._work.is_relative_to(self.scratch) else quotas.disk_use(self._work, [])
        return quotas.disk_use(self.scratch, family) + outside

    def _guard(self) -> None:
        """End a confined agent that passes a limit, in its own turn or not. It learns of that with its next move."""
        pause = CHECK_SECONDS
        while self.is_open and not self._excess:
            time.sleep(pause)
            self._is_awake.wait()
            cpu_before = time.thread_time()
            self._excess = self._excess_now()
            pause = min(max(CHECK_SECONDS, _pause_after(cpu_before)), MOST_UNWATCHED_SECONDS)
        with self._closing, contextlib.suppress(OSError):
            if self.is_open:
                os.killpg(self.pid, signal.SIGKILL)

    def measure(self) -> bool:
        """Bring `memory` and `peak_memory` up to date. Returns whether the process is still running."""
        if not self.is_open:
            return False
        family = families.family(self.pid)
        sizes = {pid: size for pid in family if (size := families.memory_of(pid))}
        shares = {pid: families.share_of_memory(pid) for pid in sizes} if len(sizes) > 1 else {}
        self.memory = sum(size if (share := shares.get(pid)) is None else share for pid, (size, _) in sizes.items())
        self.peak_memory = max([self.peak_memory, self.memory, *(highest for _, highest in sizes.values())])
        self.thread_times = families.thread_times(family)
        return self.pid in sizes

    def add_to_output(self, line: bytes) -> None:
        with contextlib.suppress(OSError), (self.scratch / child.OUTPUT).open("ab") as output:
            output.write(line + b"\n")

    def explained(self, fault: Fault) -> Fault:
        """The fault with what the agent printed last, and with its own paths in place of those of its private copy."""
        cause, trace = fault.cause, fault.trace
        if output := child.last_output(self.scratch, SHOWN_OUTPUT_BYTES).rstrip():
            trace = f"{trace.rstrip()}\n\nIts last output:\n{output}".lstrip()
        if self.agent.files.is_private:
            cause, trace = (text.replace(self.agent.files.root, self._original_root) for text in (cause, trace))
        is_refused = self.agent.files.is_confined and REFUSAL.search(cause + trace) and "sandbox" not in cause
        if is_refused and re.search(r"[/\\](mnk|pipeline)[/\\]\w+[/\\.]", cause):
            cause = f"it reached for mnk's own code, and the sandbox gives {NO_BORROWING}"
        elif is_refused:
            cause += " (the sandbox gives it no network, and no files but its own and the installed software)"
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
        if self._excess:
            return Fault(self._excess.kind, self._excess.cause, trace)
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
            self._is_awake.clear() if is_paused else self._is_awake.set()
            for pid in families.family(self.pid):
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGSTOP if is_paused else signal.SIGCONT)

    def close(self) -> int | None:
        """Returns its exit status, if it was open."""
        with self._closing:
            was_open, self.is_open = self.is_open, False
            self._is_awake.set()
            return self._started.end() if was_open else None
