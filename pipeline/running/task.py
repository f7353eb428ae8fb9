"""A task, and how any worker plays it."""

import functools
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.files import Files
from mnk.agents.external.reading import FileUse
from mnk.arena.batch import Absence, Batch, play_batch
from mnk.arena.openings import opened_log
from mnk.arena.scenario import Balanced, Scenario
from mnk.arena.supervisor import Supervisor
from mnk.support.errors import RunError


@dataclass(frozen=True)
class PlayedTask:
    batches: list[Batch]
    seconds: float  # of play
    set_up_seconds: float = 0.0  # of loading and compiling
    uses: list[tuple[str, FileUse]] = field(default_factory=list)  # by the agent's name
    error: str | None = None  # a fault of the worker's machine


@dataclass(frozen=True)
class Task:
    scenario: Scenario
    ranges: tuple[tuple[int, int], ...] = ()  # a batch each, with no gap between them; none if it is only to load
    seconds: float = 0.0  # after these it returns what it has
    record: int = 0
    samples: tuple[int, ...] = ()
    absence: Absence | None = None

    @property
    def _users(self) -> set[ExternalAgent]:
        return {agent for agent in self.scenario.agents if isinstance(agent, ExternalAgent) and not self.absence}

    @property
    def cpus(self) -> int:
        return max((agent.cpus for agent in self._users), default=1)  # they think in turn

    @property
    def gpus(self) -> float:
        total = sum(agent.gpus for agent in self._users)
        return total if total < 1 else -(-total // 1)  # above one, Ray takes only whole numbers

    @property
    def cargo(self) -> tuple[Files, ...]:
        return tuple(agent.files for agent in self.scenario.agents if isinstance(agent, ExternalAgent))

    def run(self, unpacked: Mapping[Files, Files]) -> PlayedTask:
        a, b = (
            replace(agent, files=unpacked.get(agent.files, agent.files)) if isinstance(agent, ExternalAgent) else agent
            for agent in self.scenario.agents
        )
        try:
            return self._play(_supervisor(replace(self.scenario, a=a, b=b), threading.get_ident()))
        except RunError as error:
            return PlayedTask([], 0.0, error=str(error))

    def _play(self, supervisor: Supervisor) -> PlayedTask:
        scenario, samples, batches, arrived = supervisor.scenario, self.samples, list[Batch](), time.monotonic()
        if not self.absence and (not self.ranges or not self._users):
            _warm_up(supervisor)
        supervisor.set_up_seconds, began = 0.0, time.monotonic()
        for start, stop in self.ranges:
            seconds = self.seconds - (time.monotonic() - began - supervisor.set_up_seconds)
            if batches and seconds <= 0:
                break
            batch = play_batch(
                scenario,
                start,
                stop,
                seconds=seconds,
                record=self.record,
                samples=samples,
                supervisor=supervisor,
                absence=self.absence,
            )
            batches.append(batch)
            samples = tuple(outcome for outcome in samples if not batch.tally.outcomes[outcome])
            if batch.stop < stop:
                break
        uses, supervisor.uses = [(host.agent.name, use) for host, use in supervisor.uses.items()], {}
        set_up = began - arrived + supervisor.set_up_seconds
        return PlayedTask(batches, time.monotonic() - arrived - set_up, set_up, uses)


@functools.lru_cache(maxsize=16)
def _supervisor(scenario: Scenario, thread: int) -> Supervisor:
    """That of an earlier task, which knows how fast the agents are, and whose board has its tables built."""
    return Supervisor(scenario)


def _warm_up(supervisor: Supervisor) -> None:
    """Load all that the scenario needs, so that the time taken is not mistaken for play."""
    scenario = supervisor.scenario
    if scenario.is_compiled:
        play_batch(scenario, 0, 2)
    else:
        supervisor.prepare()
        if scenario.openings == Balanced():
            opened_log(scenario, 0, 2)
