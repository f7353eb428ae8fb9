"""One worker thread and no Ray. The driver stays free to hear signals and to watch the clock."""

import queue
import threading
from typing import Any

from mnk.arena import supervisor
from pipeline.engine.base import Engine
from pipeline.running.task import PlayedTask, Task, play_task


def _work(tasks: queue.SimpleQueue[Any], results: queue.SimpleQueue[Any], is_over: threading.Event) -> None:
    while (item := tasks.get()) and not is_over.is_set():
        number, task = item
        try:
            results.put((number, play_task(task)))
        except Exception as error:
            results.put(error)
    supervisor.close(threading.get_ident())


class InlineEngine(Engine):
    def __init__(self) -> None:
        super().__init__()
        self.workers = 1
        self._start()

    def _start(self) -> None:
        self._tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=_work, args=(self._tasks, self._results, self._is_over), daemon=True)
        self._thread.start()

    def _send(self, number: int, task: Task) -> None:
        self._tasks.put((number, task))

    def _receive(self, timeout: float) -> tuple[int, PlayedTask] | None:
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
        supervisor.close(self._thread.ident)
        self._tasks.put(None)
