"""The line protocol: one line with the whole position, and one line with the move."""

import hashlib
import math
import re
from collections.abc import Sequence

from mnk.agents.faults import Fault, illegal_move
from mnk.players.program import ProgramPlayer
from mnk.players.randomness import Seed
from mnk.rules.board import Board, State
from mnk.rules.games import FaultKind

ANSWER = re.compile(r"\(?(-?\d{1,9})(?:[\s,]+(-?\d{1,9}))?\)?")


class LinePlayer(ProgramPlayer):
    _has_answered = False

    def _set_up(self, board: Board, is_first: bool) -> None:
        if is_first:
            self._note_start()
        self._head = f"{board.rows} {board.cols} {board.k} {board.rule}".encode()
        self._empty = str(board.start()).encode()
        self._usual_answers = {b"%d %d" % move: cell for move, cell in board.numbers.items()}

    def new_game(self, moves: Sequence[int] | None) -> None:
        self._time_left, self._position, self._written = self._terms.match_time, bytearray(self._empty), (0, 0)

    def _write_stones(self, state: State) -> None:
        """Enter the stones that have been played since the last request."""
        for mark, stones, written in zip(b"XO", state.marks, self._written, strict=True):
            new = stones ^ written
            while new:
                cell = new.bit_length() - 1
                self._position[cell + cell // state.board.cols], new = mark, new ^ 1 << cell
        self._written = state.marks

    def ask(self, state: State, seed: Seed | None) -> int:
        if seed:
            self._game = hashlib.blake2s(repr(seed[:4]).encode(), digest_size=4)
        (dice := self._game.copy()).update((ply := state.ply).to_bytes(2))
        self._write_stones(state)
        seconds = self._allowed_seconds
        facts = b"XO"[ply & 1], 1000 * seconds if seconds < math.inf else 0, int.from_bytes(dice.digest()) >> 1
        request = b"%b %b %c %d %d\n" % (self._head, bytes(self._position), *facts)
        self._start_clock(is_move=True)
        if self.agent.log:
            self._log(">", request.decode().strip())
        self._write(request)
        return self._on_the_clock(state)

    def _cell(self, state: State, until: float) -> int | None:
        if (line := self._receive_bytes(until)) is None:
            return None
        self._has_answered = True
        if line in self._usual_answers:
            return self._usual_answers[line]
        if not (match := ANSWER.fullmatch(text := line.decode("utf-8-sig", "replace").strip())):
            form = "COLUMN" if state.board.variant.has_gravity else "ROW COLUMN"
            raise self._dismiss(
                illegal_move(
                    f'the program answered "{text[:100]}" instead of {form}; print other text to standard error'
                )
            )
        try:
            return state.cell_of(int(match[1]) if match[2] is None else (int(match[1]), int(match[2])))
        except ValueError as error:
            is_one_number = match[2] is None and not state.board.variant.has_gravity
            raise illegal_move(
                f'the program answered "{text}" instead of ROW COLUMN' if is_one_number else error
            ) from None

    def _time_out(self) -> Fault:
        fault = super()._time_out()
        advice = "" if self._has_answered else "; does the program end its answer with a newline, and flush it?"
        return Fault(FaultKind.TIMEOUT, fault.cause + advice, fault.trace)
