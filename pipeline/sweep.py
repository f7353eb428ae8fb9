"""The pipeline from top to bottom: plan, play, store, summarise, report."""

from __future__ import annotations

import contextlib
import importlib
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mnk.support.errors import RunError
from pipeline.config.arguments import Request
from pipeline.engine.pool import EnginePool
from pipeline.report.terminal import note
from pipeline.report.words import resume_command
from pipeline.running.job import JobInFolder
from pipeline.running.plan import Plan, check_playable, make_plan
from pipeline.running.signals import stop_request
from pipeline.store import manifest
from pipeline.store.folder import locked, make_folder, refuse_used

if TYPE_CHECKING:
    from pipeline.analysis.results import Results

PUBLISHER = "pipeline.report.publish"


class Interrupted(KeyboardInterrupt):
    """A signal stopped the run after its partial results were written."""

    def __init__(self, results: Results) -> None:
        super().__init__(f"to go on: {resume_command(results.path)}")
        self.results = results


def sweep(request: Request) -> Results:
    plan = make_plan(request)
    for text in dict.fromkeys(text for job in plan.jobs for text in check_playable(job.settings)):
        note(text)
    with stop_request() as stop, _claimed(plan) as (folder, jobs), EnginePool() as engines:
        try:
            results = _play_and_publish(plan, folder, jobs, engines, stop)
        except (RunError, OSError) as error:
            raise RunError(f"{error}. What was stored is kept; to go on: {resume_command(folder)}") from None
    if stop.is_set():
        raise Interrupted(results)
    return results


def _play_and_publish(
    plan: Plan, folder: Path, jobs: list[JobInFolder], engines: EnginePool, stop: threading.Event
) -> Results:
    known_odds: dict[Any, Any] = {}
    for job in jobs:
        try:
            engine = engines.get(job.settings.engine) if job.has_games_to_play else None
            # The report's libraries take a second to import, which is spent while the engine starts.
            with ThreadPoolExecutor(1) as importer:
                importer.submit(importlib.import_module, PUBLISHER)
                job.play(engine, known_odds, stop)
        except RunError:
            job.settle()
            raise
        if job is jobs[-1] or stop.is_set():
            engines.close()
        job.settle()
        results = importlib.import_module(PUBLISHER).publish(job.folder)
        job.seal()
        if stop.is_set():
            break
    return importlib.import_module(PUBLISHER).publish(folder) if plan.is_multirun else results


@contextlib.contextmanager
def _claimed(plan: Plan) -> Iterator[tuple[Path, list[JobInFolder]]]:
    """Lock the plan's folders, and write every job's manifest, so that a multirun can be resumed at any point."""
    folder = plan.folder if plan.is_resumed else make_folder(plan.folder, plan.has_default_folder)
    paths = list(dict.fromkeys([folder, *(folder / job.subfolder for job in plan.jobs)]))
    with contextlib.ExitStack() as locks:
        for path in paths:
            if path.is_dir():
                locks.enter_context(locked(path))
                if not plan.is_resumed:
                    refuse_used(path)
        jobs = [JobInFolder(job, folder / job.subfolder) for job in plan.jobs]
        for job in jobs:
            if not job.folder.is_dir():
                locks.enter_context(locked(make_folder(job.folder, is_default=False)))
            job.begin()
        if plan.is_multirun:
            manifest.write(folder, manifest.for_multirun({job.subfolder: job.overrides for job in plan.jobs}))
        yield folder, jobs
