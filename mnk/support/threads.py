"""Work on several items at once, for work that waits or lets go of Python's lock."""

from collections.abc import Callable, Iterable
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from mnk.support.machine import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None) -> list[Result]:
    """The results in order, by default from a thread for each core. Unlike an executor, it never holds up Ctrl-C."""
    if not (items := list(items)):
        return []
    with ThreadPool(min(threads or usable_cores(), len(items))) as pool:
        return list(pool.imap(work, items))
