"""A running engine's input and output, a line at a time."""

import contextlib
import os
import queue
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil

from mnk.agents.external.faults import AgentFault
from mnk.support.child import SCRATCH_VARIABLE
from mnk.support.watchdog import FAREWELL_SECONDS, before_the_end

MAX_LINE = 1 << 16  # bytes kept of a line that does not end


class Wire:
    """What the engine prints also goes to our standard error, beside its own, where a forfeit's story finds it."""

    def __init__(self, command: list[str], folder: Path, log: str | None) -> None:
        self._log, self._lines = log, queue.SimpleQueue[str | None]()
        try:
            self._process = subprocess.Popen(command, 0, None, subprocess.PIPE, subprocess.PIPE, sys.stderr, cwd=folder)
            self._record("#", f"started {command}")
        except OSError as error:
            raise AgentFault(f"the engine did not start: {error}") from None
        threading.Thread(target=self._listen, daemon=True).start()
        before_the_end(Path(os.environ[SCRATCH_VARIABLE]), self._process.pid, self._say_end)

    def _record(self, sign: str, line: str) -> None:
        if self._log:
            with Path(self._log).open("a", encoding="utf-8") as file:
                file.write(f"{time.time():.3f} [{self._process.pid}] {sign} {line}\n")

    def _listen(self) -> None:
        assert self._process.stdout
        unfinished = b""
        with self._process.stdout as output:
            while received := output.read(MAX_LINE):
                *lines, rest = re.split(rb"[\r\n]", unfinished + received)
                unfinished = rest[:MAX_LINE]
                with contextlib.suppress(OSError):
                    os.write(2, received.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
                for line in filter(None, (line.decode(errors="replace").strip("\ufeff \t") for line in lines)):
                    self._record("<", line)
                    if not line.upper().startswith(("MESSAGE", "DEBUG")):
                        self._lines.put(line)
        self._lines.put(None)

    def send(self, *lines: str) -> None:
        assert self._process.stdin
        for line in lines:
            self._record(">", line)
        with contextlib.suppress(OSError, ValueError):  # if it has gone, its last words are still to be read
            self._process.stdin.write("".join(f"{line}\r\n" for line in lines).encode())

    def receive(self, seconds: float | None) -> str | None:
        """The next line that is no comment, or None if there is none in time."""
        try:
            line = self._lines.get(timeout=None if seconds is None else max(seconds, 0))
        except queue.Empty:
            return None
        if line is None:
            self._lines.put(None)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(FAREWELL_SECONDS)
            raise AgentFault(f"crash: the engine ended with status {self._process.returncode}")
        return line

    def cpu_seconds(self) -> float:
        with contextlib.suppress(psutil.Error):
            engine = psutil.Process(self._process.pid)
            return sum(sum(process.cpu_times()[:2]) for process in [engine, *engine.children(recursive=True)])
        return 0.0

    def _say_end(self) -> None:
        if self._process.poll() is None:
            self.send("END")

    def close(self) -> None:
        self._say_end()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(FAREWELL_SECONDS)
        with contextlib.suppress(psutil.Error):
            for process in psutil.Process(self._process.pid).children(recursive=True):
                process.kill()
        self._process.kill()
        self._process.wait()
        assert self._process.stdin
        self._process.stdin.close()
