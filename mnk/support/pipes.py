"""Pipes to another process, with a limit on every wait. A move's round trip passes through here, so it is kept lean."""

import contextlib
import os
import queue
import select
import sys
import threading
import time
from collections.abc import Callable
from typing import IO

CHUNK_BYTES = 1 << 16
# Waking a process on another core takes as long as ten trivial moves, so a reader first looks this many times.
LOOKS = range(60)
# A look that takes longer has let another process run. The cores are then in demand, and it does not look for a while.
CROWDED_SECONDS = 5e-6

if sys.platform == "win32":  # which cannot wait for a pipe, so a thread does

    def input_waiter(descriptor: int) -> Callable[[float | None], object]:
        return lambda milliseconds: True

    class Pipes:
        def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
            self._outgoing, self._chunks = outgoing, queue.Queue[bytes](maxsize=16)
            threading.Thread(target=self._listen, args=(incoming, self._chunks), daemon=True).start()

        @staticmethod
        def _listen(incoming: IO[bytes], chunks: queue.Queue[bytes]) -> None:
            with incoming, contextlib.suppress(OSError):
                while chunk := incoming.read(CHUNK_BYTES):
                    chunks.put(chunk)
            chunks.put(b"")

        def read(self, seconds: float) -> bytes | None:
            try:
                return self._chunks.get(timeout=seconds)
            except queue.Empty:
                return None

        def write(self, data: bytes | memoryview, seconds: float) -> int:
            with contextlib.suppress(OSError):
                return self._outgoing.write(data)
            return len(data)

else:

    def _poller(descriptor: int, event: int) -> Callable[[float | None], object]:
        poller = select.poll()
        poller.register(descriptor, event)
        return poller.poll

    def input_waiter(descriptor: int) -> Callable[[float | None], object]:
        """A function that waits up to so many milliseconds, and says whether there is something to read."""
        is_readable = _poller(descriptor, select.POLLIN)

        looks_again_at = 0.0

        def look_and_then_wait(milliseconds: float | None) -> object:
            nonlocal looks_again_at
            began = time.perf_counter()
            for _ in LOOKS if began > looks_again_at else ():
                if is_readable(0):
                    return True
                os.sched_yield()
                away, began = time.perf_counter() - began, time.perf_counter()
                if away > CROWDED_SECONDS:
                    looks_again_at = began + 100 * away
                    break
            return is_readable(milliseconds)

        has_one_core = sys.platform == "linux" and len(os.sched_getaffinity(0)) == 1
        return is_readable if has_one_core else look_and_then_wait

    class Pipes:
        def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
            """Both are unbuffered, and are closed when this is dropped."""
            self._files, self._in, self._out = (incoming, outgoing), incoming.fileno(), outgoing.fileno()
            self._has_input, self._has_room = input_waiter(self._in), _poller(self._out, select.POLLOUT)
            os.set_blocking(self._out, False)

        def __del__(self) -> None:
            for file in self._files:
                file.close()

        def read(self, seconds: float) -> bytes | None:
            """What has come: None if nothing came in time, and empty at the end."""
            return os.read(self._in, CHUNK_BYTES) if self._has_input(1000 * seconds) else None

        def write(self, data: bytes | memoryview, seconds: float) -> int:
            """Returns how much was taken. A reader that has gone takes all, and `read` then finds the end."""
            try:
                return os.write(self._out, data)
            except BlockingIOError:
                self._has_room(1000 * seconds)
                return 0
            except OSError:
                return len(data)
