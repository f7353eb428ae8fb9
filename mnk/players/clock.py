"""The one clock of an agent in a process. The time in which it waited for a core is the machine's, and not its own."""

import time

from mnk.players.process import AgentProcess
from mnk.support import families

MOST_STRETCH = 20  # so that one which lowers its own priority cannot hold a game up for ever
LEAST_WAIT = 0.002


class Clock:
    """Times one answer, from when it is made.

    The system is asked only when it matters, since a quick move takes less time.
    """

    def __init__(self, process: AgentProcess) -> None:
        self._process, self._before = process, process.thread_times
        self._began, self._waited = time.monotonic(), 0.0

    def time_when(self, seconds: float) -> float:
        """The earliest at which it can show so many."""
        return self._began + self._waited + seconds

    def _times(self) -> tuple[float, float, float]:
        """The seconds that have passed, that its threads have run, and that one of them has waited for a core."""
        now, passed = families.thread_times(families.family(self._process.pid)), time.monotonic() - self._began
        ran = waited = 0.0
        for thread, (has_run, has_waited) in now.items():
            had_run, had_waited = self._before.get(thread, (0.0, 0.0))
            ran, waited = ran + has_run - had_run, max(waited, has_waited - had_waited)
        return passed, ran, waited

    def idle_seconds(self) -> float:
        """0 where the system does not tell."""
        passed, ran, waited = self._times()
        return max(passed - ran - waited, 0.0) if self._before else 0.0

    def seconds(self) -> float:
        """Threads that hold up each other gain nothing: it never shows less than they ran."""
        passed, ran, waited = self._times()
        agents_share = min(max(passed - waited, ran / self._process.agent.cpus, passed / MOST_STRETCH), passed)
        self._waited = passed - agents_share
        return agents_share

    def is_past(self, seconds: float) -> bool:
        return time.monotonic() > self.time_when(seconds) and self.seconds() > seconds - LEAST_WAIT

    def receive(self, seconds: float) -> bytes | None:
        """The process's next line, or None if there is none before the clock shows `seconds`."""
        while (line := self._process.receive(self.time_when(seconds))) is None and not self.is_past(seconds):
            pass
        return line
