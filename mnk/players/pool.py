"""Keeps the processes of users' agents between uses, so that a model is loaded once, within a budget of memory."""

import atexit
import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mnk.agents.base import Agent
from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.program import Program
from mnk.players import gpus, launcher
from mnk.players.base import Limits
from mnk.players.external import ExternalPlayer
from mnk.players.file_use import FileUse
from mnk.players.gomocup import GomocupPlayer
from mnk.players.line import LinePlayer
from mnk.players.python import PythonPlayer
from mnk.support import families
from mnk.support.machine import memory, usable_cores

# What the agents' processes of one worker may take before idle ones are ended. The two used last always stay.
KEPT_BYTES = min(700 << 20, memory().total // (4 * usable_cores()))
ALWAYS_KEPT = 2


@dataclass(eq=False)
class _Entry:
    player: ExternalPlayer
    key: object
    thread: int | None = None  # the one that has borrowed it
    files: FileUse = field(default_factory=FileUse)  # that it had used when it was last given back
    offer: Path | None = None  # while it is paused on a GPU


_entries: list[_Entry] = []  # the one that was used last comes last
_lock = threading.Lock()


def _take_out(is_unwanted: Callable[[_Entry], bool]) -> None:
    with _lock:
        unwanted = [entry for entry in _entries if is_unwanted(entry)]
        _entries[:] = [entry for entry in _entries if entry not in unwanted]
    for entry in unwanted:
        entry.player.abort()


def _keep_to_budget() -> None:
    with _lock:
        counted = [entry for entry in _entries if not entry.player.agent.concurrency]  # or the user chose how many
        idle = [entry for entry in reversed(counted) if entry.thread is None]
        by_right = [entry for entry in counted if entry.thread is not None] + idle
    taken, surplus = 0, []
    for place, entry in enumerate(by_right):
        taken += entry.player.process.memory if entry.player.process else 0
        if taken > KEPT_BYTES and place >= ALWAYS_KEPT:
            surplus.append(entry)
    _take_out(lambda entry: entry.thread is None and (entry in surplus or not entry.player.is_running))


def _new_player(agent: ExternalAgent, limits: Limits) -> ExternalPlayer:
    if not isinstance(agent, Program):
        return PythonPlayer(agent, limits)
    return LinePlayer(agent, limits) if agent.protocol == "line" else GomocupPlayer(agent, limits)


@contextlib.contextmanager
def borrow(agent: ExternalAgent, limits: Limits, is_fresh: bool = False) -> Iterator[ExternalPlayer]:
    """A player for this thread alone: a kept one if there is one, unless it `is_fresh`, which is not kept either."""
    devices = os.environ.get("CUDA_VISIBLE_DEVICES")  # which Ray sets for each task
    key = object() if is_fresh else (agent, limits, devices)
    with _lock:
        entry = next((entry for entry in reversed(_entries) if entry.thread is None and entry.key == key), None)
        if entry:
            _entries.remove(entry)
        else:
            entry = _Entry(_new_player(agent, limits), key)
        entry.thread = threading.get_ident()
        _entries.append(entry)
    player = entry.player
    is_ours, entry.offer = not entry.offer or gpus.take(entry.offer), None
    if player.process and is_ours and families.memory_of(player.process.pid):
        player.process.pause(False)
    else:
        player.close()  # an end while it was paused is not its fault, and it is started afresh
        if agent.gpus and devices:
            gpus.end_paused()
        _keep_to_budget()
    try:
        yield player
    except BaseException:
        player.close()  # it may be in the middle of an answer
        raise
    finally:
        if is_fresh:
            player.close()
        elif player.process:
            player.process.pause(True)
            entry.offer = gpus.offer(player.process.pid) if agent.gpus and devices else None
        entry.files = player.file_uses[-1] if player.file_uses else entry.files
        player.file_uses, entry.thread = [], None
        _keep_to_budget()


def drop_outdated(agent: ExternalAgent) -> None:
    """End the agent's idle processes if a file has changed since they used it, or may have."""

    def is_outdated(entry: _Entry) -> bool:
        return bool(agent.files.own_folder or entry.files.changed_file(agent.files))

    _take_out(lambda entry: entry.thread is None and entry.player.agent == agent and is_outdated(entry))


def end(agent: Agent) -> None:
    """End the idle processes of an agent of which nothing more will be asked."""
    _take_out(lambda entry: entry.thread is None and entry.player.agent == agent)


def close(thread: int | None = None) -> None:
    """End the idle processes and those that `thread` uses, with all that they started."""
    _take_out(lambda entry: entry.thread in (thread, None))
    with _lock:
        if not _entries:
            launcher.close()


@atexit.register
def _close_all() -> None:
    _take_out(lambda entry: True)
    launcher.close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_entries.clear)
