"""Paused agents keep their models on a GPU. So they are ended before any worker loads another there.

Each paused one has a file, and whoever deletes that file owns the process: its worker to go on, or another to end it.
"""

import contextlib
import os
import socket
from pathlib import Path

import psutil

from mnk.support import families
from mnk.support.folders import cache_folder


def _folder() -> Path:
    """The folder that the workers of one Ray node share for the GPUs that it gave to this task."""
    gpus = os.environ.get("CUDA_VISIBLE_DEVICES", "").replace("/", "-")
    return cache_folder() / "paused" / f"{socket.gethostname()}-{os.getppid()}-{gpus}"


def offer(pid: int) -> Path | None:
    """Returns the file to give to `take`."""
    with contextlib.suppress(OSError, psutil.Error):
        _folder().mkdir(parents=True, exist_ok=True)
        (path := _folder() / f"{pid}-{psutil.Process(pid).create_time()}").touch()
        return path
    return None


def take(path: Path) -> bool:
    try:
        path.unlink()
    except OSError:
        return False
    return True


def end_paused() -> None:
    for path in filter(take, _folder().glob("*")):
        pid, _, began = path.name.partition("-")
        with contextlib.suppress(psutil.Error):
            if str(psutil.Process(int(pid)).create_time()) == began:  # and not a later process with that id
                for member in families.family(int(pid)):
                    psutil.Process(member).kill()
