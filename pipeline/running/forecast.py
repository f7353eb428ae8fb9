"""What a job will cost, foreseen from the games so far. A dry run and a real one use the same figures."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from mnk.arena.batch import simulate
from mnk.support.text import counted
from pipeline.config.settings import Settings
from pipeline.store.ledger import Ledger

SAMPLE_GAMES = 200


@dataclass(frozen=True)
class Cost:
    """The cost of the games that a scenario still needs."""

    label: str
    games: int
    seconds: float  # of one core
    is_least: bool  # it depends on an outcome that has not been seen yet


@dataclass
class Forecast:
    costs: list[Cost] = field(default_factory=list)
    workers: int = 1
    other_seconds: float = 0.0  # for starting and for reports
    cut_short: list[float] = field(default_factory=list)  # the max_time of each job that will not finish within it

    @property
    def core_seconds(self) -> float:
        return sum(cost.seconds for cost in self.costs)

    @property
    def seconds(self) -> float:
        return self.core_seconds / self.workers + self.other_seconds

    @property
    def is_least(self) -> bool:
        return any(cost.is_least for cost in self.costs)


def answers_needed(settings: Settings, ledgers: Mapping[str, Ledger]) -> list[str]:
    """A sentence for each agent that waits, since its answers may cost money. Simple agents show a game's length."""
    answers, are_least = Counter[str](), set()
    for scenario in (scenario for scenario in settings.scenarios() if scenario.concurrency):
        ledger = ledgers[scenario.id]
        moves = ledger.tally.mean_moves or simulate(scenario.board, "ai2", "ai2", SAMPLE_GAMES).mean_moves or 0
        for agent in (agent for agent in scenario.agents if agent.concurrency):
            games = ledger.games_needed() - ledger.games
            answers[agent.name] += round(games * max(moves - scenario.opening_moves, 0) / 2)
            if settings.config.rating or not ledger.rule.games:
                are_least.add(agent.name)
    return [
        f'"{name}" will be asked for {"at least" if name in are_least else "about"} {counted(count, "answer")}'
        for name, count in (+answers).items()
    ]
