"""A process with all that it started, and the memory that they take.

These are read many times a second. On Linux they come straight from /proc, which is fifty times faster than psutil.
"""

import contextlib
import ctypes
import os
import re
import sys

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


def memory_of(pid: int) -> tuple[int, int] | None:
    """The bytes that a process has in memory, now and at their highest; None if it has ended."""
    with contextlib.suppress(OSError, psutil.Error):
        if HAS_PROC:
            sizes = re.search(rb"VmHWM:\s*(\d+) kB\nVmRSS:\s*(\d+)", _read(f"/proc/{pid}/status"))
            return (int(sizes[2]) << 10, int(sizes[1]) << 10) if sizes else None
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return (size := process.memory_info().rss), size
    return None
