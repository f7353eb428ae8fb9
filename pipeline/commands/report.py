"""mnk-report: the summary and report of a stored run, made again without playing."""

from collections.abc import Sequence
from pathlib import Path

from mnk.support.command import DONE, Parser, command


@command
def main(arguments: Sequence[str]) -> int:
    parser = Parser(prog="mnk-report", description="Rebuild the summary and report of a run or multirun folder.")
    parser.add_argument("run", type=Path, metavar="RUN")
    folder = parser.parse_args(arguments).run.expanduser()

    from pipeline.report.publish import publish
    from pipeline.report.terminal import show
    from pipeline.store import manifest
    from pipeline.store.folder import locked

    jobs = manifest.read(folder).get("jobs", [])
    with locked(folder):
        for job in jobs:
            with locked(folder / job["folder"]):
                publish(folder / job["folder"])
        show(publish(folder))
    return DONE
