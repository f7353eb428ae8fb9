"""The manager's side of the Gomocup (Piskvork) protocol. Coordinates on the wire are column first.

Some engines drop what arrives just after their move, for as long as the machine keeps them from running. No pause
covers that, so after each move the engine is sent ABOUT until it answers, and only then the next command.
"""

import math
import re
import time
from dataclasses import dataclass
from pathlib import Path

from mnk.agents.external.faults import AgentFault
from mnk.agents.external.wire import Wire
from mnk.rules.board import Board
from mnk.rules.state import Move, State

RULE_NUMBERS = {"free": 0, "exactly": 1, "renju": 4}
NO_MATCH_LIMIT = 2**31 - 1  # the protocol's time_left for a match without a clock
REFUSALS = ("ERROR", "UNKNOWN")
FIRST_PAUSE, LAST_PAUSE = 0.005, 1.0  # seconds before ABOUT is sent again; each is twice the one before
MOST_STRAY_LINES = 20
SETTLE_SECONDS = 0.02  # after its move, for an engine that never answers ABOUT
IDLE_SECONDS = 8.0  # after other words than OK, in which an engine that is loading would use the CPU


@dataclass(frozen=True)
class Terms:
    """What the engine is told, and held to. Times are in seconds."""

    turn_time: float = 0.5  # 0 asks it to move at once, and is never overrun
    match_time: float = 0.0  # 0 for no clock
    increment: float = 0.0
    tolerance: float = 0.05  # for the pipe and a busy machine, before a move counts as late
    strict: bool = False  # a late move forfeits even without a match clock
    info: tuple[tuple[str, str], ...] = ()


class Brain:
    """A running engine as a player. Unless its own clock runs out it waits for ever: the supervisor ends a hang."""

    def __init__(self, command: list[str], folder: Path, board: Board, terms: Terms, log: str | None) -> None:
        self._connect, self._board, self._terms = lambda: Wire(command, folder, log), board, terms
        self._known: State | None = None  # the position that the engine holds; None on its fresh board
        self._about: set[str] | None = None  # its answers to ABOUT
        self._unanswered = 0  # ABOUTs that were dropped, or whose answers are still to come
        self._moved_at, self._time_left, self.overruns = 0.0, terms.match_time, 0
        self._wire: Wire | None = None
        self._start()

    def new_game(self) -> None:
        if self._wire and self._known:
            try:
                self._wait_until_listening(self._wire)
                self._wire.send("RESTART")
                self._expect_ok(self._wire, may_be_ignored=True)
                self._wire.send(*self._information())
            except AgentFault:  # RESTART is optional
                self._stop()
        self._known, self._time_left = None, self._terms.match_time
        if not self._wire:
            self._start()

    def __call__(self, state: State, rng: object) -> Move:
        if not self._wire or (self._known and not self._follows(self._known, state)):
            self.new_game()
        assert self._wire
        try:
            self._wait_until_listening(self._wire)
            move = self._timed_move(self._wire, state)
        except AgentFault:
            self._stop()
            raise
        self._moved_at, self._unanswered = time.monotonic(), 0
        self._known = state.play(move) if move in state.legal_moves else state
        return move

    def _timed_move(self, wire: Wire, state: State) -> Move:
        terms, left = self._terms, max(self._time_left, 0)
        allowed = min(terms.turn_time or math.inf, left if terms.match_time else math.inf)
        wire.send(f"INFO time_left {int(1000 * left) if terms.match_time else NO_MATCH_LIMIT}", *self._question(state))
        began, is_strict = time.monotonic(), bool(terms.strict or terms.match_time) and allowed < math.inf
        move = self._move(wire, began + allowed + terms.tolerance if is_strict else None)
        elapsed = time.monotonic() - began
        self.overruns += 0 < terms.turn_time < elapsed - terms.tolerance
        if not move:
            limit = "turn_time" if allowed == terms.turn_time else "what was left of match_time"
            raise AgentFault(f"lost on time: no move within {limit} ({allowed:.3g} s)")
        self._time_left += terms.increment - elapsed
        if terms.match_time and self._time_left - terms.increment < -terms.tolerance:
            raise AgentFault(f"lost on time: match_time ({terms.match_time:g} s) ran out")
        return move

    @staticmethod
    def _follows(known: State, state: State) -> bool:
        last = state.last_move
        return bool(last and last in known.legal_moves and known.play(last) == state)

    def _question(self, state: State) -> list[str]:
        stones = dict(zip((state.to_move, state.waiting), map(self._board.moves, state.sides), strict=True))
        if not stones["X"]:
            return ["BEGIN"]
        if self._known or (not stones["O"]):
            row, col = state.last_move or stones["X"][0]
            return [f"TURN {col},{row}"]
        # Alternating, as in a real game: some engines work out their colour from the order.
        order = sorted((turn, mark == "O", cell) for mark in "XO" for turn, cell in enumerate(stones[mark]))
        lines = [f"{col},{row},{1 if state[row, col] == state.to_move else 2}" for *_, (row, col) in order]
        return ["BOARD", *lines, "DONE"]

    def _reply(self, wire: Wire, deadline: float | None) -> str | None:
        """The next line that answers neither an ABOUT nor an INFO."""
        while reply := wire.receive(deadline and deadline - time.monotonic()):
            if self._unanswered and reply in (self._about or ()):
                self._unanswered -= 1
            elif not re.search(
                r"^name\s*=|^(error|unknown).*\b(info|time_left|timeout_\w+|about)\b", reply, re.IGNORECASE
            ):
                break
        return reply

    def _move(self, wire: Wire, deadline: float | None) -> Move | None:
        while reply := self._reply(wire, deadline):
            match = re.fullmatch(r"(SUGGEST\s+)?(-?\d{1,9})\s*,\s*(-?\d{1,9})", reply, re.IGNORECASE)
            if not match:
                raise AgentFault(f'the engine answered "{reply}" instead of a move')
            if not match[1]:
                return int(match[3]), int(match[2])
            wire.send(f"PLAY {match[2]},{match[3]}")
        return None

    def _ask_about(self, wire: Wire, last_pause: float) -> str | None:
        pause = FIRST_PAUSE
        while pause <= last_pause:
            wire.send("ABOUT")
            self._unanswered += 1
            if reply := wire.receive(pause):
                self._unanswered -= self._about is None or reply in self._about
                return reply
            pause *= 2
        return None

    def _wait_until_listening(self, wire: Wire) -> None:
        if self._moved_at and self._about:
            for _ in range(MOST_STRAY_LINES):  # such as an ERROR for a piece of the word, or for an INFO
                if self._ask_about(wire, LAST_PAUSE) in self._about:
                    break
        elif self._moved_at:
            time.sleep(max(self._moved_at + SETTLE_SECONDS - time.monotonic(), 0))
        self._moved_at = 0.0

    def _information(self) -> list[str]:
        terms = self._terms
        usual = {"timeout_turn": round(1000 * terms.turn_time), "timeout_match": round(1000 * terms.match_time)}
        lines = usual | {"rule": RULE_NUMBERS[self._board.rule]} | dict(terms.info)
        return [f"INFO {key} {value}" for key, value in lines.items()]

    def _start(self) -> None:
        board, self._moved_at = self._board, 0.0
        self._wire = wire = self._connect()
        try:
            wire.send(f"START {board.rows}" if board.rows == board.cols else f"RECTSTART {board.cols},{board.rows}")
            self._expect_ok(wire, may_be_ignored=False)
            if self._about is None:
                reply, self._about = self._ask_about(wire, LAST_PAUSE), set()
                while reply:
                    self._about.add(reply)
                    reply = wire.receive(SETTLE_SECONDS)
            wire.send(*self._information())
            self._moved_at = time.monotonic()  # so that it has dealt with those before its clock starts
            self._wait_until_listening(wire)
        except AgentFault:
            self._stop()
            raise

    def _stop(self) -> None:
        if self._wire:
            self._wire.close()
        self._wire = self._known = None

    def _expect_ok(self, wire: Wire, may_be_ignored: bool) -> None:
        """Anything before the answer is taken for a greeting, unless the engine then does nothing more."""
        said, used = "", wire.cpu_seconds()
        while True:
            try:
                reply = self._reply(wire, time.monotonic() + (2 * LAST_PAUSE if may_be_ignored else IDLE_SECONDS))
            except AgentFault as fault:
                raise AgentFault(f'{fault}, after it said "{said}"' if said else fault.cause) from None
            if reply and reply.upper().startswith("OK"):
                return
            is_idle = not reply and used + 0.1 > (used := wire.cpu_seconds())
            if (reply or "").upper().startswith(REFUSALS) or (is_idle and (said or may_be_ignored)):
                raise AgentFault(f'the engine answered "{reply or said}" instead of OK')
            said = reply or said
