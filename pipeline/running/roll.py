"""What a run has learnt of each agent: whether it has loaded, how fast it is, and whether it hangs."""

from collections import Counter
from collections.abc import Collection

from mnk.agents.external.faults import TIMEOUT
from mnk.arena.batch import Absence
from mnk.arena.scenario import Scenario
from mnk.rules.board import Board
from pipeline.running.task import PlayedTask, Task

# An entrant is withdrawn after this many time-outs, if they are all its games, or one more if they are this share.
TIMEOUTS, HANGING_SHARE = 2, 0.2


class Roll:
    def __init__(self, entrants: Collection[str]) -> None:
        self.withdrawn: dict[str, str] = {}  # with the cause
        self._entrants, self._loaded = entrants, set[str]()
        self._games, self._timeouts, self._in_flight = Counter[str](), Counter[str](), Counter[str]()
        self._trusted: set[str] = set()  # those whose last task had games and no time-out
        self._timed: dict[tuple[Board, str], tuple[float, int]] = {}  # an agent's seconds, and the games they were for

    def is_loaded(self, scenario: Scenario) -> bool:
        return all(agent.name in self._loaded for agent in scenario.agents)

    def absence(self, scenario: Scenario) -> Absence | None:
        causes = [self.withdrawn.get(agent.name) for agent in scenario.agents]
        return next((Absence(side, cause) for side, cause in enumerate(causes) if cause), None)

    def waits_for(self, scenario: Scenario) -> str | None:
        """An entrant that may hang has one task at a time, so that it cannot hold up every worker."""
        names = (agent.name for agent in scenario.agents if agent.name in self._entrants and not self.absence(scenario))
        return next((name for name in names if name not in self._trusted and self._in_flight[name]), None)

    def sent(self, task: Task) -> None:
        self._in_flight.update(agent.name for agent in task.scenario.agents if not task.absence)

    def returned(self, task: Task, result: PlayedTask) -> None:
        games = sum(batch.stop - batch.start for batch in result.batches)
        thinking = [sum(batch.tally.seconds[side] for batch in result.batches) for side in range(2)]
        late = [game for batch in result.batches for game in batch.tally.examples if game.cause.startswith(TIMEOUT)]
        for side, name in enumerate(agent.name for agent in task.scenario.agents if not task.absence):
            own = [game.cause for game in late if game.outcome != side]
            # A game that the other side forfeited may have ended before this one was asked for a move.
            tried = games - sum(batch.tally.forfeits[1 - side] for batch in result.batches)
            self._loaded.add(name)
            self._in_flight[name] -= 1
            self._games[name] += tried
            self._timeouts[name] += len(own)
            if own:
                self._trusted.discard(name)
            elif tried:
                self._trusted.add(name)
            if own and name in self._entrants and self._hangs(name):
                self.withdrawn[name] = f"withdrawn after {self._timeouts[name]} time-outs ({own[0]})"
            if games and not late:
                seconds, count = self._timed.get((task.scenario.board, name), (0.0, 0))
                self._timed[task.scenario.board, name] = (
                    seconds + thinking[side] + (result.seconds - sum(thinking)) / 2,
                    count + games,
                )

    def _hangs(self, name: str) -> bool:
        timeouts, games = self._timeouts[name], self._games[name]
        return timeouts >= TIMEOUTS and (
            timeouts == games or (timeouts > TIMEOUTS and timeouts >= HANGING_SHARE * games)
        )

    def seconds_a_game(self, scenario: Scenario) -> float | None:
        """From its agents' games against others."""
        timed = [self._timed.get((scenario.board, agent.name)) for agent in scenario.agents]
        return sum(own[0] / own[1] for own in timed if own) if all(timed) else None

    def mean_seconds_a_game(self) -> float:
        return 2 * sum(seconds / games for seconds, games in self._timed.values()) / max(len(self._timed), 1)
