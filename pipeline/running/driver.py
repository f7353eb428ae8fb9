"""The loop that keeps an engine fed and hands on what comes back."""

import contextlib
import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from mnk.arena import retries
from mnk.arena.referee import WITHDRAWN
from mnk.players import pool
from pipeline.engine.base import Engine
from pipeline.engine.inline import InlineEngine
from pipeline.running.forecast import Forecast
from pipeline.running.listener import Listener
from pipeline.running.schedule import Schedule
from pipeline.running.task import PlayedTask, Task
from pipeline.store.run import RunStore

POLL_SECONDS, LOOK_SECONDS = 0.05, 0.25
FORECAST_AFTER, FORECAST_MARGIN = 1.0, 1.2  # seconds of play before a warning, and how far over time it must be
PACE_AFTER, MOST_STRETCH = 2.0, 4.0  # seconds before the pace counts; a slower one is a passing stall


class Clock:
    """max_time should buy games, so this stands still while there are no workers, or an agent first loads."""

    def __init__(self, limit: float | None) -> None:
        self.limit, self.elapsed, self._last = limit or math.inf, 0.0, time.monotonic()

    def tick(self, is_running: bool = True) -> None:
        now = time.monotonic()
        if is_running:
            self.elapsed += now - self._last
        self._last = now

    @property
    def left(self) -> float:
        return self.limit - self.elapsed


class Driver:
    def __init__(
        self, schedule: Schedule, engine: Engine, store: RunStore | None, clock: Clock, listener: Listener
    ) -> None:
        self._schedule = schedule
        self._engine = engine
        self._store = store
        self._clock = clock
        self._listener = listener
        self._scenarios, self._games, self._played_seconds = len(schedule.open), 0, 0.0
        self._has_warned_of_time, self._retries, self._earlier_retries = False, 0, retries.count

    @property
    def _workers(self) -> int:
        return max(self._engine.workers or 0, 1)

    def run(self, check: Callable[[PlayedTask], PlayedTask], stop: threading.Event) -> None:
        """Play until every scenario has stopped, time is up, or `stop` is set. `check` may refuse a result."""
        self._engine.clear()
        with contextlib.closing(InlineEngine(pool.close, is_for_waiting=True)) as lanes:
            self._run(lanes, check, stop)

    def _run(self, lanes: Engine, check: Callable[[PlayedTask], PlayedTask], stop: threading.Event) -> None:
        """Games with an agent that waits need no worker, and are played in the `lanes` of this process."""
        schedule, engine, clock, next_look = self._schedule, self._engine, self._clock, 0.0
        self._listener.waiting("Starting the workers")
        clock.tick(False)
        while schedule.open and clock.left > 0 and not stop.is_set():
            engine.fill(self._next_task)
            while task := schedule.next_waiting_task():
                lanes.submit(replace(task, kept=self._store.kept_answers(task.scenario) if self._store else {}))
            is_playing = bool(engine.workers) and not any(map(engine.can_run, schedule.loading))
            finished = self._poll(lanes)
            clock.tick(is_playing)
            if finished:
                self._accept(finished[0], check(finished[1]))
            if self._store:
                self._store.flush_if_due()
            if time.monotonic() >= next_look:
                began = time.monotonic()
                self._look()
                next_look = time.monotonic() + max(LOOK_SECONDS, 20 * (time.monotonic() - began))

    def _next_task(self) -> Task | None:
        has_idle_worker = len(self._engine.in_flight) < self._workers
        return self._schedule.next_task(self._workers, has_idle_worker, self._clock.left)

    def _poll(self, lanes: Engine) -> tuple[Task, PlayedTask] | None:
        """Wait a moment for a result, from the lanes or from the workers."""
        if not lanes.in_flight:
            return self._engine.poll(POLL_SECONDS)
        if self._engine.workers is not None and not self._engine.in_flight:
            return lanes.poll(POLL_SECONDS)
        return lanes.poll(0) or self._engine.poll(POLL_SECONDS)

    def _accept(self, task: Task, result: PlayedTask) -> None:
        batches = self._schedule.accept(task, result)
        for batch in batches:
            if self._store:
                self._store.add(task.scenario.id, batch)
            self._games += batch.stop - batch.start
            self._retries += sum(batch.tally.retries)
        for name in result.waiting_agents:
            mend = f"agents.{name}.concurrency=16 would play that many of its games at once, and keep its answers"
            self._listener.note(f'"{name}" mostly waits; {mend}')
        if task.ranges:  # a worker's loading of an agent that another has loaded before is no play either
            self._clock.elapsed = max(
                self._clock.elapsed - result.set_up_seconds / (task.scenario.concurrency or self._workers), 0
            )
        self._played_seconds += result.seconds / (task.scenario.concurrency or 1)
        for name in sorted(self._schedule.order.withdrawn):
            self._listener.note(f'"{name}" is {WITHDRAWN}, and forfeits games without playing them')

    def forecast(self) -> Forecast:
        return Forecast(self._schedule.costs(), self._workers)

    def _look(self) -> None:
        schedule, clock, forecast = self._schedule, self._clock, self.forecast()
        done = f"games: {self._games:,}, scenarios: {self._scenarios - len(schedule.open)}/{self._scenarios}"
        if retried := max(self._retries, retries.count - self._earlier_retries):  # those under way here count too
            done += f", retries: {retried:,}"
        if not (self._games and schedule.open):
            return self._listener.progress(done, clock.elapsed, None) if retried else None
        # Workers are not always busy, so the forecast is stretched by what their play has taken so far.
        stretch = clock.elapsed / max(self._played_seconds, 1e-9) if clock.elapsed > PACE_AFTER else 0
        left = min(forecast.core_seconds * min(max(stretch, 1 / self._workers), MOST_STRETCH), clock.left)
        self._listener.progress(done, clock.elapsed, left)
        is_known = clock.elapsed > (FORECAST_AFTER if schedule.is_timed else clock.limit / 3)
        if is_known and forecast.seconds > FORECAST_MARGIN * clock.left + 1 and not self._has_warned_of_time:
            self._has_warned_of_time = True
            self._listener.too_little_time(forecast, clock.limit, next(iter(schedule.open.values())).ledger.rule)
