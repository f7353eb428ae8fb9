"""The pipeline from top to bottom: plan, play, summarise, report."""

import contextlib
import math
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from mnk.agents.external.base import ExternalAgent
from mnk.players import pool
from mnk.support.errors import InputError, RunError
from mnk.support.outputs import OutputFolder
from pipeline.analysis.results import Results, read_whole
from pipeline.config.arguments import Request
from pipeline.config.keys import EngineKeys
from pipeline.engine.base import Engine
from pipeline.engine.pool import EnginePool
from pipeline.report.publish import MOST_JOBS_WITH_FIGURES, libraries_loading, publish
from pipeline.report.terminal import TerminalListener
from pipeline.running import plugins
from pipeline.running.folders import RunFolders
from pipeline.running.forecast import Forecast
from pipeline.running.job import JobInFolder
from pipeline.running.listener import Listener
from pipeline.running.plan import Job, Plan, checked, is_plug_in, make_plan
from pipeline.running.signals import signals_as_usual, stop_request
from pipeline.store.folder import resume_command

if TYPE_CHECKING:
    from mnk.exact.odds import KnownOdds


SAMPLE_SECONDS = 15.0  # of play in a dry run, for all jobs together
REPORT_SECONDS, JOB_SECONDS = 3.0, 0.1  # measured: for a run's report and its workers' first loading, and for each job


class Interrupted(KeyboardInterrupt):
    """A signal stopped the run after its partial results were written."""

    def __init__(self, results: Results) -> None:
        super().__init__(f"to go on: {resume_command(results.path)}")
        self.results = results


class _Stopped(KeyboardInterrupt):
    pass


def sweep(request: Request) -> Results:
    plan = make_plan(request)
    with contextlib.closing(_Run(plan)) as run, RunFolders(plan) as folders:
        jobs = run.check(plan.jobs)
        with stop_request() as stop, contextlib.suppress(_Stopped):
            if jobs:
                run.play(folders, jobs, stop, is_last=True)
            else:
                plugins.search(plan, folders.hold(), lambda chosen: run.play(folders, run.check(chosen), stop))
        results = run.report(folders.folder) if plan.is_multirun else run.latest
    if stop.is_set():
        raise Interrupted(results)
    return results


def dry_run(request: Request) -> Forecast:
    """Time each scenario briefly. No folder is made, and no game is kept."""
    plan = make_plan(request)
    if not plan.jobs:
        raise InputError("a sweeper chooses its jobs as it goes; give --dry-run one of them, without the sweeper")
    with contextlib.closing(_Run(plan)) as run:
        return run.sample(run.check(plan.jobs))


def _play_elsewhere(folder: Path, max_time: float | None) -> None:
    """What a Hydra launcher runs for each job."""
    sweep(Request({"max_time": str(max_time)}, resume=folder))


class _Run:
    """What the jobs of one command share: the engine, the exact odds and the terminal."""

    latest: Results

    def __init__(self, plan: Plan) -> None:
        self._plan, self._listener, self._engines = plan, TerminalListener(), EnginePool(pool.close)
        self._known_odds: KnownOdds = {}

    def close(self) -> None:
        self._engines.close()
        pool.close()

    def check(self, jobs: Sequence[Job]) -> list[Job]:
        jobs = [checked(job, self._plan.folder) for job in jobs]
        for text in (text for job in jobs for text in job.notes):
            self._listener.note(text)
        if any(job.settings.config.engine.kind != "inline" or job.agents_work_here for job in jobs):
            pool.close()  # workers load the agents for themselves, and in the job's folder once it is made
        return jobs

    def play(self, folders: RunFolders, jobs: list[Job], stop: threading.Event, is_last: bool = False) -> list[float]:
        """Returns A's score in each job."""
        entered = folders.enter(jobs)
        if is_plug_in(self._plan.first.hydra, "launcher"):
            arguments = [(job.folder.absolute(), job.settings.max_time) for job in entered]
            with signals_as_usual():
                plugins.launch(self._plan, folders.folder, _play_elsewhere, list(arguments))
            played = [read_whole(job.folder) for job in entered]
            self.latest = played[-1]
            return [results.score for results in played]
        scores, has_figures = [], 0 < len(self._plan.jobs) <= MOST_JOBS_WITH_FIGURES
        for job in (job for job in entered if not (self._plan.is_multirun and job.is_untouched)):
            with folders.working_on(job.folder):
                self._play_here(job, stop, is_last and job is entered[-1])
                scores.append(self.report(job.folder, has_figures).score)
                job.seal()
            if stop.is_set():
                raise _Stopped
        return scores

    def _engine_for(self, job: JobInFolder) -> Engine:
        wants_gpus = any(isinstance(agent, ExternalAgent) and agent.gpus for agent in job.settings.agents.values())
        needs_workers = not all(scenario.concurrency for scenario in job.settings.scenarios())
        return self._engines.get(
            job.settings.config.engine if needs_workers else EngineKeys("inline", None, None), wants_gpus
        )

    def sample(self, jobs: list[Job]) -> Forecast:
        total = Forecast()
        for job in jobs:
            in_folder = JobInFolder(job, self._plan.folder / job.subfolder)
            engine = self._engine_for(in_folder)
            while engine.workers is None:
                engine.poll(0.05)
            total.other_seconds = total.other_seconds or time.time() - psutil.Process().create_time() + REPORT_SECONDS
            found = in_folder.sample(engine, SAMPLE_SECONDS / len(jobs), Listener())
            total.costs += [replace(cost, label=f"{cost.label} {job.overrides}".strip()) for cost in found.costs]
            total.workers, total.other_seconds = found.workers, total.other_seconds + JOB_SECONDS
            if found.seconds > (limit := job.settings.max_time or math.inf):
                total.cut_short.append(limit)
        return total

    def _play_here(self, job: JobInFolder, stop: threading.Event, is_last: bool) -> None:
        job.open(self._listener)
        engine = self._engine_for(job) if job.has_games_to_play else None
        try:
            with libraries_loading():
                job.play(engine, self._known_odds, self._listener, stop)
        except RunError:
            job.settle()
            raise
        if is_last or stop.is_set():
            self._engines.close()
        job.settle()

    def report(self, folder: Path, has_figures: bool = True) -> Results:
        self.latest = read_whole(folder)
        publish(self.latest, OutputFolder(folder, self._listener.note), has_figures)
        return self.latest
