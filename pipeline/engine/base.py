"""What the driver needs from an engine."""

import itertools
import time
from abc import ABC, abstractmethod

from pipeline.running.task import PlayedTask, Task

STRAGGLER_SECONDS = 1.0
TASKS_PER_WORKER = 2  # one in play and one waiting, so that a worker never waits for the driver


class Engine(ABC):
    def __init__(self) -> None:
        self.workers: int | None = None  # None while it starts
        self.has_spare_cores = False  # beyond `workers`: a waiting task would take one
        self.in_flight: dict[int, Task] = {}
        self._numbers = itertools.count()

    @property
    def has_room(self) -> bool:
        return len(self.in_flight) < max(self.workers or 0, 1) * (1 if self.has_spare_cores else TASKS_PER_WORKER)

    def submit(self, task: Task) -> None:
        number = next(self._numbers)
        self.in_flight[number] = task
        self._send(number, task)

    def poll(self, timeout: float) -> tuple[Task, PlayedTask] | None:
        """A finished task, if there is one in time. RunError if the engine cannot go on."""
        number, result = self._receive(timeout) or (-1, None)
        return (self.in_flight.pop(number), result) if result and number in self.in_flight else None

    def clear(self) -> None:
        """Get rid of an earlier job's tasks. Ending them costs the workers' warm state, so they get a moment."""
        deadline = time.monotonic() + STRAGGLER_SECONDS
        while self.in_flight and time.monotonic() < deadline:
            self.poll(0.05)
        if self.in_flight:
            self.in_flight.clear()
            self._cancel()

    @abstractmethod
    def _send(self, number: int, task: Task) -> None: ...

    @abstractmethod
    def _receive(self, timeout: float) -> tuple[int, PlayedTask] | None: ...

    @abstractmethod
    def _cancel(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """End all that it started."""
