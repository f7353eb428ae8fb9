"""One job in its folder: open it, play it, and put its files in order."""

import functools
import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mnk.agents.external.base import ExternalAgent
from mnk.arena.batch import Batch
from mnk.arena.kept_answers import FOLDER as ANSWERS
from mnk.arena.referee import MOST_TIMEOUTS
from mnk.arena.scenario import Scenario
from mnk.arena.tally import FAULT_SLOTS
from mnk.players.file_use import FileUse, path_of
from mnk.rules.games import FaultKind
from mnk.support.errors import InputError, RunError
from mnk.support.sharing import without_secrets
from pipeline.config.references import Secrets
from pipeline.engine.base import Engine
from pipeline.running import exact
from pipeline.running.driver import Clock, Driver
from pipeline.running.forecast import Forecast, answers_needed
from pipeline.running.listener import Listener
from pipeline.running.plan import Job
from pipeline.running.rating import allot_games
from pipeline.running.records import wanted_records
from pipeline.running.schedule import Schedule
from pipeline.running.task import PlayedTask
from pipeline.store import manifest
from pipeline.store.hydra_files import write_hydra_files
from pipeline.store.inputs import keep_inputs
from pipeline.store.ledger import Ledger
from pipeline.store.run import RunStore

if TYPE_CHECKING:
    from mnk.exact.odds import KnownOdds

LEAST_SAMPLE_SECONDS, MOST_SAMPLE_SECONDS = 0.05, 0.5  # for a scenario, in a dry run
EXACT_GRACE_SECONDS = 3.0  # past max_time
SECONDS_WORTH_KEEPING = 5.0  # of play behind a gap; less is played again, so that the stored rows sum to the summary


def _without_error(result: PlayedTask) -> PlayedTask:
    if result.error:
        raise RunError(result.error)
    return result


def _without_secrets(batch: Batch, secrets: Secrets) -> Batch:
    """An agent's error may quote its settings."""
    examples = tuple(
        replace(game, cause=without_secrets(game.cause, secrets), trace=without_secrets(game.trace, secrets))
        for game in batch.tally.examples
    )
    return replace(batch, tally=replace(batch.tally, examples=examples))


class JobInFolder:
    def __init__(self, job: Job, folder: Path) -> None:
        """Refuse a rule that would throw stored games away. Nothing is written yet."""
        self._job, self.settings, self.folder = job, job.settings, folder
        self._manifest = manifest.for_run(job.settings, job.stored, job.agents_work_here)
        self._store = RunStore(folder, self._manifest.boards)
        self._ledgers: dict[str, Ledger] = {}
        self._note_files(list(job.uses.items()))
        self._notes: list[str] = []
        rules = self._manifest.rules
        earlier = self._store.read(rules | job.stored.rules) if job.stored else {}
        if job.stored and not job.stored.rules.items() <= rules.items():
            self._refuse_to_shrink(earlier)
        self._is_whole = all(ledger.stop_reason for ledger in earlier.values()) and not self._store.damaged
        self._played = {scenario_id: ledger.games for scenario_id, ledger in earlier.items()}
        self._set_records()

    def _set_records(self) -> None:
        """What is kept stays kept. To record a game that was not, it is played again, unless it might then differ."""
        scenarios = self.settings.scenarios()
        wanted = wanted_records(self.settings, scenarios, self.folder)
        for scenario, entry in zip(scenarios, self._manifest.scenarios, strict=True):
            games = self._played.get(scenario.id, 0)
            if scenario.is_reproducible or entry.record >= games:
                entry.record = max(wanted[scenario.id], min(entry.record, games))
            elif wanted[scenario.id] > entry.record and self.settings.config.record != "auto":
                self._notes.append(
                    f"games of {scenario.a.name}-vs-{scenario.b.name} that were not recorded cannot be played again "
                    "for certain, so its counts and records stay as they are; start a new run to have every game"
                )

    def _refuse_to_shrink(self, earlier: dict[str, Ledger]) -> None:
        most, ledgers = max(ledger.games for ledger in earlier.values()), self._store.read(self._manifest.rules)
        for scenario in self.settings.scenarios():
            had, ledger = earlier[scenario.id].games, ledgers[scenario.id]
            if had > (ledger.games if ledger.stop_reason else ledger.rule.limit):
                raise InputError(
                    f"resume only extends a run, and {scenario.board} {scenario.a.name}-vs-{scenario.b.name} already "
                    f"has {had:,} games; ask for games={most} or more, or for a tighter precision, or start a new run"
                )

    @functools.cached_property
    def is_untouched(self) -> bool:
        """Whether it is a finished job of which nothing new is asked, so that even its report can stay."""
        stored, ours = self._job.stored, self._manifest
        if not (stored and stored.complete and self._is_whole):
            return False
        lacks_odds = {s.id for s in exact.wanted(self.settings)} - {e.scenario_id for e in ours.scenarios if e.exact}
        is_recorded = self._store.recorded_games() >= sum(
            min(self._played[name], most) for name, most in self._records.items()
        )
        is_same = (stored.rules, stored.entrants) == (ours.rules, ours.entrants)
        return is_same and is_recorded and not lacks_odds and (self.folder / "report.html").exists()

    def write_manifest(self) -> None:
        manifest.write(self.folder, self._manifest)

    def _read_ledgers(self) -> None:
        replayable = {scenario.id for scenario in self.settings.scenarios() if scenario.is_reproducible}
        records = {scenario_id: record for scenario_id, record in self._records.items() if scenario_id in replayable}
        self._ledgers = self._store.read(self._manifest.rules, records)

    def _allot_rating_games(self) -> bool:
        """Returns whether some scenario is to have more games now."""
        if is_news := self.settings.config.rating and allot_games(self._manifest, self._ledgers):
            self.write_manifest()
        return is_news

    def open(self, listener: Listener) -> None:
        self._read_ledgers()
        if self._allot_rating_games():
            self._read_ledgers()
        for text in [*self._notes, *answers_needed(self.settings, self._ledgers)]:
            listener.note(text)
        for path in self._store.damaged:
            listener.note(f'"{path}" is damaged or not ours; it is set aside, and any games in it are played again')
        self._store.prepare()
        keep_inputs(self.folder, self.settings)
        if self._job.hydra:
            write_hydra_files(self.folder, self.settings, self._job.hydra, self._job.words)

    @property
    def _records(self) -> dict[str, int]:
        return {entry.scenario_id: entry.record for entry in self._manifest.scenarios}

    @property
    def has_games_to_play(self) -> bool:
        return not all(ledger.stop_reason for ledger in self._ledgers.values())

    @property
    def has_games(self) -> bool:
        """Or else answers that were paid for."""
        return any(ledger.games for ledger in self._ledgers.values()) or (self.folder / ANSWERS).is_dir()

    def _note_files(self, uses: list[tuple[str, FileUse]]) -> bool:
        """Returns whether that is news. RunError if an agent has read another version of a file."""
        is_news = False
        for name, use in uses:
            known = self._manifest.files.setdefault(name, FileUse())
            before, changed = replace(known), known.absorb(use)
            if changed and isinstance(agent := self.settings.agents[name], ExternalAgent):
                path = path_of(agent.files, changed)
                raise RunError(f'"{path}" has changed, and agent "{name}" would be two players; restore the file')
            is_news |= known != before
        return is_news

    def _checked(self, result: PlayedTask) -> PlayedTask:
        if self._note_files(_without_error(result).uses):
            self.write_manifest()  # before the games that rest on those files
        if secrets := self.settings.secrets:
            return replace(result, batches=[_without_secrets(batch, secrets) for batch in result.batches])
        return result

    def _scenarios(self) -> list[Scenario]:
        scenarios, here = self.settings.scenarios(), self.folder.absolute()
        if not self._manifest.agents_work_here:
            return scenarios
        return [replace(s, a=s.a.working_in(here), b=s.b.working_in(here)) for s in scenarios]

    def _drive(self, engine: Engine, clock: Clock, listener: Listener, stop: threading.Event) -> None:
        schedule = Schedule(self.settings, self._scenarios(), self._ledgers, self._records)
        driver = Driver(schedule, engine, self._store, clock, listener)
        driver.run(self._checked, stop)
        rest = driver.forecast()
        self._manifest.rest = manifest.Rest(rest.core_seconds, rest.workers, rest.is_least) if rest.costs else None

    def play(self, engine: Engine | None, known_odds: "KnownOdds", listener: Listener, stop: threading.Event) -> None:
        entries = {entry.scenario_id: entry for entry in self._manifest.scenarios}
        lacking = [scenario for scenario in exact.wanted(self.settings) if not entries[scenario.id].exact]
        work, clock = exact.ExactWork(lacking, known_odds), Clock(self.settings.max_time)
        try:
            if engine:
                self._drive(engine, clock, listener, stop)
                if self._allot_rating_games():
                    self._store.flush()
                    self._read_ledgers()
                    self._drive(engine, clock, listener, stop)
            self._store.flush()
            if clock.left <= 0:
                self._manifest.unfinished_reason = "max_time"
                if not self.has_games:
                    raise RunError(f"no game ended within max_time ({clock.limit:g} s of play); allow more")
            listener.waiting("Working out exact odds")
            while not (work.is_done.wait(0.02) or stop.is_set() or clock.left < -EXACT_GRACE_SECONDS):
                clock.tick()
        finally:
            listener.waiting(None)
            work.abandon()
            for scenario_id, odds in work.found.copy().items():
                entries[scenario_id].exact = odds
        if (missing := sum(not entries[scenario.id].exact for scenario in lacking)) and not stop.is_set():
            listener.note(
                f"time or memory ran out before the exact odds of {missing} scenarios were known; resume adds them"
            )

    def sample(self, engine: Engine, seconds: float, listener: Listener) -> Forecast:
        """Play every scenario for a moment, in about so many `seconds` at most, and keep nothing."""
        scenarios, ledgers = self.settings.scenarios(), self._store.read(self._manifest.rules)
        each = min(max(seconds / len(scenarios), LEAST_SAMPLE_SECONDS), MOST_SAMPLE_SECONDS)
        schedule = Schedule(self.settings, scenarios, ledgers, dict.fromkeys(ledgers, 0), each)
        driver = Driver(schedule, engine, None, Clock(2 * seconds + 1), listener)
        driver.run(_without_error, threading.Event())
        return driver.forecast()

    def _withdrawals(self) -> dict[str, manifest.Withdrawal]:
        counts = {name: np.zeros(FAULT_SLOTS, np.int64) for name in self._manifest.entrants.keys}
        for entry in self._manifest.scenarios:
            for name, faults in zip(
                (entry.agent_a, entry.agent_b), self._ledgers[entry.scenario_id].tally.faults, strict=True
            ):
                if name in counts:
                    counts[name] += faults
        for name in self._manifest.entrants.hanging:
            counts[name][FaultKind.TIMEOUT] += MOST_TIMEOUTS
        return {
            name: manifest.Withdrawal(int(faults[FaultKind.TIMEOUT]), int(faults[FaultKind.WITHDRAWN]))
            for name, faults in counts.items()
            if faults[FaultKind.WITHDRAWN]
        }

    def settle(self) -> None:
        """Leave on disk exactly what counts, and what a resume can use."""
        for ledger in self._ledgers.values():
            if ledger.early_seconds() < SECONDS_WORTH_KEEPING:
                ledger.drop_early()
        self._store.settle(self._ledgers)
        self._manifest.withdrawn = self._withdrawals()
        self.write_manifest()

    def seal(self) -> None:
        """Mark the run complete if it is. This comes last, so that a complete run always has its report."""
        if not self.has_games_to_play:
            self._manifest.complete, self._manifest.unfinished_reason = True, None
            self.write_manifest()
