"""What the driver needs from an engine, and an engine from a task."""

import itertools
import time
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from typing import Any, Protocol, Self

STRAGGLER_SECONDS = 1.0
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

    @property
    def has_room(self) -> bool:
        cores = max(self.workers or 0, 1) * (1 if self.has_spare_cores else TASKS_PER_WORKER)
        return self._cpus_in_flight < cores

    def submit(self, work: Work) -> None:
        number = next(self._numbers)
        self.in_flight[number] = work
        self._cpus_in_flight += work.cpus
        self._send(number, work)

    def poll(self, timeout: float) -> tuple[Any, Any] | None:
        """A finished task and its result, if there is one in time. RunError if the engine cannot go on."""
        number, result = self._receive(timeout) or (-1, None)
        if number not in self.in_flight:
            return None
        self._cpus_in_flight -= self.in_flight[number].cpus
        return self.in_flight.pop(number), result

    def clear(self) -> None:
        """Get rid of an earlier job's tasks. Ending them costs the workers' warm state, so they get a moment."""
        deadline = time.monotonic() + STRAGGLER_SECONDS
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
