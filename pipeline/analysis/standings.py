"""Who scored what on one board: a line for each agent, the best first."""

import math
from dataclasses import dataclass

from mnk.rules.games import A, B
from pipeline.analysis.results import BoardRatings
from pipeline.stats.ratings import Rating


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
    rank: int | None = None

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2


def standings(group: BoardRatings) -> list[Standing]:
    """Ranked by points where all have had as many games, and else by rating. Equals share a rank."""
    table: dict[str, Standing] = {}
    for row in group.rows:
        outcomes = row.tally.outcomes.tolist()
        for side, name in ((A, row.a), (B, row.b)):
            line = table.setdefault(name, Standing(name, group.ratings.get(name)))
            line.games, line.draws = line.games + row.games, line.draws + outcomes[-1]
            line.wins, line.losses = line.wins + outcomes[side], line.losses + outcomes[1 - side]
            line.forfeits += row.tally.forfeits[side]
            causes = [game.cause for game in row.tally.examples if game.forfeited and game.outcome != side]
            line.cause = max([line.cause, *causes], key=lambda cause: (cause.startswith("withdrawn"), bool(cause)))
    is_even = len({line.games for line in table.values()}) == 1

    def merit(line: Standing) -> float:
        return line.points if is_even else round(line.rating.elo, 6) if line.rating else -math.inf

    ranked = sorted(table.values(), key=lambda line: (-merit(line), -(line.rating.elo if line.rating else 0)))
    for line in ranked:
        line.rank = 1 + sum(merit(other) > merit(line) for other in ranked) if line.games else None
    absent = group.job.manifest.entrants.absent
    return [*ranked, *(Standing(name, None, cause=f"does not load: {cause}") for name, cause in absent.items())]
