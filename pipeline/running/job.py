"""One job in its folder: open it, play it, and put its files in order."""

import threading
from pathlib import Path
from typing import Any

from mnk.support.errors import InputError
from pipeline.config.settings import stored_rule
from pipeline.engine.base import Engine
from pipeline.report.terminal import note, waiting
from pipeline.running import driver, exact
from pipeline.running.plan import Job
from pipeline.running.schedule import Schedule
from pipeline.store import manifest
from pipeline.store.run import RunStore

EXACT_GRACE_SECONDS = 3.0  # past max_time
SECONDS_WORTH_KEEPING = 5.0  # of play behind a gap; less is played again, so that the stored rows sum to the summary


class JobInFolder:
    def __init__(self, job: Job, folder: Path) -> None:
        """Read what is stored, and refuse a rule that would throw games away. Nothing is written yet."""
        self.settings, self.folder = job.settings, folder
        self._manifest = manifest.for_run(job.settings, job.stored)
        self._store = RunStore(folder, manifest.boards_of(self._manifest))
        earlier_rule = stored_rule(job.stored["config"]) if job.stored else job.settings.rule
        if earlier_rule != job.settings.rule:
            self._refuse_to_shrink(self._store.read(earlier_rule))
        self._ledgers = self._store.read(job.settings.rule, job.settings.record)

    def _refuse_to_shrink(self, earlier: dict[str, Any]) -> None:
        ledgers = self._store.read(self.settings.rule)
        most = max(ledger.games for ledger in earlier.values())
        for scenario in self.settings.scenarios():
            had, ledger = earlier[scenario.id].games, ledgers[scenario.id]
            if had > (ledger.games if ledger.stop_reason else self.settings.rule.limit):
                raise InputError(
                    f"resume only extends a run, and {scenario.board} {scenario.a.name}-vs-{scenario.b.name} already "
                    f"has {had:,} games; ask for games={most} or more, or for a tighter precision, or start a new run"
                )

    @property
    def has_games_to_play(self) -> bool:
        return not all(ledger.stop_reason for ledger in self._ledgers.values())

    def begin(self) -> None:
        manifest.write(self.folder, self._manifest)
        for path in self._store.damaged:
            note(f'"{path}" is damaged or not ours; it is set aside, and any games in it are played again')
        self._store.prepare()

    def play(self, engine: Engine | None, known_odds: dict[Any, Any], stop: threading.Event) -> None:
        entries = {entry["scenario_id"]: entry for entry in self._manifest["scenarios"]}
        lacking = [scenario for scenario in exact.wanted(self.settings) if not entries[scenario.id]["exact"]]
        work, clock = exact.ExactWork(lacking, known_odds), driver.Clock(self.settings.max_time)
        try:
            if engine:
                schedule = Schedule(self.settings, self.settings.scenarios(), self._ledgers)
                driver.play(self.settings, schedule, engine, self._store, clock, stop)
            self._store.flush()
            if clock.left <= 0:
                self._manifest["unfinished_reason"] = "max_time"
            with waiting("Working out exact odds"):
                while not (work.is_done.wait(0.02) or stop.is_set() or clock.left < -EXACT_GRACE_SECONDS):
                    pass
        finally:
            work.abandon()
            for scenario_id, odds in work.found.copy().items():
                entries[scenario_id]["exact"] = odds
        if (missing := sum(not entries[scenario.id]["exact"] for scenario in lacking)) and not stop.is_set():
            note(f"time or memory ran out before the exact odds of {missing} scenarios were known; resume adds them")

    def settle(self) -> None:
        """Leave on disk exactly what counts, and what a resume can use."""
        for ledger in self._ledgers.values():
            if ledger.early_seconds() < SECONDS_WORTH_KEEPING:
                ledger.drop_early()
        self._store.settle(self._ledgers)
        manifest.write(self.folder, self._manifest)

    def seal(self) -> None:
        """Mark the run complete if it is. This comes last, so that a complete run always has its report."""
        if not self.has_games_to_play:
            manifest.write(self.folder, self._manifest | {"complete": True, "unfinished_reason": None})
