"""What the driver needs from an engine, and an engine from a task."""

import itertools
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from typing import Any, Protocol, Self

from mnk.support.command import note
from mnk.support.errors import RunError

STRAGGLER_SECONDS = 1.0
SILENCE_SECONDS = 60
PATIENCE_SECONDS = 900  # for a cluster's node, which a queue or a cloud may take minutes to give
TASKS_PER_WORKER = 2  # one in play and one waiting, so that a worker never waits for the driver


class InputFiles(Hashable, Protocol):
    """Files that a task needs on a machine that may lack them."""

    def pack(self) -> Any: ...

    def unpack(self, packed: Any) -> Self: ...


class Work(Protocol):
    @property
    def cpus(self) -> int: ...

    @property
    def gpus(self) -> float: ...

    @property
    def input_files(self) -> tuple[InputFiles, ...]: ...

    def run(self, unpacked: Mapping[Any, Any]) -> Any:
        """`unpacked` has this machine's copy of any files that were sent. Running it twice does no harm."""


class Engine(ABC):
    def __init__(self) -> None:
        self.workers: int | None = None  # None while it starts
        self.has_spare_cores = False  # beyond `workers`: a waiting task would take one
        self.in_flight: dict[int, Work] = {}
        self._cpus_in_flight = 0
        self._numbers = itertools.count()
        self._notes: set[str] = set()
        self._heard_at = time.monotonic()

    def note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.add(text)
            note(text)

    def can_run(self, work: Work) -> bool:
        """Whether some node has what it asks for."""
        return True

    def _count_cpus(self) -> None:
        self._cpus_in_flight = sum(work.cpus for work in self.in_flight.values() if self.can_run(work))

    @property
    def has_room(self) -> bool:
        cores = max(self.workers or 0, 1) * (1 if self.has_spare_cores else TASKS_PER_WORKER)
        return self._cpus_in_flight < cores and (self.workers != 0 or len(self.in_flight) < cores)

    def submit(self, work: Work) -> None:
        number = next(self._numbers)
        self.in_flight[number] = work
        self._cpus_in_flight += work.cpus if self.can_run(work) else 0
        self._send(number, work)

    def fill(self, next_work: Callable[[], Work | None]) -> None:
        """Once the engine has started, submit work for as long as it has room and there is some."""
        while self.workers is not None and self.has_room and (work := next_work()):
            self.submit(work)

    def poll(self, timeout: float) -> tuple[Any, Any] | None:
        """A finished task and its result, if there is one in time. RunError if the engine cannot go on."""
        number, result = self._receive(timeout) or (-1, None)
        if number not in self.in_flight:
            self._explain_silence()
            return None
        work, self._heard_at = self.in_flight.pop(number), time.monotonic()
        self._cpus_in_flight -= work.cpus if self.can_run(work) else 0
        return work, result

    def _explain_silence(self) -> None:
        """A run never stands still without a word."""
        silence = time.monotonic() - self._heard_at
        waiting = [work for work in self.in_flight.values() if not self.can_run(work)]
        if self.workers == 0:
            self.note("the cluster has no CPUs yet; waiting for a node to join")
        elif waiting:
            asked = f"{waiting[0].cpus} cpus and {waiting[0].gpus:g} gpus"
            self.note(f"no node has the {asked} that a matchup asks for; it waits for one to join")
        elif silence > SILENCE_SECONDS:
            self.note("no task has ended for a minute: the agents are slow, or other jobs hold the workers")
        if waiting and len(waiting) == len(self.in_flight) and silence > PATIENCE_SECONDS:
            raise RunError(f"no node took a task within {PATIENCE_SECONDS // 60} minutes; add one")

    def clear(self) -> None:
        """Get rid of an earlier job's tasks. Ending them costs the workers' warm state, so they get a moment."""
        self._heard_at, deadline = time.monotonic(), time.monotonic() + STRAGGLER_SECONDS
        while self.in_flight and time.monotonic() < deadline:
            self.poll(0.05)
        if self.in_flight:
            self.in_flight, self._cpus_in_flight = {}, 0
            self._cancel()

    @abstractmethod
    def _send(self, number: int, work: Work) -> None: ...

    @abstractmethod
    def _receive(self, timeout: float) -> tuple[int, object] | None: ...

    @abstractmethod
    def _cancel(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """End all that it started."""
