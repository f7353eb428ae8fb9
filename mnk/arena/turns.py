"""Handing the turn between the processes of two users' agents. The moves themselves are on the desk."""

import contextlib
import os
import sys
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing import connection

from mnk.agents.external.guest import Guest

MOVED, FORFEITED_GAME = b"m", b"f"
# Waking a sleeping process takes as long as ten trivial moves, so it first looks this many times for a quick answer.
SPINS = 50 if sys.platform != "win32" else 0


class PeerGone(Exception):
    pass


class Peer:
    def __init__(self, link: connection.Connection) -> None:
        self._send: Callable[[bytes], object] = link.send_bytes
        self._receive: Callable[[int], bytes] = link.recv_bytes
        if sys.platform != "win32":  # without the framing, which takes as long as the move itself
            self._send, self._receive = partial(os.write, link.fileno()), partial(os.read, link.fileno())

    def hand_over(self, token: bytes = MOVED) -> None:
        try:
            self._send(token)
        except OSError:
            raise PeerGone from None

    def wait(self, watched: memoryview | None = None, index: int = 0, above: int = 0) -> bytes:
        """The next token, which comes soon after `watched[index]` has risen."""
        for _ in range(SPINS if watched else 0):
            if watched and watched[index] > above:
                break
            os.sched_yield()
        try:
            if token := self._receive(1):
                return token
        except (EOFError, OSError):
            pass
        raise PeerGone


_ends: list[connection.Listener | connection.Connection] = []  # this process's end, between its two requests


def listen(guest: Guest) -> str:
    name = f"mnk-{uuid.uuid4().hex}"
    address = {"win32": rf"\\.\pipe\{name}", "linux": f"\0{name}"}.get(sys.platform, str(guest.desk.scratch / name[:9]))
    _ends[:] = [connection.Listener(address)]
    return address


def connect(guest: Guest, address: str) -> None:
    with contextlib.suppress(OSError):  # the other has crashed, which is not this one's fault
        _ends[:] = []
        _ends.append(connection.Client(address))


@contextlib.contextmanager
def meeting() -> Iterator[Peer]:
    """After `listen` in one process and `connect` in the other. Leaving it, however, lets the other go too."""
    if not _ends:
        raise PeerGone
    with _ends.pop() as end, end.accept() if isinstance(end, connection.Listener) else end as link:
        yield Peer(link)
