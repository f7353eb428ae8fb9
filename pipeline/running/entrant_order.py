"""The order in which each entrant plays its games, which fixes the game at which one that hangs is withdrawn.

An entrant plays one task at a time, and takes its scenarios in turn: the first 16 games of each, then up to the 64th
of each, and so on. Neither the number of workers nor the order of their results can change that.
"""

import math
from collections import Counter, deque
from collections.abc import Collection, Iterable, Mapping

from mnk.arena.referee import MOST_TIMEOUTS
from mnk.arena.scenario import Scenario
from mnk.rules.games import FaultKind
from pipeline.store.ledger import Ledger

FIRST_ROUND, ROUND_GROWTH = 16, 4


def round_end(games: int) -> int:
    """Of the round that a scenario is in after this many games."""
    end = FIRST_ROUND
    while end <= games:
        end *= ROUND_GROWTH
    return end


class EntrantOrder:
    def __init__(self, entrants: Collection[str], scenarios: Iterable[Scenario], ledgers: Mapping[str, Ledger]) -> None:
        self._ledgers = ledgers
        self._queues = {name: deque[str]() for name in entrants}  # of scenario ids
        self._timeouts = Counter[str]()
        self._counted: dict[str, list[int]] = {}  # by scenario: the time-outs of its sides that are in `_timeouts`
        self._in_play: dict[str, int] = {}  # by scenario: the end of the round of its task
        for scenario in sorted(scenarios, key=lambda scenario: round_end(ledgers[scenario.id].games)):
            self._count_timeouts(scenario)
            for name in self.entrants_of(scenario) if not ledgers[scenario.id].stop_reason else ():
                self._queues[name].append(scenario.id)

    @property
    def withdrawn(self) -> list[str]:
        return sorted(name for name, count in self._timeouts.items() if count >= MOST_TIMEOUTS)

    def entrants_of(self, scenario: Scenario) -> set[str]:
        return {agent.name for agent in scenario.agents if agent.name in self._queues}

    def timeouts_left(self, scenario: Scenario) -> tuple[float, ...]:
        return tuple(
            max(MOST_TIMEOUTS - self._timeouts[agent.name], 0) if agent.name in self._queues else math.inf
            for agent in scenario.agents
        )

    def may_play(self, scenario: Scenario) -> bool:
        is_next = all(self._queues[name][0] == scenario.id for name in self.entrants_of(scenario))
        return is_next and scenario.id not in self._in_play

    def sent(self, scenario: Scenario) -> None:
        if self.entrants_of(scenario):
            self._in_play[scenario.id] = round_end(self._ledgers[scenario.id].games)

    def returned(self, scenario: Scenario) -> list[str]:
        """Once the result is in its ledger. Returns the ids of the scenarios whose turn may have come."""
        if scenario.id not in self._in_play:
            return []
        ledger, end = self._ledgers[scenario.id], self._in_play.pop(scenario.id)
        queues = [self._queues[name] for name in self.entrants_of(scenario)]
        self._count_timeouts(scenario)
        for queue in queues:
            if ledger.stop_reason:
                queue.popleft()
            elif ledger.games >= end:
                queue.rotate(-1)
        return [queue[0] for queue in queues if queue]

    def _count_timeouts(self, scenario: Scenario) -> None:
        counts = self._ledgers[scenario.id].tally.faults[:, FaultKind.TIMEOUT].tolist()
        for agent, count, counted in zip(scenario.agents, counts, self._counted.get(scenario.id, [0, 0]), strict=True):
            if count > counted and agent.name in self._queues:
                self._timeouts[agent.name] += count - counted
        self._counted[scenario.id] = counts
