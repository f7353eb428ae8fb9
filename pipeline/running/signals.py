"""Ctrl-C and SIGTERM as a request to stop, so that a run can put its files in order first."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType


@contextlib.contextmanager
def _handled_by(handle: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM) if is_main}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


@contextlib.contextmanager
def stop_request() -> Iterator[threading.Event]:
    """An event that the first signal sets. A second raises KeyboardInterrupt at once."""
    requested = threading.Event()

    def handle(number: int, frame: FrameType | None) -> None:
        if requested.is_set():
            raise KeyboardInterrupt
        requested.set()

    with _handled_by(handle):
        yield requested


def signals_as_usual() -> contextlib.AbstractContextManager[None]:
    """Let signals act as they usually do, during a wait that looks at no event."""
    return _handled_by(signal.default_int_handler)
