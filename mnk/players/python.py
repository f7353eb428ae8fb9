"""The referee's end of a Python agent's process. The other end is `server.py`.

A request is a pickle with its length before it, or just the two bytes of the opponent's move. Replies are lines of
JSON, since unpickling one could run the agent's code here.
"""

import base64
import contextlib
import json
import pickle
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mnk.agents.faults import Fault
from mnk.players.base import Remark
from mnk.players.external import ExternalPlayer
from mnk.players.file_use import FileUse
from mnk.players.process import AgentProcess
from mnk.players.randomness import Place, Seed
from mnk.rules.board import Board, State
from mnk.rules.games import FaultKind
from mnk.rules.view import View
from mnk.support.answers import MOST_NOTE_LETTERS, Unavailable
from mnk.support.arrays import Counts

CELL_BYTES, LENGTH_BYTES = 2, 4


def framed(request: tuple[Any, ...]) -> bytes:
    pickled = pickle.dumps(request, 5)
    return len(pickled).to_bytes(LENGTH_BYTES) + pickled


class PythonPlayer(ExternalPlayer):
    process: AgentProcess
    _moves: Sequence[int] | None = None
    _is_in_game = False  # then its process needs only the opponent's reply

    def _request(self, request: tuple[Any, ...], read: Callable[[Any], Any], is_move: bool = False) -> Any:
        """The server's result, as `read` makes sense of it."""
        self._start_clock(is_move)
        self._write(framed(request))
        return self._result(self._clock.receive(self._limit), read)

    def _result(self, line: bytes | None, read: Callable[[Any], Any]) -> Any:
        if line is None:
            raise self._time_out()
        try:
            reply = json.loads(line)
            if isinstance(reply, dict) and "remark" in reply:
                (note, cost, place), reply = reply["remark"], reply["reply"]
                self.remark = Remark(str(note)[:MOST_NOTE_LETTERS], float(cost), place and list(map(int, place)))
            if not (isinstance(reply, dict) and "fault" in reply):
                return read(reply)
            if "retry_after" in reply and not self.agent.files.is_confined:  # which has no service to wait for
                raise Unavailable(reply["retry_after"])
            fault = Fault(FaultKind(reply["fault"]), str(reply["cause"]), str(reply["trace"]))
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            raise self.process.end_with(Fault(FaultKind.CRASH, "crash: its process sent a garbled answer")) from None
        raise self.process.end_with(fault) if fault.kind == FaultKind.MEMORY else fault

    def _set_up(self, board: Board, is_first: bool) -> None:
        self.is_batched = self._request(("load", self.process.agent, board), bool)

    def new_game(self, moves: Sequence[int] | None) -> None:
        self._moves, self._is_in_game = moves, False

    def ask(self, state: State, seed: Seed | None) -> int:
        if self._is_in_game:
            request = framed(("reply_to", state.last_cell, seed)) if seed else state.last_cell.to_bytes(CELL_BYTES)
        elif self._moves is not None:
            request = framed(("after_moves", self._moves, seed))
        else:
            request = framed(("in_position", state.marks, state.last_move, seed))
        self._is_in_game = True
        self._start_clock(is_move=True)
        self._write(request)
        line = self._clock.receive(self._limit)
        return int(line) if line and len(line) < 5 and line.isdigit() else self._result(line, int)

    def ask_again(self) -> int:
        return self._request(("again",), int, True)

    def resume(self, seed: Seed, place: Place) -> None:
        self._request(("resume", seed, place), bool)

    def ask_many(self, view: View, globals_seed: int | None) -> Counts:
        def read(text: str) -> Counts:
            """Whole numbers of any one width, in base 64."""
            cells, count = base64.b64decode(text), len(view.random)
            return np.frombuffer(cells, f"i{len(cells) // count}").reshape(count).astype(np.int64)

        return self._request(("many", view, globals_seed), read, True)

    def problems(self) -> list[str]:
        return self._request(("problems",), lambda problems: list(map(str, problems)))

    def note_files(self) -> None:
        if self.is_running:
            with contextlib.suppress(Fault):  # the process has then ended, and the next game starts another
                self.file_uses.append(self._request(("file_use",), FileUse.from_plain))
