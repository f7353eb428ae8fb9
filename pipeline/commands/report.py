"""mnk-report: the summary and report of stored runs, made again without playing."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mnk.support.command import DONE, Parser, command, note
from mnk.support.errors import InputError
from mnk.support.outputs import OutputFolder

if TYPE_CHECKING:
    from pipeline.analysis.results import Results


def _rebuild(folder: Path, is_for_paper: bool) -> "Results":
    from pipeline.analysis.results import read_whole
    from pipeline.report.publish import MOST_JOBS_WITH_FIGURES, publish
    from pipeline.store import manifest
    from pipeline.store.folder import locked

    jobs = [folder / entry.folder for entry, _ in manifest.read_jobs(folder) if entry.folder]
    with locked(folder):
        for job in jobs:
            with locked(job):
                publish(
                    read_whole(job, counts_records=True), OutputFolder(job, note), len(jobs) <= MOST_JOBS_WITH_FIGURES
                )
        publish(results := read_whole(folder, counts_records=True), OutputFolder(folder, note), True, is_for_paper)
    return results


def _combine(folders: list[Path], out: Path, is_for_paper: bool) -> "Results":
    from pipeline.analysis.pooling import read_runs
    from pipeline.report.publish import publish
    from pipeline.store import manifest
    from pipeline.store.folder import locked

    results, outputs = read_runs(folders, out), OutputFolder(out, note, may_be_older=False)
    runs = sorted(os.path.relpath(folder.resolve(), out.resolve()) for folder in folders)
    if (out / manifest.NAME).exists() or not set(outputs.job or ()) <= set(runs):
        raise InputError(f'"{out}" holds the report of other runs, which would be replaced; choose another --out')
    out.mkdir(parents=True, exist_ok=True)
    with locked(out):
        outputs.set_job(runs)
        publish(results, outputs, True, is_for_paper)
    return results


@command
def main(arguments: Sequence[str]) -> int:
    parser = Parser(prog="mnk-report", description="Rebuild the report of a run or multirun, or compare several.")
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN")
    parser.add_argument("--out", type=Path, metavar="DIR", help="the folder for one report on all the runs")
    parser.add_argument("--paper", action="store_true", help="add paper/, with figures as PDF and tables as LaTeX")
    options = parser.parse_intermixed_args(arguments)
    folders = [folder.expanduser() for folder in options.runs]
    if len(folders) > 1 and not options.out:
        raise InputError("a report on several runs needs a folder of its own; add --out DIR")

    from pipeline.report.terminal import show

    results = (
        _combine(folders, options.out.expanduser(), options.paper)
        if options.out
        else _rebuild(folders[0], options.paper)
    )
    show(results)
    if options.paper:
        print(f"For a paper: {results.path / 'paper'}")
    return DONE
