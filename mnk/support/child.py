"""A Python child process, and a channel of pickled messages to it. Its output never reaches the terminal."""

import contextlib
import ctypes
import importlib
import json
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import psutil

from mnk.support.watchdog import end_family

WATCHDOG = Path(__file__).with_name("watchdog.py")
SCRATCH_VARIABLE = "MNK_SCRATCH_DIR"
_BOOT = "import json, sys; sys.path[:] = json.loads(sys.argv[1]); from mnk.support.child import boot; boot()"


class Gone(Exception):
    """The other end of the channel has ended."""


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: Any) -> None:
        try:
            self._outgoing.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
            self._outgoing.flush()
        except (OSError, ValueError):
            raise Gone from None

    def receive(self) -> Any:
        try:
            return pickle.load(self._incoming)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise Gone from None


def new_scratch() -> Path:
    """A private folder. Within a child it lies in the child's own, and goes with that; else its path is short."""
    usual = tempfile.gettempdir()
    short = "/tmp" if len(usual) > 16 and os.access("/tmp", os.W_OK) else usual  # Ray puts sockets in it
    return Path(tempfile.mkdtemp(prefix="mnk", dir=os.environ.get(SCRATCH_VARIABLE, short)))


@contextlib.contextmanager
def _adopting_orphans() -> Iterator[None]:
    """On Linux, be the parent of orphans for a while. In a container nobody else may clear them away."""
    set_child_subreaper = 36
    prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else lambda *_: None
    prctl(set_child_subreaper, 1, 0, 0, 0)
    try:
        yield
    finally:
        prctl(set_child_subreaper, 0, 0, 0, 0)


class Child:
    """Runs `module.serve(channel, scratch)`. Closing it ends all that it started and removes `scratch`."""

    def __init__(self, module: str, scratch: Path, environment: Mapping[str, str], log: Path | None = None) -> None:
        self.scratch = scratch
        path = json.dumps([str(Path(entry).absolute()) for entry in sys.path])
        with (log or Path(os.devnull)).open("wb") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, path, module, str(os.getpid()), str(scratch)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env={**environment, SCRATCH_VARIABLE: str(scratch)},
                start_new_session=True,  # marks its family, and keeps the terminal's Ctrl-C from it
            )
        assert self.process.stdin and self.process.stdout
        self._channel = Channel(self.process.stdout, self.process.stdin)
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.send = self._channel.send
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout, contextlib.suppress(Gone):
            while True:
                self._inbox.put(self._channel.receive())
        self._inbox.put(Gone)

    def receive(self, timeout: float) -> Any:
        """The next message, or None if there is none in time. Raises Gone after the last."""
        try:
            message = self._inbox.get(timeout=max(timeout, 0))
        except queue.Empty:
            if self.process.poll() is None:
                return None
            message = Gone  # a process that it forked still holds the pipe
        if message is Gone:
            self._inbox.put(Gone)
            raise Gone
        return message

    def close(self) -> None:
        with _adopting_orphans():
            ended = end_family(self.process.pid, str(self.scratch))
            self.process.wait()
            for process in ended:
                with contextlib.suppress(psutil.Error):
                    if process.ppid() == os.getpid():
                        process.wait(1)
        assert self.process.stdin
        with contextlib.suppress(OSError):
            self.process.stdin.close()


def boot() -> None:
    """The child's main function."""
    _, _, module, owner, scratch = sys.argv
    del sys.argv[1:]
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    watchdog = subprocess.Popen([sys.executable, "-P", WATCHDOG, owner, str(os.getpid()), scratch])
    with contextlib.suppress(Gone):
        importlib.import_module(module).serve(channel, Path(scratch))
    if os.getppid() != int(owner):
        watchdog.wait()  # it finds our family through us
    os._exit(0)
