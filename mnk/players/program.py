"""What the players share that talk to a program in lines of text."""

import contextlib
import math
import time
from pathlib import Path

from mnk.agents.external.program import Program
from mnk.agents.faults import Fault, does_not_load
from mnk.players.base import Limits
from mnk.players.clock import Clock
from mnk.players.external import ExternalPlayer
from mnk.players.file_use import FileWatch
from mnk.players.process import AgentProcess
from mnk.rules.board import State
from mnk.rules.games import FaultKind

GROSS_OVERRUN = 3  # times its turn_time, past which a move forfeits even without `strict`


class ProgramPlayer(ExternalPlayer):
    agent: Program
    process: AgentProcess

    def __init__(self, agent: Program, limits: Limits) -> None:
        super().__init__(agent, limits)
        self._terms, self._time_left = agent.terms, agent.terms.match_time

    def _note_start(self) -> None:
        self._has_moved = False
        self._watch = FileWatch(self.process.agent.files, self.process.scratch)
        try:
            self._log("#", f"started {self.agent.command()}")
        except OSError as error:
            raise does_not_load(f'cannot write its log "{self.agent.log}": {error.strerror}') from None

    def note_files(self) -> None:
        if self.is_running:
            self.file_uses.append(self._watch.use())

    def _log(self, sign: str, line: str) -> None:
        if self.agent.log:
            with Path(self.agent.log).open("a", encoding="utf-8") as file:
                file.write(f"{time.time():.3f} [{self.process.pid}] {sign} {line}\n")

    def _send(self, *lines: str) -> None:
        for line in lines:
            self._log(">", line)
        self._write("".join(f"{line}\r\n" for line in lines).encode())

    def _receive_bytes(self, until: float) -> bytes | None:
        """The next line, or None if there is none by `until`. Fault if its time is up before."""
        if until < self._clock.time_when(self._limit):
            line = self.process.receive(until)
        elif (line := self._clock.receive(self._limit)) is None:
            raise self._time_out()
        if line and self.agent.log:
            self._log("<", line.decode(errors="replace").strip())
        return line

    def _receive(self, until: float) -> str | None:
        if self._clock.is_past(self._limit):  # however much it prints
            raise self._time_out()
        line = self._receive_bytes(until)
        return None if line is None else line.decode("utf-8-sig", "replace").strip()

    @property
    def _allowed_seconds(self) -> float:
        """The time for the next move, by the program's own clock."""
        terms = self._terms
        return min(terms.turn_time or math.inf, max(self._time_left, 0) if terms.match_time else math.inf)

    def _cell(self, state: State, until: float) -> int | None:
        """The program's answer, or None if there is none by `until`."""
        raise NotImplementedError

    def _on_the_clock(self, state: State) -> int:
        terms, allowed, clock = self._terms, self._allowed_seconds, Clock(self.process)
        if terms.strict or terms.match_time:
            most = allowed + terms.tolerance
        else:  # a program's first answer includes its start
            most = GROSS_OVERRUN * allowed + terms.tolerance if self._has_moved else math.inf
        while (cell := self._cell(state, clock.time_when(most))) is None:
            if clock.is_past(most):
                limit = "turn_time" if allowed == terms.turn_time else "what was left of match_time"
                raise self._lost_on_time(f"no move within {limit} ({allowed:.3g} s)")
        self._has_moved = True
        self.overruns += terms.turn_time > 0 and clock.is_past(terms.turn_time + terms.tolerance)
        if terms.match_time:
            if (seconds := clock.seconds()) > self._time_left + terms.tolerance:
                raise self._lost_on_time(f"match_time ({terms.match_time:g} s) ran out")
            self._time_left += terms.increment - seconds
        return cell

    def _lost_on_time(self, reason: str) -> Fault:
        return self._dismiss(Fault(FaultKind.LOST_ON_TIME, f"lost on time: {reason}"))

    def _dismiss(self, fault: Fault) -> Fault:
        """End a program that is out of step with us, and return the fault with its last output."""
        fault = self.process.explained(fault)
        with contextlib.suppress(Fault):
            self.close()
        return fault
