"""A Python child process, and a channel of pickled messages to it. Its output goes to a file."""

import contextlib
import importlib
import json
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import psutil

from mnk.support.errors import RunError
from mnk.support.families import adopt_orphans
from mnk.support.watchdog import end_family, kill_family

WATCHDOG = Path(__file__).with_name("watchdog.py")
SCRATCH_VARIABLE = "MNK_SCRATCH_DIR"
OUTPUT = "output.txt"
LINGER_SECONDS = 10  # after its work, because whoever ends its family finds them through it
_BOOT = "import json, sys; sys.path[:] = json.loads(sys.argv[1]); from mnk.support.child import boot; boot()"


class Gone(Exception):
    """The other end of the channel has ended."""


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.incoming, self.outgoing = incoming, outgoing

    def send(self, message: Any) -> None:
        self.send_bytes(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))

    def send_bytes(self, data: bytes) -> None:
        try:
            self.outgoing.write(data)
            self.outgoing.flush()
        except (OSError, ValueError):
            raise Gone from None

    def receive(self) -> Any:
        try:
            return pickle.load(self.incoming)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise Gone from None

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.outgoing.close()


def new_scratch() -> Path:
    """A private folder. Within a child it lies in the child's own, and goes with that; else its path is short."""
    folder = os.environ.get(SCRATCH_VARIABLE)
    try:
        folder = folder or tempfile.gettempdir()
        if SCRATCH_VARIABLE not in os.environ and len(folder) > 16 and os.name != "nt" and os.access("/tmp", os.W_OK):
            folder = "/tmp"  # Ray puts sockets in it
        return Path(tempfile.mkdtemp(prefix="mnk", dir=folder)).absolute()
    except OSError as error:
        raise no_scratch(folder, error) from None


def no_scratch(folder: object, error: OSError) -> RunError:
    where = f'"{folder}"' if folder else "any temporary folder"
    return RunError(f"cannot write scratch files to {where} ({error.strerror}); make room, or set {SCRATCH_VARIABLE}")


def _start_apart(command: Sequence[str | Path], **streams: Any) -> subprocess.Popen[bytes]:
    """Start a process in a session of its own, which marks its family and keeps the terminal's Ctrl-C from it."""
    if sys.platform == "win32":
        return subprocess.Popen(command, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP, **streams)
    return subprocess.Popen(command, start_new_session=True, **streams)


class _Watchdog:
    """The process that ends this one's children if this one dies. It runs only while there are children."""

    def __init__(self) -> None:
        self._lock, self._children = threading.Lock(), 0
        self._process: subprocess.Popen[bytes] | None = None

    def tell(self, pid: int, scratch: Path | None) -> None:
        """Tell the watchdog of a new child, or without `scratch` of one that has ended."""
        with self._lock:
            quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
            process = self._process or _start_apart([sys.executable, "-P", WATCHDOG], stdin=subprocess.PIPE, **quiet)
            assert process.stdin
            self._children += 1 if scratch else -1
            self._process = process if self._children else None
            with contextlib.suppress(OSError):
                os.write(process.stdin.fileno(), f"{json.dumps([pid, scratch and str(scratch)])}\n".encode())
            if not self._children:
                kill_family(process.pid)
                process.communicate()


watchdog = _Watchdog()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=lambda: _Watchdog.__init__(watchdog))


def python_path() -> list[str]:
    return [str(Path(entry).absolute()) for entry in sys.path]


def module_command(module: str, scratch: Path) -> list[str]:
    """The command for a new Python that runs `module.serve(channel, scratch)`."""
    return [sys.executable, "-P", "-c", _BOOT, json.dumps(python_path()), module, str(scratch)]


def start_with_pipes(
    command: Sequence[str], scratch: Path, environment: Mapping[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    with (scratch / OUTPUT).open("ab") as output:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": output}
        return _start_apart(command, env={**environment, SCRATCH_VARIABLE: str(scratch)}, **pipes, **options)


class Child:
    """Runs `module.serve(channel, scratch)`. Closing it ends all that it started and removes `scratch`."""

    def __init__(self, module: str, scratch: Path, environment: Mapping[str, str]) -> None:
        self.scratch = scratch
        self.process = start_with_pipes(module_command(module, scratch), scratch, environment)
        watchdog.tell(self.process.pid, scratch)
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
        adopt_orphans()  # for a while, since in a container nobody else may clear them away
        ended = end_family(self.process.pid, self.scratch)
        self.process.wait()
        for process in ended:
            with contextlib.suppress(psutil.Error):
                if process.ppid() == os.getpid():
                    process.wait(1)
        adopt_orphans(False)
        assert self.process.stdin
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        watchdog.tell(self.process.pid, None)


def last_output(scratch: Path, size: int) -> str:
    """The end of what the child that owns `scratch` has printed."""
    try:
        with (scratch / OUTPUT).open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
            return file.read(size).decode(errors="replace").replace("\0", "")
    except OSError:
        return ""


def run_module(module: str, scratch: Path) -> None:
    """Serve on the standard input and output, which are first put out of the reach of `print` and `input`."""
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr = os.fdopen(1, "w", 1, "utf-8", "backslashreplace", closefd=False)
    with contextlib.suppress(Gone):
        importlib.import_module(module).serve(channel, scratch)
    channel.close()
    time.sleep(LINGER_SECONDS)
    os._exit(0)


def boot() -> None:
    """The child's main function."""
    _, _, module, scratch = sys.argv
    del sys.argv[1:]
    run_module(module, Path(scratch))
