"""Counts that add up."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from mnk.rules.games import DRAW, FAULT, FIRST, LENGTH, MOVES, OUTCOME, A, B, FaultKind, Game
from mnk.support.arrays import Counts, Log

FORFEIT_EXAMPLES = 3
FAULT_SLOTS = max(FaultKind) + 1
KEPT_FINGERPRINTS = 1000
HALF_POINTS = (2, 0, 1)  # of A, by outcome


@dataclass(frozen=True, eq=False, repr=False)
class Tally:
    """The results of some games between sides A and B. The sum of two tallies is the tally of all their games."""

    ends: Counts  # games by [length, first mover, outcome]
    forfeits: tuple[int, ...] = (0, 0)
    pairs: Counts = field(default_factory=lambda: np.zeros((3, 3), np.int64))  # by [A started, B started] outcome
    seconds: tuple[float, ...] = (0.0, 0.0)  # thinking time
    fingerprints: tuple[int, ...] = ()  # the smallest hashes of the different games, where the seed does not vary them
    examples: tuple[Game, ...] = ()
    overruns: tuple[int, ...] = (0, 0)  # a program's moves that took longer than it was told
    faults: Counts = field(default_factory=lambda: np.zeros((2, FAULT_SLOTS), np.int64))  # forfeits by [side, kind]
    peak_memory: tuple[int, ...] = (0, 0)  # bytes, of an agent that has a process of its own
    retries: tuple[int, ...] = (0, 0)  # of questions to an agent that was unavailable
    cost: tuple[float, ...] = (0.0, 0.0)  # that its answers named
    different_games: int = 0  # that there can be at most, where `simulate` knows that the seed does not vary them

    @classmethod
    def empty(cls, cells: int) -> Tally:
        return cls(np.zeros((cells + 1, 2, 3), np.int64))

    @property
    def games(self) -> int:
        return int(self.ends.sum())

    @property
    def outcomes(self) -> Counts:
        return self.ends.sum(axis=(0, 1))

    @property
    def wins_a(self) -> int:
        return int(self.outcomes[A])

    @property
    def wins_b(self) -> int:
        return int(self.outcomes[B])

    @property
    def draws(self) -> int:
        return int(self.outcomes[DRAW])

    @property
    def score(self) -> float:
        """A's, with a draw as a half."""
        return (self.wins_a + self.draws / 2) / self.games if self.games else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of `score`."""
        from mnk.support.scores import score_of

        if not self.games:
            return 0.0, 1.0
        found = score_of(self.trials * min((self.different_games or self.games) / self.games, 1), 0.95)
        return found.low, found.high

    @property
    def trials(self) -> Counts:
        """The games, or the pairs from one opening, by A's score from the lowest up."""
        if not self.pairs.any():
            return self.outcomes[[B, DRAW, A]]
        return np.bincount(np.add.outer(HALF_POINTS, HALF_POINTS).ravel(), self.pairs.ravel(), 5).astype(np.int64)

    @property
    def by_first(self) -> Counts:
        """Games by [first mover, outcome]."""
        return self.ends.sum(axis=0)

    @property
    def lengths(self) -> Counts:
        """Games by number of moves."""
        return self.ends.sum(axis=(1, 2))

    @property
    def mean_moves(self) -> float | None:
        return sum(self.moves()) / self.games if self.games else None

    def moves(self, after: int = 0) -> tuple[int, int]:
        """How many moves A and B made, leaving out each game's first `after`."""
        length = np.arange(len(self.ends), dtype=np.float64)  # float: the sum could pass 2**63
        starter, follower = (length + 1) // 2 - (after + 1) // 2, length // 2 - after // 2
        a_first, b_first = self.ends.sum(axis=2).T
        return int((starter * a_first + follower * b_first).sum()), int((follower * a_first + starter * b_first).sum())

    def __add__(self, other: Tally) -> Tally:
        return Tally(
            self.ends + other.ends,
            (self.forfeits[A] + other.forfeits[A], self.forfeits[B] + other.forfeits[B]),
            self.pairs + other.pairs,
            (self.seconds[A] + other.seconds[A], self.seconds[B] + other.seconds[B]),
            tuple(sorted({*self.fingerprints, *other.fingerprints})[:KEPT_FINGERPRINTS]),
            earliest(self.examples + other.examples) if other.examples else self.examples,
            (self.overruns[A] + other.overruns[A], self.overruns[B] + other.overruns[B]),
            self.faults + other.faults,
            tuple(map(max, self.peak_memory, other.peak_memory)),
            (self.retries[A] + other.retries[A], self.retries[B] + other.retries[B]),
            (self.cost[A] + other.cost[A], self.cost[B] + other.cost[B]),
        )

    def __eq__(self, other: object) -> bool:
        """Tallies are equal if their counts are, however long the games took."""
        return (
            isinstance(other, Tally)
            and np.array_equal(self.ends, other.ends)
            and np.array_equal(self.pairs, other.pairs)
            and self.forfeits == other.forfeits
        )

    def _repr_html_(self) -> str:
        counts = {"A wins": self.wins_a, "B wins": self.wins_b, "Draws": self.draws}
        counts |= {f"Forfeited by {side}": count for side, count in zip("AB", self.forfeits, strict=True) if count}
        rows = (f"<tr><th>{name}<td>{count:,}<td>{count / max(self.games, 1):.1%}" for name, count in counts.items())
        return f"<table><thead><tr><th><th>of {self.games:,} games<th>share</thead>{''.join(rows)}</table>"

    def __repr__(self) -> str:
        counts = f"games={self.games}, wins_a={self.wins_a}, wins_b={self.wins_b}, draws={self.draws}"
        return f"Tally({counts}, forfeits={self.forfeits})" if any(self.forfeits) else f"Tally({counts})"


def earliest(games: tuple[Game, ...]) -> tuple[Game, ...]:
    """The examples: the first game with each outcome, and each side's first few forfeits and first of each kind."""
    kept, seen, forfeits = [], set[tuple[int, bool, int]](), [0, 0, 0]
    for game in sorted(games, key=lambda game: game.number):
        forfeits[game.outcome] += game.forfeited
        sort = (game.outcome, game.forfeited, game.fault)
        if sort not in seen or (game.forfeited and forfeits[game.outcome] <= FORFEIT_EXAMPLES):
            kept.append(game)
        seen.add(sort)
    return tuple(kept)


def count_pairs(log: Log) -> Counts:
    """Paired games by their two outcomes. In a log of pairs, A starts the even rows and B the odd ones."""
    return np.bincount(3 * log[0::2, OUTCOME] + log[1::2, OUTCOME], minlength=9).reshape(3, 3)


def _fingerprints(log: Log) -> tuple[int, ...]:
    multipliers = np.cumprod(np.full(log.shape[1], 0x5851F42D4C957F2D, np.int64))  # wraps round, as a hash should
    return tuple(np.unique(log @ multipliers)[:KEPT_FINGERPRINTS].tolist())


def tally_log(log: Log, start: int, paired: bool, forfeits: list[Game], counts_distinct: bool = False) -> Tally:
    """The tally of a log whose first row is game number `start`."""
    cells = log.shape[1] - MOVES
    places = (log[:, LENGTH].astype(np.int64) * 2 + log[:, FIRST]) * 3 + log[:, OUTCOME]
    forfeited = log[:, FAULT] != 0
    fault_places = (1 - log[forfeited, OUTCOME]) * FAULT_SLOTS + log[forfeited, FAULT]
    faults = np.bincount(fault_places, minlength=2 * FAULT_SLOTS).reshape(2, -1)
    firsts = (np.flatnonzero((log[:, OUTCOME] == outcome) & ~forfeited)[:1] for outcome in (A, B, DRAW))
    samples = [Game.from_row(start + int(row), log[row]) for rows in firsts for row in rows]
    return Tally(
        np.bincount(places, minlength=6 * (cells + 1)).reshape(-1, 2, 3),
        tuple(faults.sum(axis=1).tolist()),
        count_pairs(log) if paired else np.zeros((3, 3), np.int64),
        fingerprints=_fingerprints(log) if counts_distinct else (),
        examples=earliest((*samples, *forfeits)),
        faults=faults,
    )
