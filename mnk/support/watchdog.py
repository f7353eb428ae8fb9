"""Ends a child and all that it started once its owner is gone, even after kill -9."""

import contextlib
import os
import shutil
import sys
import time

import psutil

POLL_SECONDS = 0.1


def _family(leader: int) -> list[psutil.Process]:
    """The processes in the session that `leader` opened, and their descendants. Orphans keep their session."""
    roots, family = {leader}, {}
    for pid in psutil.pids() if hasattr(os, "getsid") else ():
        with contextlib.suppress(OSError):
            if os.getsid(pid) == leader:
                roots.add(pid)
    for pid in roots:
        with contextlib.suppress(psutil.Error):
            if pid not in family:
                root = psutil.Process(pid)
                family.update({process.pid: process for process in [root, *root.children(recursive=True)]})
    return [process for process in family.values() if process.pid != os.getpid() and _is_alive(process)]


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def end_family(leader: int, scratch: str) -> list[psutil.Process]:
    ended: list[psutil.Process] = []
    for _ in range(200):  # again and again, because one may start another meanwhile
        family = _family(leader)
        if not family:
            break
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        ended += family
        time.sleep(0.005)
    shutil.rmtree(scratch, ignore_errors=True)
    return ended


def watch(owner: int, child: int, scratch: str) -> None:
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(owner)
        while _is_alive(process):
            time.sleep(POLL_SECONDS)
    end_family(child, scratch)


if __name__ == "__main__":
    watch(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
