"""Ends a child and all that it started. Run as a script, it does so for every child once their owner is gone.

Its input is a line for each child that begins or ends, and the end of that input is the owner's, even after kill -9.
"""

import contextlib
import json
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import psutil

FAREWELL_SECONDS = 1.0  # that a program gets to end by itself
POLL_SECONDS = 0.005
NOTICE = "running-"


def _family(leader: int) -> list[psutil.Process]:
    """The processes in the session that `leader` opened, and their descendants. Orphans keep their session."""
    roots, family = {leader}, {}
    if sys.platform != "win32":
        for pid in psutil.pids():
            with contextlib.suppress(OSError):
                if os.getsid(pid) == leader:
                    roots.add(pid)
    for pid in roots:
        with contextlib.suppress(psutil.Error):
            if pid not in family:
                root = psutil.Process(pid)
                family.update({process.pid: process for process in [root, *root.children(recursive=True)]})
    return [process for process in family.values() if process.pid != os.getpid() and _is_alive(process.pid)]


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def before_the_end(scratch: Path, pid: int, farewell: Callable[[], None]) -> None:
    """Have `farewell` called before the process `pid` is ended. A file tells of it: no signal works everywhere."""
    notice = scratch / f"{NOTICE}{pid}"
    notice.touch()

    def wait() -> None:
        while notice.exists() and _is_alive(pid):
            time.sleep(10 * POLL_SECONDS)
        farewell()

    threading.Thread(target=wait, daemon=True).start()


def _let_finish(leader: int, scratch: Path) -> None:
    pids = []
    for notice in [*scratch.glob(f"{NOTICE}*"), *scratch.glob(f"mnk*/{NOTICE}*")]:
        with contextlib.suppress(OSError):
            notice.unlink()
        pids.append(int(notice.name.removeprefix(NOTICE)))
    for process in _family(leader) if pids and sys.platform != "win32" else ():
        with contextlib.suppress(psutil.Error):
            process.resume()
    deadline = time.monotonic() + FAREWELL_SECONDS
    while any(map(_is_alive, pids)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)


def kill_family(leader: int) -> list[psutil.Process]:
    ended: list[psutil.Process] = []
    for _ in range(200):  # again and again, because one may start another meanwhile
        if not (family := _family(leader)):
            break
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        ended += family
        time.sleep(POLL_SECONDS)
    return ended


def remove_scratch(scratch: Path) -> None:
    for _ in range(100):  # Windows holds an ended process's files a little longer
        shutil.rmtree(scratch, ignore_errors=True)
        if not scratch.exists():
            break
        time.sleep(4 * POLL_SECONDS)


def end_family(leader: int, scratch: Path) -> list[psutil.Process]:
    _let_finish(leader, scratch)
    ended = kill_family(leader)
    remove_scratch(scratch)
    return ended


if __name__ == "__main__":
    children: dict[int, str | None] = dict(map(json.loads, sys.stdin))
    enders = [threading.Thread(target=end_family, args=(pid, Path(path))) for pid, path in children.items() if path]
    for ender in enders:
        ender.start()
