"""A task, and how any worker plays it."""

import functools
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from mnk.agents.base import Agent
from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.files import Files
from mnk.arena.batch import Batch, play_batch
from mnk.arena.kept_answers import KeptAnswers
from mnk.arena.openings import opened_log
from mnk.arena.referee import MAX_GROUP, Referee
from mnk.arena.scenario import Balanced, Scenario
from mnk.players.file_use import FileUse
from mnk.support.errors import RunError

if TYPE_CHECKING:
    from mnk.arena.groups import Group

PAUSE_SECONDS = 2.0
Progress = tuple[list[Batch], int, "Group | None"]  # as in PlayedTask


@dataclass(frozen=True)
class PlayedTask:
    batches: list[Batch]
    seconds: float  # of play
    set_up_seconds: float = 0.0  # of loading and compiling
    uses: list[tuple[str, FileUse]] = field(default_factory=list)  # by the agent's name
    error: str | None = None  # a fault of the worker's machine
    groups_end: int = 0  # the first game past those that it played side by side, which end in any order
    paused: "Group | None" = None  # games that it began side by side, and has not finished
    waiting_agents: list[str] = field(default_factory=list)

    @property
    def games(self) -> int:
        return sum(batch.stop - batch.start for batch in self.batches)


@dataclass(frozen=True)
class Task:
    scenario: Scenario
    ranges: tuple[tuple[int, int], ...] = ()  # a batch each, with no gap between them; none if it is only to load
    seconds: float = 0.0  # after these it returns what it has
    record: int = 0
    samples: tuple[int, ...] = ()
    timeouts_left: tuple[float, ...] = (math.inf, math.inf)  # for each side, before it is withdrawn
    first_group: int = 1  # of the games that batched agents play side by side
    paused: "Group | None" = None  # to go on with
    kept: Mapping[int, KeptAnswers] = field(default_factory=dict)  # by side, for a task that runs in the driver

    @property
    def _users(self) -> set[ExternalAgent]:
        users = {agent for agent in self.scenario.agents if isinstance(agent, ExternalAgent)}
        return users if all(self.timeouts_left) else set()

    @property
    def cpus(self) -> int:
        return max((agent.cpus for agent in self._users), default=1)  # they think in turn

    @property
    def gpus(self) -> float:
        total = sum(agent.gpus for agent in self._users)
        return total if total < 1 else math.ceil(total)  # above one, Ray takes only whole numbers

    @property
    def input_files(self) -> tuple[Files, ...]:
        return tuple(agent.files for agent in self.scenario.agents if isinstance(agent, ExternalAgent))

    def run(self, unpacked: Mapping[Files, Files]) -> PlayedTask:
        a, b = (
            replace(agent, files=unpacked.get(agent.files, agent.files)) if isinstance(agent, ExternalAgent) else agent
            for agent in self.scenario.agents
        )
        arrived = time.monotonic()
        try:
            with Referee(replace(self.scenario, a=a, b=b), self.timeouts_left, self.first_group, self.kept) as referee:
                _warm_up(referee, is_first=not self.ranges)
                began = time.monotonic()
                is_in_groups = referee.is_batched and self.first_group > 1 and min(self.timeouts_left) == math.inf
                play = self._play_groups if self.ranges and (self.paused or is_in_groups) else self._play
                batches, groups_end, paused = play(referee, began + self.seconds)
                times = time.monotonic() - began, began - arrived
                return PlayedTask(
                    batches, *times, referee.file_uses(), None, groups_end, paused, referee.waiting_agents
                )
        except RunError as error:
            return PlayedTask([], 0.0, error=str(error))

    def _play(self, referee: Referee, deadline: float) -> Progress:
        samples, batches = self.samples, list[Batch]()
        for start, stop in self.ranges:
            seconds = deadline - time.monotonic()
            if batches and (seconds <= 0 or batches[-1].stop < start):
                break
            batches.append(play_batch(referee, start, stop, seconds=seconds, record=self.record, samples=samples))
            samples = tuple(outcome for outcome in samples if not batches[-1].tally.outcomes[outcome])
        return batches, 0, None

    def _play_groups(self, referee: Referee, deadline: float) -> Progress:
        """Checkpoints do not cut a group. A slow one is paused, so that its finished games are stored soon."""
        from mnk.arena.groups import Group

        reached, stop, cuts = self.ranges[0][0], self.ranges[-1][1], [start for start, _ in self.ranges]
        group, batches = self.paused, list[Batch]()
        while reached < stop and not (batches and time.monotonic() > deadline):
            end = min(reached + min(self.first_group, MAX_GROUP), stop)
            group = group or Group(referee.scenario, opened_log(referee.scenario, reached, end), reached)
            reached, count = group.start + len(group.log), len(batches)
            while len(batches) == count:
                for start, tally, log in referee.advance(group, PAUSE_SECONDS, cuts):
                    recorded = log[: self.record - start].copy() if start < self.record else None
                    batches.append(Batch(start, start + len(log), tally, recorded))
            if not group.is_over:
                return batches, reached, group
            group = None
        return batches, reached, None


@functools.cache
def _compile(agent: Agent) -> None:
    agent.warm_up()


def _warm_up(referee: Referee, is_first: bool) -> None:
    """Compile or load all that the games need, so that the time taken is not mistaken for play."""
    scenario = referee.scenario
    if scenario.is_compiled:
        play_batch(referee, 0, 2)
        return
    for agent in scenario.agents:
        if not agent.is_external:
            _compile(agent)
    if referee.is_batched:
        from mnk.arena import groups

        groups.warm_up()
    if is_first and scenario.openings == Balanced():
        opened_log(scenario, 0, 2)
