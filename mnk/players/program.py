"""What the players share that talk to a program in lines of text."""

import contextlib
import math
import time
from pathlib import Path

from mnk.agents.external.program import Program
from mnk.agents.faults import Fault, does_not_load
from mnk.players.base import Limits
from mnk.players.external import ExternalPlayer
from mnk.players.file_use import FileWatch
from mnk.players.process import AgentProcess
from mnk.rules.board import State
from mnk.rules.games import FaultKind


class ProgramPlayer(ExternalPlayer):
    agent: Program
    process: AgentProcess

    def __init__(self, agent: Program, limits: Limits) -> None:
        super().__init__(agent, limits)
        self._terms, self._time_left = agent.terms, agent.terms.match_time
        self._deadline = 0.0  # whatever its own clock says

    def _note_start(self) -> None:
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
        self.process.send("".join(f"{line}\r\n" for line in lines).encode(), self._deadline)

    def _receive_bytes(self, until: float) -> bytes | None:
        """The next line, or None if there is none by `until`. Fault if its time is up before."""
        line = self.process.receive(until if until < self._deadline else self._deadline)
        if line is None and until >= self._deadline:
            raise self._time_out()
        if line and self.agent.log:
            self._log("<", line.decode(errors="replace").strip())
        return line

    def _receive(self, until: float) -> str | None:
        if time.monotonic() > self._deadline:  # however much it prints
            raise self._time_out()
        line = self._receive_bytes(until)
        return None if line is None else line.decode("utf-8-sig", "replace").strip()

    @property
    def _allowed_seconds(self) -> float:
        """For the next move, by its own clock."""
        terms = self._terms
        return min(terms.turn_time or math.inf, max(self._time_left, 0) if terms.match_time else math.inf)

    def _cell(self, state: State, until: float) -> int | None:
        """Its answer, or None if there is none by `until`."""
        raise NotImplementedError

    def _on_the_clock(self, state: State) -> int:
        terms, allowed, began = self._terms, self._allowed_seconds, time.monotonic()
        cell = self._cell(state, began + allowed + terms.tolerance if terms.strict or terms.match_time else math.inf)
        elapsed = time.monotonic() - began
        self.overruns += 0 < terms.turn_time < elapsed - terms.tolerance
        if cell is None:
            limit = "turn_time" if allowed == terms.turn_time else "what was left of match_time"
            raise self._lost_on_time(f"no move within {limit} ({allowed:.3g} s)")
        if terms.match_time and elapsed > self._time_left + terms.tolerance:
            raise self._lost_on_time(f"match_time ({terms.match_time:g} s) ran out")
        self._time_left += terms.increment - elapsed
        return cell

    def _lost_on_time(self, reason: str) -> Fault:
        return self._dismiss(Fault(FaultKind.LOST_ON_TIME, f"lost on time: {reason}"))

    def _dismiss(self, fault: Fault) -> Fault:
        """End a program that is out of step with us, and return the fault with its last output."""
        fault = self.process.explained(fault)
        with contextlib.suppress(Fault):
            self.close()
        return fault
