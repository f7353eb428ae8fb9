"""mnk-report: the summary and report of a stored run, made again without playing."""

from collections.abc import Sequence
from pathlib import Path

from mnk.support.command import DONE, Parser, command


@command
def main(arguments: Sequence[str]) -> int:
    parser = Parser(prog="mnk-report", description="Rebuild the summary and report of a run or multirun folder.")
    parser.add_argument("run", type=Path, metavar="RUN")
    folder = parser.parse_args(arguments).run.expanduser()

    from pipeline.analysis.results import read_whole
    from pipeline.report.publish import publish
    from pipeline.report.terminal import TerminalListener, show
    from pipeline.store import manifest
    from pipeline.store.folder import locked

    jobs = [folder / entry.folder for entry, _ in manifest.read_jobs(folder) if entry.folder]
    note = TerminalListener().note
    with locked(folder):
        for job in jobs:
            with locked(job):
                publish(read_whole(job, counts_records=True), note)
        publish(results := read_whole(folder, counts_records=True), note)
    show(results)
    return DONE
