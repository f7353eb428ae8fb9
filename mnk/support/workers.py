"""A map over all cores, for work that is mostly Python. Its processes end with their owner, however that ends."""

import contextlib
import os
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from mnk.support.child import Channel, Child, Gone, last_output, new_scratch
from mnk.support.errors import InputError, RunError
from mnk.support.machine import usable_cores

Result = TypeVar("Result")
POLL_SECONDS = 0.005


def serve(channel: Channel, scratch: Path) -> None:
    while True:
        number, work = channel.receive()
        try:
            channel.send((number, work()))
        except (InputError, RunError, OSError) as error:
            channel.send((number, error))


def _result(worker: Child) -> tuple[int, Any] | None:
    try:
        message = worker.receive(POLL_SECONDS)
    except Gone:
        raise RunError(f"a worker failed: {' '.join(last_output(worker.scratch, 300).split())}") from None
    if message and isinstance(message[1], Exception):
        raise message[1]
    return message


def as_finished(works: Sequence[Callable[[], Result]]) -> Generator[tuple[int, Result], None, None]:
    """The place and the result of each of `works`, which must pickle."""
    waiting = list(enumerate(works))[::-1]
    with contextlib.ExitStack() as workers:
        busy = []
        for _ in range(min(usable_cores(), len(works))):
            busy.append(workers.enter_context(contextlib.closing(Child(__name__, new_scratch(), os.environ))))
            busy[-1].send(waiting.pop())
        while busy:
            for worker in busy[:]:
                if finished := _result(worker):
                    worker.send(waiting.pop()) if waiting else busy.remove(worker)
                    yield finished
