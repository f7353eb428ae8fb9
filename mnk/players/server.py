"""The process that a Python agent has to itself. It is given positions, and sends back moves."""

import base64
import contextlib
import dataclasses
import faulthandler
import json
import os
import pickle
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

# So that the launcher has these loaded before it forks. It loads no built-in agent, which a submission could borrow.
import mnk.agents.external.cs50
import mnk.agents.external.python  # noqa: F401
from mnk.agents.external.base import ExternalAgent
from mnk.agents.faults import fault_of
from mnk.players.base import Player
from mnk.players.file_use import FileWatch
from mnk.players.local import LocalPlayer
from mnk.players.process import STACK_FILE
from mnk.players.python import CELL_BYTES, LENGTH_BYTES
from mnk.players.randomness import Place, Seed, seed_globals
from mnk.rules.board import Board, State
from mnk.rules.games import FaultKind
from mnk.rules.grid import Move
from mnk.rules.memo import start_of
from mnk.rules.view import View
from mnk.support.answers import Unavailable
from mnk.support.child import Channel
from mnk.support.pipes import CHUNK_BYTES, input_waiter

RESERVE_BYTES = 1 << 22  # given back when memory runs out, so that there is room to say so


class Server:
    """Each public method is a request."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._agent: ExternalAgent | None = None
        self.player = Player()

    def load(self, agent: ExternalAgent, board: Board) -> bool:
        if not self._agent:
            self._agent, self._watch = agent, FileWatch(agent.files, self._scratch)
            self.player = self._player = LocalPlayer(agent)
            sys.addaudithook(self._watch.audit_hook())
            seed_globals(0)  # so that what it draws while it loads is the same in every process
        self._start, self._agents_board = start_of(board), dataclasses.replace(board)
        self._player.load(self._start.board)
        return self._player.is_batched

    def _move(self, state: State, seed: Seed | None) -> int:
        self._state = state
        self._cell = self._player.ask(state, seed, state.copy_onto(self._agents_board))
        return self._cell

    def after_moves(self, moves: Sequence[int], seed: Seed | None) -> int:
        state = self._start
        for cell in moves:
            state = state.play_cell(cell)
        self._player.new_game(moves)
        return self._move(state, seed)

    def in_position(self, marks: tuple[int, int], last_move: Move | None, seed: Seed | None) -> int:
        self._player.new_game(None)
        return self._move(self._start.board.position(*marks, last_move), seed)

    def reply_to(self, cell: int, seed: Seed | None) -> int:
        return self._move(self._state.play_cell(self._cell).play_cell(cell), seed)

    def again(self) -> int:
        self._cell = self._player.ask_again()
        return self._cell

    def resume(self, seed: Seed, place: Place) -> None:
        self._player.resume(seed, place)

    def many(self, view: View, globals_seed: int | None) -> str:
        cells = self._player.ask_many(view, globals_seed)
        short = cells.astype(np.min_scalar_type(-self._start.board.size))
        return base64.b64encode((short if np.array_equal(short, cells) else cells).tobytes()).decode()

    def problems(self) -> list[str]:
        return self._player.problems()

    def file_use(self) -> object:
        self._watch.note_modules()
        return self._watch.use().as_plain()


def _whole_request(start: bytes, incoming: IO[bytes]) -> list[Any]:
    missing = LENGTH_BYTES + int.from_bytes(start[:LENGTH_BYTES]) - len(start)
    return pickle.loads(start[LENGTH_BYTES:] + incoming.read(missing) if missing else start[LENGTH_BYTES:])


def serve(channel: Channel, scratch: Path) -> None:
    incoming, outgoing = channel.incoming.fileno(), channel.outgoing.fileno()
    server, reserve, wait = Server(scratch), [bytes(RESERVE_BYTES)], input_waiter(incoming)
    with (scratch / STACK_FILE).open("w") as stack:
        faulthandler.enable(stack, all_threads=False)
        if sys.platform != "win32":
            faulthandler.register(signal.SIGUSR1, stack, all_threads=False)
        while wait(None) and (request := os.read(incoming, CHUNK_BYTES)):
            name = "reply_to"
            try:
                if len(request) == CELL_BYTES:
                    reply: object = server.reply_to(int.from_bytes(request), None)
                else:
                    name, *arguments = _whole_request(request, channel.incoming)
                    reply = getattr(server, name)(*arguments)
            except BaseException as error:
                if isinstance(error, MemoryError):
                    reserve.clear()
                with contextlib.suppress(Exception):
                    sys.stdout.flush()
                fault = fault_of(error, FaultKind.DOES_NOT_LOAD if name == "load" else FaultKind.EXCEPTION)
                reply = {"fault": fault.kind, "cause": fault.cause, "trace": fault.trace}
                if isinstance(error, Unavailable) and name != "load":
                    reply["retry_after"] = error.retry_after
            if remark := server.player.remark:
                reply, server.player.remark = {"remark": remark, "reply": reply}, None
            if type(reply) is int:
                os.write(outgoing, b"%d\n" % reply)
            else:
                channel.send_bytes(f"{json.dumps(reply)}\n".encode())
