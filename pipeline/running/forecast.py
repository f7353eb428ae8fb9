"""What a job will cost, foreseen from the games so far. A dry run and a real one use the same figures."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Cost:
    """Of the games that a scenario still needs."""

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
