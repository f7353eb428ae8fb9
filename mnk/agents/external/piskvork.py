"""The manager's side of the Gomocup (Piskvork) protocol. Coordinates on the wire are column first."""

import contextlib
import re
import subprocess
import time
from collections import deque
from typing import Any

from mnk.agents.external.faults import AgentFault
from mnk.rules.board import Board, Move, State

MAX_LINE = 1 << 16  # bytes kept of a line that does not end
NO_MATCH_LIMIT = 2**31 - 1  # the protocol's time_left for a match without a clock
EXIT_SECONDS = 1.0
SETTLE_SECONDS = 0.003  # Rapfi, for one, drops a command that comes right on the heels of its move


class Brain:
    """A running engine as a player. It blocks while the engine thinks: the supervisor watches the clock."""

    def __init__(self, command: list[str], board: Board, turn_time: float) -> None:
        self._command, self._board, self._turn_time = command, board, turn_time
        self._process: Any = None
        self._lines: deque[bytes] = deque()
        self._unfinished, self._moved_at = b"", 0.0
        self._known: State | None = None  # the position that the engine holds; None on its fresh board

    def new_game(self) -> None:
        if self._process and self._known:
            try:
                self._send("RESTART")
                self._expect_ok()
            except AgentFault:  # RESTART is optional
                self._stop()
        self._known = None
        if not self._process:
            self._start()

    def __call__(self, state: State, rng: object) -> Move:
        if not self._follows(state):
            self.new_game()
        try:
            self._send(f"INFO time_left {NO_MATCH_LIMIT}", *self._question(state))
            move = self._move()
        except AgentFault:
            self._stop()
            raise
        self._moved_at = time.monotonic()
        self._known = state.play(move) if move in state.legal_moves else state
        return move

    def _follows(self, state: State) -> bool:
        known, last = self._known, state.last_move
        return bool(known and last and last in known.legal_moves and known.play(last) == state)

    def _question(self, state: State) -> list[str]:
        stones = {mark: [cell for cell in self._board.cells if state[cell] == mark] for mark in "XO"}
        if not stones["X"]:
            return ["BEGIN"]
        if self._known or (not stones["O"]):
            row, col = state.last_move or stones["X"][0]
            return [f"TURN {col},{row}"]
        # Alternating, as in a real game: some engines work out their colour from the order.
        order = sorted((turn, mark == "O", cell) for mark in "XO" for turn, cell in enumerate(stones[mark]))
        lines = [f"{col},{row},{1 if state[row, col] == state.to_move else 2}" for *_, (row, col) in order]
        return ["BOARD", *lines, "DONE"]

    def _move(self) -> Move:
        while True:
            reply = self._reply()
            match = re.fullmatch(r"(SUGGEST\s+)?(-?\d{1,9})\s*,\s*(-?\d{1,9})", reply, re.IGNORECASE)
            if not match:
                raise AgentFault(f'the engine answered "{reply}" instead of a move')
            if not match[1]:
                return int(match[3]), int(match[2])
            self._send(f"PLAY {match[2]},{match[3]}")

    def _start(self) -> None:
        self._lines, self._unfinished = deque(), b""
        try:
            self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        except OSError as error:
            raise AgentFault(f"the engine did not start: {error}") from None
        try:
            self._send(f"START {self._board.rows}")
            self._expect_ok()
            self._send(f"INFO timeout_turn {round(1000 * self._turn_time)}", "INFO timeout_match 0", "INFO rule 0")
        except AgentFault:
            self._stop()
            raise

    def _stop(self) -> None:
        with contextlib.suppress(AgentFault, subprocess.TimeoutExpired):
            self._send("END")
            self._process.wait(EXIT_SECONDS)
        self._process.kill()
        self._process.wait()
        self._process.stdin.close()
        self._process.stdout.close()
        self._process = self._known = None

    def _expect_ok(self) -> None:
        """Anything before the answer is taken for a greeting."""
        while not (reply := self._reply()).upper().startswith("OK"):
            if reply.upper().startswith(("ERROR", "UNKNOWN")):
                raise AgentFault(f'the engine answered "{reply}" instead of OK')

    def _send(self, *lines: str) -> None:
        time.sleep(max(self._moved_at + SETTLE_SECONDS - time.monotonic(), 0))
        with contextlib.suppress(OSError):  # if it has gone, its last words are still to be read
            self._process.stdin.write("".join(f"{line}\r\n" for line in lines).encode())

    def _reply(self) -> str:
        while True:
            while self._lines:
                line = self._lines.popleft().decode(errors="replace").strip()
                if line and not line.upper().startswith(("MESSAGE", "DEBUG")):
                    return line
            received = self._process.stdout.read(MAX_LINE)
            if not received:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(EXIT_SECONDS)
                raise AgentFault(f"crash: the engine ended with status {self._process.returncode}")
            *lines, rest = re.split(rb"[\r\n]", self._unfinished + received)
            self._lines.extend(lines)
            self._unfinished = rest[:MAX_LINE]
