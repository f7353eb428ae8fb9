"""The loop that keeps an engine fed and stores what comes back."""

import math
import threading
import time

from pipeline.config.settings import Settings
from pipeline.engine.base import Engine
from pipeline.report.terminal import Progress, note
from pipeline.report.words import duration, time_advice
from pipeline.running.schedule import Schedule
from pipeline.store.run import RunStore

POLL_SECONDS = 0.05
START_UP_SECONDS = 10.0  # that workers get to load and compile before max_time starts to count
FORECAST_AFTER, FORECAST_MARGIN = 1.0, 1.2  # seconds of play that a forecast needs, and how far over it must be


class Clock:
    """max_time counts from the first result, because it should buy games, not start-up."""

    def __init__(self, limit: float | None) -> None:
        self._limit = limit or math.inf
        self._began = math.inf

    def begin_within(self, seconds: float) -> None:
        self._began = min(self._began, time.monotonic() + seconds)

    @property
    def elapsed(self) -> float:
        return max(time.monotonic() - self._began, 0)

    @property
    def left(self) -> float:
        return self._limit - self.elapsed


def play(
    settings: Settings, schedule: Schedule, engine: Engine, store: RunStore, clock: Clock, stop: threading.Event
) -> None:
    """Play until every scenario has stopped, time is up, or `stop` is set."""
    engine.clear()
    games, next_look, has_warned, has_waited = 0, 0.0, False, False
    with Progress(len(schedule.open)) as progress:
        while schedule.open and clock.left > 0 and not stop.is_set():
            workers = max(engine.workers or 0, 1)
            if engine.workers is not None:
                clock.begin_within(START_UP_SECONDS)
                while engine.has_room:
                    if not (task := schedule.next_task(workers, len(engine.in_flight) < workers, clock.left)):
                        break
                    engine.submit(task)
            if finished := engine.poll(POLL_SECONDS):
                task, result = finished
                clock.begin_within(0)
                for batch in schedule.accept(task, result):
                    store.add(task.scenario.id, batch)
                    games += batch.stop - batch.start
            store.flush_if_due()
            if time.monotonic() < next_look:
                continue
            next_look = time.monotonic() + 0.25
            progress.update(games, len(schedule.open), clock.elapsed, min(schedule.work_left() / workers, clock.left))
            needed = schedule.work_left(FORECAST_AFTER) / workers
            if needed > FORECAST_MARGIN * clock.left + 1 and not has_warned:
                has_warned, total = True, clock.elapsed + needed
                note(
                    f"this run needs about {duration(total)} and will be cut short by max_time "
                    f"({duration(settings.max_time or 0)}). {time_advice(settings.rule, total)}"
                )
            if engine.workers == 0 and not has_waited:
                has_waited = True
                note("the cluster has no CPUs yet; waiting for a node to join")
