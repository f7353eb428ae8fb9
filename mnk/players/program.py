"""What the players share that talk to a program in lines of text."""

import contextlib
import math
import time
from collections.abc import Callable
from pathlib import Path

from mnk.agents.external.gomocup import Gomocup
from mnk.agents.faults import Fault, does_not_load
from mnk.players.base import Limits
from mnk.players.external import ExternalPlayer
from mnk.players.file_use import FileWatch
from mnk.players.process import AgentProcess
from mnk.rules.games import FaultKind


class ProgramPlayer(ExternalPlayer):
    agent: Gomocup
    process: AgentProcess

    def __init__(self, agent: Gomocup, limits: Limits) -> None:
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

    def _send(self, *lines: str, ending: str = "\r\n") -> None:
        for line in lines:
            self._log(">", line)
        self.process.send((ending.join(lines) + ending).encode(), self._deadline)

    def _receive(self, until: float = math.inf) -> str | None:
        """The next line, or None if there is none by `until`. Fault if its time is up before."""
        if until < math.inf or time.monotonic() < self._deadline:
            if received := self.process.receive(min(until, self._deadline)):
                line = received.decode("utf-8-sig", "replace").strip()
                self._log("<", line)
                return line
            if until < self._deadline:
                return None
        raise self._time_out()

    @property
    def _allowed_seconds(self) -> float:
        """For the next move, by its own clock."""
        terms = self._terms
        return min(terms.turn_time or math.inf, max(self._time_left, 0) if terms.match_time else math.inf)

    def _on_the_clock(self, wait_for_cell: Callable[[float], int | None]) -> int:
        """`wait_for_cell` is given the time at which to give up."""
        terms, allowed, began = self._terms, self._allowed_seconds, time.monotonic()
        cell = wait_for_cell(began + allowed + terms.tolerance if terms.strict or terms.match_time else math.inf)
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
