"""A process with all that it started, and the memory that they take.

These are read many times a second. On Linux they come straight from /proc, which is fifty times faster than psutil.
"""

import contextlib
import ctypes
import os
import re
import sys
import time
from collections.abc import Iterable

import psutil

HAS_PROC = os.path.exists(f"/proc/{os.getpid()}/task/{os.getpid()}/children")
SET_CHILD_SUBREAPER = 36


def adopt_orphans(does_adopt: bool = True) -> None:
    """On Linux, become the parent of each descendant whose own parent ends, so that none can leave the family."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, int(does_adopt), 0, 0, 0)


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return file.read()


def children(pid: int) -> list[int]:
    found: list[int] = []
    with contextlib.suppress(OSError, psutil.Error):
        if not HAS_PROC:
            return [child.pid for child in psutil.Process(pid).children()]
        for thread in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
            with contextlib.suppress(OSError):
                found += map(int, _read(f"/proc/{pid}/task/{thread}/children").split())
    return found


def family(pid: int) -> list[int]:
    members = [pid]
    for member in members:
        members += children(member)
    return members


def _kilobytes(name: bytes, text: bytes) -> int:
    found = re.search(rb"^%b:\s*(\d+) kB" % name, text, re.MULTILINE)
    return int(found[1]) << 10 if found else 0


def memory_of(pid: int) -> tuple[int, int] | None:
    """The bytes that a process has in memory, now and at their highest; None if it has ended."""
    with contextlib.suppress(OSError, psutil.Error):
        if HAS_PROC:
            status = _read(f"/proc/{pid}/status")
            size = _kilobytes(b"VmRSS", status)
            has_ended = not size and re.search(rb"^State:\s*[ZX]", status, re.MULTILINE)
            return None if has_ended else (size, _kilobytes(b"VmHWM", status) or size)
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return (size := process.memory_info().rss), size
    return None


def share_of_memory(pid: int) -> int | None:
    """A process's bytes, with a page that several have counted for each in part. None if the system does not tell."""
    try:
        return _kilobytes(b"Pss", _read(f"/proc/{pid}/smaps_rollup"))
    except OSError:
        return None


def thread_times(pids: Iterable[int]) -> dict[str, tuple[float, float]]:
    """For each of their threads, the seconds that it has run and has waited for a core. Empty outside Linux."""
    times = {}
    for pid in pids if HAS_PROC else ():
        with contextlib.suppress(OSError, ValueError):
            for thread in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
                ran, waited, _ = _read(f"/proc/{pid}/task/{thread}/schedstat").split()
                times[thread] = int(ran) / 1e9, int(waited) / 1e9
    return times


def own_time() -> float:
    """A clock that stands still while this thread waits for a core."""
    try:
        return time.monotonic() - int(_read("/proc/thread-self/schedstat").split()[1]) / 1e9
    except OSError:
        return time.monotonic()
