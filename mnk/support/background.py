"""Slow work, kept off the thread that faces the user."""

import functools
import inspect
import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, Self, TypeVar

Value = TypeVar("Value")


class BackgroundThread:
    """Does one thing at a time in the background.

    Unlike an executor's thread, it never holds up the end of the program.
    """

    def __init__(self) -> None:
        self._requests: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = queue.SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while True:
            future, work = self._requests.get()
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    def submit(self, work: Callable[[], Value]) -> Future[Value]:
        future: Future[Value] = Future()
        self._requests.put((future, work))
        return future


class Stepwise(ABC):
    """Long work that is done a little at a time, so that it stops when nobody asks for more."""

    def __init__(self) -> None:
        self.is_done, self._steps = False, self.steps()

    @abstractmethod
    def steps(self) -> Iterator[object]:
        """Do the work, and yield often."""

    def work_for(self, seconds: float) -> Self:
        deadline = time.monotonic() + seconds
        for _ in self._steps:
            if time.monotonic() >= deadline:
                return self
        self.is_done = True
        return self


@functools.cache
def _event_loop() -> tuple[Any, BackgroundThread]:
    """The event loop of all calls, with its thread. There is only one, since clients keep their connections in it."""
    import asyncio

    return asyncio.new_event_loop(), BackgroundThread()


def awaited(result: Any) -> Any:
    """What an `async` function returns; any other result as it is. A notebook's own loop is no obstacle."""
    if not inspect.isawaitable(result):
        return result
    loop, thread = _event_loop()
    return thread.submit(lambda: loop.run_until_complete(result)).result()
