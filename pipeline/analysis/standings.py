"""Who scored what on one board: a line for each agent, the best first."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from mnk.rules.games import A, B, FaultKind, Game
from mnk.support.text import counted
from pipeline.analysis.results import BoardRatings
from pipeline.stats.ratings import Rating
from pipeline.store.manifest import Withdrawal


@dataclass
class Standing:
    agent: str
    rating: Rating | None
    games: int = 0
    wins: int = 0
    draws: int = 0
    losses: int = 0
    forfeits: int = 0  # among the losses
    cause: str = ""  # of its first forfeit, or of its having no games
    peak_memory: int = 0  # bytes
    rank: int | None = None

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2

    def add(self, wins: int, draws: int, losses: int) -> None:
        self.wins, self.draws, self.losses = self.wins + wins, self.draws + draws, self.losses + losses
        self.games += wins + draws + losses


def ranked(lines: Iterable[Standing], merit: Callable[[Standing], float]) -> list[Standing]:
    """The best first, each with its rank set. Equals share one."""
    ordered = sorted(lines, key=lambda line: (-merit(line), -(line.rating.elo if line.rating else 0)))
    for line in ordered:
        line.rank = 1 + sum(merit(other) > merit(line) for other in ordered) if line.games else None
    return ordered


def _cause(forfeits: list[Game], withdrawal: Withdrawal | None) -> str:
    if withdrawal:
        timeout = next((f" ({game.cause})" for game in forfeits if game.fault == FaultKind.TIMEOUT), "")
        unplayed = counted(withdrawal.games_not_played, "game")
        return f"withdrawn after {withdrawal.timeouts} time-outs{timeout}, with {unplayed} not played"
    return max(forfeits, key=lambda game: game.fault == FaultKind.WITHDRAWN).cause if forfeits else ""


def standings(group: BoardRatings) -> list[Standing]:
    """Ranked by points where all have had as many games, and else by rating."""
    table: dict[str, Standing] = {}
    forfeits: defaultdict[str, list[Game]] = defaultdict(list)
    for row in (row for row in group.rows if row.a != row.b):  # games against itself say nothing of its standing
        outcomes = row.tally.outcomes.tolist()
        for side, name in ((A, row.a), (B, row.b)):
            line = table.setdefault(name, Standing(name, group.ratings.get(name)))
            line.add(outcomes[side], outcomes[-1], outcomes[1 - side])
            line.forfeits += row.tally.forfeits[side]
            line.peak_memory = max(line.peak_memory, row.tally.peak_memory[side])
            forfeits[name] += [game for game in row.tally.examples if game.forfeited and game.outcome != side]
    for name, line in table.items():
        line.cause = _cause(forfeits[name], group.job.manifest.withdrawn.get(name))
    is_even = len({line.games for line in table.values()}) == 1

    def merit(line: Standing) -> float:
        if is_even:
            return line.points
        return round(line.rating.elo, 6) if line.rating else -math.inf

    absent = group.job.manifest.entrants.absent
    unranked = [Standing(name, None, cause=f"does not load: {cause}") for name, cause in absent.items()]
    return [*ranked(table.values(), merit), *unranked]
