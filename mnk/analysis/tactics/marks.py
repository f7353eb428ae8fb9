"""What an agent's answers to the tactics add up to, and the bug that they point to, if they do."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mnk.agents.faults import Fault
from mnk.analysis.tactics.labels import Tactic
from mnk.analysis.tactics.traits import is_nearly_full, kinds_of_line, needed_places
from mnk.rules.grid import Move

# Mistakes cluster in a kind of tactic if it holds this share of them, and if chance would do that so rarely.
LEAST_SHARE, MOST_CHANCE = 0.75, 1e-5
NUMBER_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight")


class Attempt(NamedTuple):
    tactic: Tactic
    answer: Move | Fault

    @property
    def is_wrong(self) -> bool:
        return isinstance(self.answer, Fault) or self.answer in self.tactic.wrong


class DepthCount(NamedTuple):
    depth: int
    asked: int
    wrong: int


class Cluster(NamedTuple):
    chance: float
    sentence: str
    simplest: Attempt


def _chance_of_at_least(wrong_inside: int, inside: int, wrong: int, total: int) -> float:
    """The chance of so many mistakes in one group if they fell on the tactics at random (Fisher's exact test)."""
    ways = sum(
        math.comb(inside, count) * math.comb(total - inside, wrong - count)
        for count in range(wrong_inside, min(wrong, inside) + 1)
    )
    return ways / math.comb(total, wrong)


@dataclass(frozen=True)
class Marks:
    depth: int
    attempts: Sequence[Attempt]

    @cached_property
    def mistakes(self) -> list[Attempt]:
        """The simplest first."""
        wrong = (attempt for attempt in self.attempts if attempt.is_wrong)
        return sorted(wrong, key=lambda attempt: (attempt.tactic.depth, len(attempt.tactic.line)))

    @property
    def telling_mistakes(self) -> list[Attempt]:
        """The one that shows its bug best, and then the simplest of each other depth."""
        by_depth: dict[int, Attempt] = {}
        for mistake in [self.cluster.simplest, *self.mistakes] if self.cluster else self.mistakes:
            by_depth.setdefault(mistake.tactic.depth, mistake)
        return list(by_depth.values())

    @property
    def share(self) -> float:
        return 1 - len(self.mistakes) / len(self.attempts) if self.attempts else 0.0

    @cached_property
    def sees_ahead(self) -> int:
        return min((mistake.tactic.depth - 1 for mistake in self.mistakes), default=self.depth if self.attempts else 0)

    @property
    def by_depth(self) -> tuple[DepthCount, ...]:
        wrong = Counter(mistake.tactic.depth for mistake in self.mistakes)
        asked = Counter(attempt.tactic.depth for attempt in self.attempts)
        return tuple(DepthCount(depth, asked[depth], wrong[depth]) for depth in sorted(asked))

    def _suspicions(self, tactic: Tactic) -> Iterator[tuple[str, str, str]]:
        """Each bug that would show in it: its name if it mostly does, its name otherwise, and the tactics it hits."""
        for kind in kinds_of_line(tactic):
            yield f"It never sees {kind}", f"It often misses {kind}", "that turn on such a line"
        for place in needed_places(tactic):
            yield f"It ignores {place}", f"It often passes over {place}", "that need a move there"
        side = f"It goes wrong as {tactic.state.to_move}"
        yield side, side, "on that side"
        if tactic.depth % 2:
            yield "It does not see its own wins", "It often misses its own wins", "in which it can win"
        else:
            yield (
                "It does not see the other side's wins",
                "It often misses the other side's wins",
                "in which it must defend",
            )
        if is_nearly_full(tactic):
            yield "It goes wrong on a nearly full board", "It goes wrong on a nearly full board", "on such a board"
        if 0 < self.sees_ahead < tactic.depth:
            moves = f"{NUMBER_WORDS[self.sees_ahead]} move{'s' if self.sees_ahead > 1 else ''}"
            short = f"It sees {moves} ahead, and the assignment asks for {NUMBER_WORDS[self.depth]}"
            yield short, short, "that need more"

    @cached_property
    def cluster(self) -> Cluster | None:
        """The kind of tactic that best explains its mistakes, if any does."""
        mistakes, total, found = self.mistakes, len(self.attempts), []
        if not mistakes or 2 * sum(isinstance(mistake.answer, Fault) for mistake in mistakes) > total:
            return None
        sizes = Counter(bug for attempt in self.attempts for bug in self._suspicions(attempt.tactic))
        hits: dict[tuple[str, str, str], list[Attempt]] = {}
        for mistake in mistakes:
            for bug in self._suspicions(mistake.tactic):
                hits.setdefault(bug, []).append(mistake)
        for bug, inside in sorted(hits.items()):
            chance = _chance_of_at_least(len(inside), sizes[bug], len(mistakes), total)
            if len(inside) >= LEAST_SHARE * len(mistakes) and chance < MOST_CHANCE:
                always, often, where = bug
                counts = f"it went wrong in {len(inside)} of the {sizes[bug]} tactics {where}"
                rest = f"in {len(mistakes) - len(inside) or 'none'} of the other {total - sizes[bug]}"
                said = always if 2 * len(inside) >= sizes[bug] else often
                found.append(Cluster(chance, f"{said}: {counts}, and {rest}.", inside[0]))
        return min(found, key=lambda cluster: cluster.chance, default=None)
