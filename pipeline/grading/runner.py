"""Runs tasks on the engine, unless the store has their results. `mnk-grade` and `mnk-audit` both work through it."""

import importlib.util
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from mnk.players import pool
from mnk.support.errors import InputError, RunError
from mnk.support.machine import usable_cores
from pipeline.config.keys import EngineKeys
from pipeline.engine.base import Engine
from pipeline.engine.pool import EnginePool
from pipeline.grading.tasks import Result, Task
from pipeline.running.listener import Listener
from pipeline.store.results import ResultStore

POLL_SECONDS = 0.05
BUNDLE_SECONDS = 2.0
INLINE_SIZE = 2  # for no more work than this, starting Ray would not pay
FORECAST_SHARE = 0.1  # of the tasks must be done before the time left is shown


@dataclass(frozen=True)
class Bundle:
    """Tasks for one worker. It returns what it has after a short while, so that little is ever lost."""

    cpus, gpus, input_files = 1, 0, ()
    tasks: Sequence[Task[Any]]

    def run(self, unpacked: Mapping[Any, Any]) -> list[str] | InputError | RunError:
        results, deadline = list[str](), time.monotonic() + BUNDLE_SECONDS
        try:
            while len(results) < len(self.tasks) and not (results and time.monotonic() > deadline):
                results.append(self.tasks[len(results)].run_to_text())
        except (InputError, RunError) as error:
            return error
        return results


class Runner:
    """Gives the results of tasks, from the store or from the engine. Use it in `with`."""

    def __init__(self, folder: Path | None, listener: Listener) -> None:
        self._store, self._engines, self._listener = ResultStore(folder), EnginePool(pool.close), listener
        self._used: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._listener.waiting(None)
        self._engines.close()
        pool.close()
        self._store.close()

    def has(self, task: Task[Any]) -> bool:
        return self._store.get(task.key) is not None

    def forget_unused(self) -> None:
        self._store.keep_only(self._used)

    def results(
        self, bundles: Iterable[Iterable[Task[Result]]], what: str, is_last: bool = False
    ) -> Iterator[tuple[str, Result]]:
        """Each different task's key and result, as they come. Only the last work of a command shows the time left."""
        waiting, seen = deque[Bundle](), set[str]()
        for bundle in bundles:
            new = []
            for task in bundle:
                if task.key in seen:
                    continue
                seen.add(task.key)
                if (text := self._store.get(task.key)) is None:
                    new.append(task)
                else:
                    yield task.key, task.read(text)
            if new:
                waiting.append(Bundle(new))
        self._used |= seen
        if waiting:
            yield from self._run(waiting, what, is_last)

    def _engine_for(self, size: float) -> Engine:
        if size <= INLINE_SIZE and self._engines.running:
            return self._engines.running
        is_inline = size <= INLINE_SIZE or usable_cores() == 1 or not importlib.util.find_spec("ray")
        return self._engines.get(EngineKeys("inline" if is_inline else "local", None, None), wants_gpus=False)

    def _run(self, waiting: deque[Bundle], what: str, is_last: bool) -> Iterator[tuple[str, Any]]:
        """Agents that wait need no worker, and take turns here, so that their concurrency holds for all together."""
        tasks = [task for bundle in waiting for task in bundle.tasks]
        sizes = [0 if task.submissions[0].agent.concurrency else task.size for task in tasks]
        engine, began, done = self._engine_for(sum(sizes)), time.monotonic(), 0
        self._listener.waiting(f"0 of {len(sizes):,} {what}")
        while waiting or engine.in_flight:
            engine.fill(lambda: waiting.popleft() if waiting else None)
            if not (finished := engine.poll(POLL_SECONDS)):
                continue
            bundle, texts = finished
            if isinstance(texts, Exception):
                raise texts
            if rest := bundle.tasks[len(texts) :]:
                waiting.appendleft(Bundle(rest))
            results = self._keep(bundle.tasks, texts)
            done, elapsed = done + len(texts), time.monotonic() - began
            is_foreseen = is_last and done >= FORECAST_SHARE * len(sizes)
            left = elapsed * (len(sizes) - done) / done if is_foreseen else None
            self._listener.progress(f"{done:,} of {len(sizes):,} {what}", elapsed, left)
            yield from results.items()

    def _keep(self, tasks: Sequence[Task[Any]], texts: list[str]) -> dict[str, Any]:
        """Store the results that are worth it, and return all of them by their tasks' keys."""
        results, worthy = {}, {}
        for task, text in zip(tasks, texts, strict=False):
            results[task.key] = task.read(text)
            if task.is_worth_keeping(results[task.key]):
                worthy[task.key] = text
        self._store.add(worthy)
        return results
