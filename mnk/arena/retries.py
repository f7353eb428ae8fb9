"""Putting a question again, with ever longer pauses, to an agent whose service is unavailable."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from mnk.support.answers import Unavailable
from mnk.support.errors import RunError

FIRST_PAUSE, LONGEST_PAUSE, PATIENCE = 0.1, 20.0, 300.0  # seconds
Result = TypeVar("Result")

_jitter = random.Random()  # so that many games do not all come back at one moment
count = 0  # in this process so far, for the progress


def retried(name: str, refusal: Unavailable, ask: Callable[[], Result]) -> tuple[Result, float]:
    """The answer, and the seconds that it took. RunError if the service stays away."""
    global count
    deadline, retries = time.monotonic() + PATIENCE, 0
    while True:
        pause = max(refusal.retry_after, min(FIRST_PAUSE * 2**retries, LONGEST_PAUSE) * _jitter.uniform(0.5, 1))
        if time.monotonic() + pause > deadline:
            raise RunError(
                f'agent "{name}" is unavailable for over {PATIENCE / 60:g} minutes. Nothing was forfeited; '
                "go on when its service is back"
            )
        count, retries = count + 1, retries + 1
        time.sleep(pause)
        began = time.perf_counter()
        try:
            return ask(), time.perf_counter() - began
        except Unavailable as again:
            refusal = again
