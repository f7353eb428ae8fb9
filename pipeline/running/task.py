"""A task, and how any worker plays it."""

import functools
import time
from dataclasses import dataclass

from mnk.arena.batch import Batch, play_batch, warm_up
from mnk.arena.scenario import Scenario


@dataclass(frozen=True)
class Task:
    scenario: Scenario
    ranges: tuple[tuple[int, int], ...]  # a batch each, with no gap between them
    seconds: float  # after these it returns what it has
    record: int
    samples: tuple[int, ...]


@dataclass(frozen=True)
class PlayedTask:
    batches: list[Batch]
    seconds: float


@functools.lru_cache(maxsize=256)
def _warm(scenario: Scenario) -> Scenario:
    """An equal scenario from an earlier task, whose board has its tables built."""
    warm_up(scenario)
    return scenario


def play_task(task: Task) -> PlayedTask:
    scenario, samples = _warm(task.scenario), task.samples
    batches: list[Batch] = []
    began = time.monotonic()
    for start, stop in task.ranges:
        seconds = task.seconds - (time.monotonic() - began)
        if batches and seconds <= 0:
            break
        batch = play_batch(scenario, start, stop, seconds=seconds, record=task.record, samples=samples)
        batches.append(batch)
        samples = tuple(outcome for outcome in samples if not batch.tally.outcomes[outcome])
        if batch.stop < stop:
            break
    return PlayedTask(batches, time.monotonic() - began)
