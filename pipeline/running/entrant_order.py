"""The order in which entrants play their games, which fixes the game at which one that hangs is withdrawn.

Time-outs are counted in accounts: one for each entrant in each of its pairings, or in an older run one for each
entrant. An account has one task in play at a time, and takes its scenarios in turn: the first 16 games of each, then up
to the 64th of each, and so on. Neither the number of workers nor the order of their results can change that.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping

from mnk.arena.referee import MOST_TIMEOUTS
from mnk.arena.scenario import Scenario
from mnk.rules.games import FaultKind
from pipeline.config.lineup import Entrants
from pipeline.store.ledger import Ledger

FIRST_ROUND, ROUND_GROWTH = 16, 4
Account = tuple[str, str]  # an entrant's name, and a scenario's id or nothing


def round_end(games: int) -> int:
    """The end of the round that a scenario is in after this many games."""
    end = FIRST_ROUND
    while end <= games:
        end *= ROUND_GROWTH
    return end


class EntrantOrder:
    def __init__(self, entrants: Entrants, scenarios: Iterable[Scenario], ledgers: Mapping[str, Ledger]) -> None:
        self._entrants, self._ledgers = entrants, ledgers
        self._queues: defaultdict[Account, deque[str]] = defaultdict(deque)  # of scenario ids
        self._timeouts = Counter[Account]()
        self._counted: dict[str, list[int]] = {}  # by scenario: the time-outs of its sides that are in `_timeouts`
        self._in_play: dict[str, int] = {}  # by scenario: the end of the round of its task
        self.withdrawn = set(entrants.hanging)  # from at least one pairing
        for scenario in sorted(scenarios, key=lambda scenario: round_end(ledgers[scenario.id].games)):
            self._count_timeouts(scenario)
            for account in self.accounts_of(scenario) if not ledgers[scenario.id].stop_reason else ():
                self._queues[account].append(scenario.id)

    def _account(self, name: str, scenario: Scenario) -> Account:
        return name, scenario.id if self._entrants.counts_by_pairing else ""

    def accounts_of(self, scenario: Scenario) -> set[Account]:
        """Games with an agent that waits are played many at once, and nobody is withdrawn from them."""
        names = () if scenario.concurrency else (agent.name for agent in scenario.agents)
        return {self._account(name, scenario) for name in names if name in self._entrants.keys}

    def _timeouts_left(self, name: str, scenario: Scenario) -> float:
        if name not in self._entrants.keys or scenario.concurrency:
            return math.inf
        if name in self._entrants.hanging:
            return 0
        return max(MOST_TIMEOUTS - self._timeouts[self._account(name, scenario)], 0)

    def timeouts_left(self, scenario: Scenario) -> tuple[float, ...]:
        return tuple(self._timeouts_left(agent.name, scenario) for agent in scenario.agents)

    def may_play(self, scenario: Scenario) -> bool:
        is_next = all(self._queues[account][0] == scenario.id for account in self.accounts_of(scenario))
        return is_next and scenario.id not in self._in_play

    def sent(self, scenario: Scenario) -> None:
        if self.accounts_of(scenario):
            self._in_play[scenario.id] = round_end(self._ledgers[scenario.id].games)

    def returned(self, scenario: Scenario) -> list[str]:
        """Call this once the result is in its ledger. Returns the ids of the scenarios whose turn may have come."""
        if scenario.id not in self._in_play:
            return []
        ledger, end = self._ledgers[scenario.id], self._in_play.pop(scenario.id)
        queues = [self._queues[account] for account in self.accounts_of(scenario)]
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
            self._timeouts[self._account(agent.name, scenario)] += max(count - counted, 0)
            if not self._timeouts_left(agent.name, scenario):
                self.withdrawn.add(agent.name)
        self._counted[scenario.id] = counts
