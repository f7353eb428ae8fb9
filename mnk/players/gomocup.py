"""The manager's side of the Gomocup (Piskvork) protocol. Its coordinates have the column first.

Some programs drop what arrives just after their move, for as long as the machine keeps them from running. No pause
covers that, so after each move the program is sent ABOUT until it answers, and only then the next command.
"""

import contextlib
import re
import time
from collections.abc import Sequence

import psutil

from mnk.agents.external.program import RULE_NUMBERS
from mnk.agents.faults import Fault, does_not_load, illegal_move
from mnk.players.program import ProgramPlayer
from mnk.players.randomness import Seed
from mnk.rules.board import Board, State
from mnk.rules.games import FaultKind
from mnk.support import families
from mnk.support.watchdog import before_the_end

NO_MATCH_LIMIT = 2**31 - 1  # the protocol's time_left for a match without a clock
COMMENTS, REFUSALS = ("MESSAGE", "DEBUG"), ("ERROR", "UNKNOWN")
NO_ANSWER = re.compile(r"^name\s*=|^(error|unknown).*\b(info|time_left|timeout_\w+|about)\b", re.IGNORECASE)
REFUSED_RULE = re.compile(r"(error|unknown).*\brule", re.IGNORECASE)
FIRST_PAUSE, LAST_PAUSE = 0.005, 1.0  # seconds before ABOUT is sent again; each is twice the one before
MOST_STRAY_LINES = 20
SETTLE_SECONDS = 0.02  # after its move, for a program that never answers ABOUT
IDLE_SECONDS = 8.0  # after other words than OK, in which a program that is loading would use the CPU


class GomocupPlayer(ProgramPlayer):
    _about: set[str] | None = None  # its answers to ABOUT
    _unanswered = 0  # ABOUTs that were dropped, or whose answers are still to come
    _spoken_at = 0.0  # when it was last busy, unless it is known to listen again
    _rule = 0  # the protocol's number; a program that knows no other plays this one
    _has_stones = False
    _moves: Sequence[int] | None = None

    def _set_up(self, board: Board, is_first: bool) -> None:
        if not is_first:  # not every program takes a second START
            self.close()
            return self.load(board)
        self._note_start()
        self._rule = RULE_NUMBERS[board.rule]
        self._start_clock(is_move=False)
        process, self._spoken_at, self._has_stones = self.process, 0.0, False
        before_the_end(process.scratch, process.pid, lambda: self._say_end() if process is self.process else None)
        self._send(f"START {board.rows}" if board.rows == board.cols else f"RECTSTART {board.cols},{board.rows}")
        self._expect_ok(may_be_ignored=False)
        if self._about is None:
            reply, self._about = self._ask_about(), set()
            while reply:
                self._about.add(reply)
                reply = self._line(time.monotonic() + SETTLE_SECONDS)
        return self._inform(board)

    def new_game(self, moves: Sequence[int] | None) -> None:
        assert self._board
        self._moves, self._time_left, board = moves, self._terms.match_time, self._board
        if self._has_stones:
            self._start_clock(is_move=False)
            try:
                self._wait_until_listening()
                self._send("RESTART")
                self._expect_ok(may_be_ignored=True)
                self._inform(board)
            except Fault:  # RESTART is optional
                self.close()
                self.load(board)
        self._has_stones = False

    def ask(self, state: State, seed: Seed | None) -> int:
        self._start_clock(is_move=True)
        self._wait_until_listening()
        time_left = int(1000 * max(self._time_left, 0)) if self._terms.match_time else NO_MATCH_LIMIT
        self._send(f"INFO time_left {time_left}", *self._question(state))
        self._has_stones = True
        try:
            return self._on_the_clock(state)
        finally:
            self._spoken_at, self._unanswered = time.monotonic(), 0

    def close(self) -> None:
        if self.is_running:
            self.process.pause(False)
            self._say_end()
            self.process.wait_for_exit()
        super().close()

    def _say_end(self) -> None:
        if self.is_running:
            with contextlib.suppress(OSError, Fault):
                self._send("END")

    def _question(self, state: State) -> list[str]:
        board = state.board
        x, o = map(board.moves, state.marks)
        if not x:
            return ["BEGIN"]
        if self._has_stones or not o:
            row, col = state.last_move or x[0]
            return [f"TURN {col},{row}"]
        if self._moves is not None:
            order = [board.cells[cell] for cell in self._moves]
        else:  # alternating, as in a real game: some programs work out their colour from the order
            x, o = (tuple(sorted(stones, key=lambda move: move == state.last_move)) for stones in (x, o))
            order = [(x, o)[ply % 2][ply // 2] for ply in range(state.ply)]
        return ["BOARD", *(f"{col},{row},{1 if state[row, col] == state.to_move else 2}" for row, col in order), "DONE"]

    def _line(self, until: float) -> str | None:
        """The next line that is no comment. Comments are kept with its output, for the story of a forfeit."""
        while (line := self._receive(until)) is not None:
            if REFUSED_RULE.match(line) and self._rule:
                raise self._dismiss(does_not_load(f'the program cannot play this rule: it answered "{line}"'))
            if line and not line.upper().startswith(COMMENTS):
                return line
            self.process.add_to_output(line.encode())
            if time.monotonic() > until:
                break
        return None

    def _reply(self, until: float) -> str | None:
        """The next line that answers neither an ABOUT nor an INFO."""
        while reply := self._line(until):
            if self._unanswered and reply in (self._about or ()):
                self._unanswered -= 1
            elif not NO_ANSWER.search(reply):
                break
        return reply

    def _cell(self, state: State, until: float) -> int | None:
        while reply := self._reply(until):
            match = re.fullmatch(r"(SUGGEST\s+)?(-?\d{1,9})\s*,\s*(-?\d{1,9})", reply, re.IGNORECASE)
            if not match:
                raise self._dismiss(Fault(FaultKind.EXCEPTION, f'the program answered "{reply}" instead of a move'))
            if match[1]:
                self._send(f"PLAY {match[2]},{match[3]}")
                continue
            try:
                return state.board.number((int(match[3]), int(match[2])))
            except ValueError as error:
                raise illegal_move(error) from None
        return None

    def _ask_about(self) -> str | None:
        pause = FIRST_PAUSE
        while pause <= LAST_PAUSE:
            self._send("ABOUT")
            self._unanswered += 1
            if reply := self._line(time.monotonic() + pause):
                self._unanswered -= self._about is None or reply in self._about
                return reply
            pause *= 2
        return None

    def _wait_until_listening(self) -> None:
        if self._spoken_at and self._about:
            for _ in range(MOST_STRAY_LINES):  # such as an ERROR for a piece of the word, or for an INFO
                if self._ask_about() in self._about:
                    break
        elif self._spoken_at:
            time.sleep(max(self._spoken_at + SETTLE_SECONDS - time.monotonic(), 0))
        self._spoken_at = 0.0

    def _inform(self, board: Board) -> None:
        """Send the INFO lines, and let it deal with them before its clock starts."""
        terms = self._terms
        usual = {"timeout_turn": round(1000 * terms.turn_time), "timeout_match": round(1000 * terms.match_time)}
        usual |= {"max_memory": self.process.memory_limit} if self.process.memory_limit else {}
        lines = usual | {"rule": self._rule} | dict(terms.info)
        self._send(*(f"INFO {key} {value}" for key, value in lines.items()))
        self._spoken_at = time.monotonic()
        self._wait_until_listening()

    def _cpu_seconds(self) -> float:
        with contextlib.suppress(psutil.Error):
            return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in families.family(self.process.pid))
        return 0.0

    def _expect_ok(self, may_be_ignored: bool) -> None:
        """Anything before the answer is taken for a greeting, unless the program then does nothing more."""
        said, used = "", self._cpu_seconds()
        while True:
            try:
                reply = self._reply(time.monotonic() + (2 * LAST_PAUSE if may_be_ignored else IDLE_SECONDS))
            except Fault as fault:
                cause = f'{fault}, after it said "{said}"' if said else fault.cause
                raise Fault(fault.kind, cause, fault.trace) from None
            if reply and reply.upper().startswith("OK"):
                return
            is_idle = not reply and used + 0.1 > (used := self._cpu_seconds())
            if (reply or "").upper().startswith(REFUSALS) or (is_idle and (said or may_be_ignored)):
                raise self._dismiss(does_not_load(f'the program answered "{reply or said}" instead of OK'))
            said = reply or said
