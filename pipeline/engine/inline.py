"""Worker threads and no Ray. The driver stays free to hear signals and to watch the clock."""

import queue
import threading
from collections.abc import Callable
from typing import Any

from pipeline.engine.base import Engine, Work


def _work(tasks: queue.SimpleQueue[Any], results: queue.SimpleQueue[Any], is_over: threading.Event) -> None:
    while (item := tasks.get()) and not is_over.is_set():
        number, task = item
        try:
            results.put((number, task.run({})))
        except Exception as error:
            results.put(error)


class InlineEngine(Engine):
    def __init__(self, clean_up: Callable[[int | None], None], is_for_waiting: bool = False) -> None:
        """`clean_up` ends what the tasks of the thread with a given id have started.

        It has one thread, or if it `is_for_waiting`, one for each task in flight.
        """
        super().__init__()
        self.workers, self._clean_up, self._is_for_waiting = 1, clean_up, is_for_waiting
        self._start()

    def _start(self) -> None:
        self._tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._is_over, self._threads = threading.Event(), list[threading.Thread]()

    def _send(self, number: int, work: Work) -> None:
        if len(self._threads) < (len(self.in_flight) if self._is_for_waiting else 1):
            thread = threading.Thread(target=_work, args=(self._tasks, self._results, self._is_over), daemon=True)
            thread.start()
            self._threads.append(thread)
        self._tasks.put((number, work))

    def _receive(self, timeout: float) -> tuple[int, object] | None:
        try:
            item = self._results.get(timeout=timeout)
        except queue.Empty:
            return None
        if isinstance(item, Exception):
            raise item
        return item

    def _cancel(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        self._is_over.set()
        for thread in self._threads:
            self._clean_up(thread.ident)
            self._tasks.put(None)
