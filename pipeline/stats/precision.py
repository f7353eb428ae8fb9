"""When three estimates are precise enough."""

import bisect
import math
from dataclasses import dataclass

import numpy as np

from mnk.arena.scenario import MAX_GAMES
from mnk.support.arrays import Numbers
from mnk.support.scores import clopper_pearson
from pipeline.stats.intervals import intervals, relative_error, tail, z_score


@dataclass(frozen=True)
class Precision:
    relative: float = 0.05
    absolute: float | None = None
    floor: float = 1e-4
    confidence: float = 0.95

    def criteria(self, counts: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        """For each outcome, whether it meets the relative goal, the absolute goal, and the floor."""
        low, high = intervals(counts, self.confidence)
        estimate = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-9)
        error = relative_error(estimate, low, high)
        return error <= self.relative, (high - low) / 2 < (self.absolute or 0), high < self.floor

    def is_met(self, counts: Numbers) -> Numbers:
        relative, absolute, floor = self.criteria(counts)
        return np.asarray((relative | absolute | floor).all(axis=-1))

    def count_needed(self, share: float) -> int | None:
        """The smallest count of an outcome this frequent that meets the relative goal, if any run could reach it."""

        def suffices(count: int) -> bool:
            interval = clopper_pearson(np.array(count, float), count / share, tail(self.confidence))
            return bool(relative_error(np.array(share), *interval) <= self.relative)

        ample = 2 * (z_score(self.confidence) * (1 + 1 / self.relative)) ** 2 + 20
        most = int(min(ample, share * MAX_GAMES))
        count = bisect.bisect_left(range(1, most + 1), True, key=suffices) + 1
        return count if count <= most else None

    def trials_needed(self, counts: Numbers) -> float:
        """A forecast from the normal approximation, for planning only. An unseen outcome counts at its most."""
        z, unseen, trials = z_score(self.confidence), -math.log(tail(self.confidence)), float(counts.sum())
        needs = []
        for count in counts.tolist():
            share = count / trials if count else min(unseen / max(trials, 1), 0.5)
            ways = [(z * (1 + 1 / self.relative)) ** 2 * (1 - share) / share]
            share = share if count else 0.0
            if self.absolute:
                ways.append(max((z / self.absolute) ** 2 * share * (1 - share), unseen / 2 / self.absolute))
            if share < self.floor:
                ways.append(max(unseen / self.floor, z**2 * self.floor / (self.floor - share) ** 2 if share else 0))
            needs.append(min(ways))
        return max(needs)
