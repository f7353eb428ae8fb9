"""Exact odds for a job's scenarios, worked out in the background. They never steer the simulation."""

import threading
from dataclasses import asdict
from typing import TYPE_CHECKING

from mnk.arena.scenario import Scenario
from mnk.exact.size import check_fits, position_bound
from pipeline.config.settings import Settings

if TYPE_CHECKING:
    from mnk.exact.odds import KnownOdds

AUTO_POSITIONS = 6_000_000  # all boards of up to 16 cells, at under a second each


class _Abandoned(Exception):
    pass


def _is_computable(scenario: Scenario) -> bool:
    return scenario.is_compiled and not scenario.is_paired


def wanted(settings: Settings) -> list[Scenario]:
    """The scenarios that get exact odds, the quickest first."""
    scenarios = [scenario for scenario in settings.scenarios() if settings.config.exact and _is_computable(scenario)]
    if settings.config.exact == "auto":
        scenarios = [scenario for scenario in scenarios if position_bound(scenario.board) <= AUTO_POSITIONS]
    return sorted(scenarios, key=lambda scenario: position_bound(scenario.board))


def check_exact(settings: Settings) -> list[str]:
    """Refuse `exact=true` on a board that is too large, and note the scenarios that it cannot cover."""
    if settings.config.exact is not True:
        return []
    for board in dict.fromkeys(scenario.board for scenario in wanted(settings)):
        check_fits(board)
    if all(map(_is_computable, settings.scenarios())):
        return []
    return ["exact odds are left out with openings, and for agents other than ai0, ai1, ai2 and perfect"]


class ExactWork:
    def __init__(self, scenarios: list[Scenario], known: "KnownOdds") -> None:
        """`known` is shared by the jobs of a multirun."""
        self.found: dict[str, dict[str, float]] = {}
        self.is_done = threading.Event()
        self._is_abandoned = threading.Event()
        threading.Thread(target=self._work, args=(scenarios, known), daemon=True).start()

    def abandon(self) -> None:
        self._is_abandoned.set()

    def _heartbeat(self) -> None:
        if self._is_abandoned.is_set():
            raise _Abandoned

    def _work(self, scenarios: list[Scenario], known: "KnownOdds") -> None:
        try:
            for scenario in scenarios:
                from mnk.exact.odds import odds_between

                odds = odds_between(scenario.board, *scenario.agents, scenario.first, known, self._heartbeat)
                self.found[scenario.id] = asdict(odds)
        except (_Abandoned, MemoryError):
            pass  # the job says which odds are missing
        finally:
            self.is_done.set()
