"""What the terminal shows: notes, a progress bar, and the results."""

from __future__ import annotations

import contextlib
import shutil
import sys
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich import box, progress
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from mnk.support.errors import printable
from pipeline.report import tables
from pipeline.report.document import Table
from pipeline.report.words import duration, notices

if TYPE_CHECKING:
    from pipeline.analysis.results import Results

MAX_ROWS = 200
FILE_WIDTH = 1000  # output to a file is never folded


def note(text: str) -> None:
    print(f"note: {printable(text)}", file=sys.stderr, flush=True)


@contextlib.contextmanager
def waiting(text: str) -> Iterator[None]:
    with Console(stderr=True).status(text) if sys.stderr.isatty() else contextlib.nullcontext():
        yield


class Progress:
    """A bar with the time left, shown only on a terminal."""

    def __init__(self, scenarios: int) -> None:
        columns = progress.SpinnerColumn(), progress.BarColumn(20), progress.TextColumn("{task.description}")
        self._bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
        self._task, self._scenarios = self._bar.add_task("Starting the workers", total=1), scenarios

    def update(self, games: int, unfinished: int, elapsed: float, left: float) -> None:
        if games:
            done = f"{self._scenarios - unfinished}/{self._scenarios} scenarios"
            text = f"{games:,} games, {done}, {duration(max(left, 1))} left"
            self._bar.update(self._task, completed=elapsed / (elapsed + left + 0.01), description=text)

    def __enter__(self) -> Progress:
        if sys.stderr.isatty():
            self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if sys.stderr.isatty():
            self._bar.stop()


def _print_table(table: Table) -> None:
    shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for index, head in enumerate(table.heads):
        shown.add_column(head, justify="right" if index >= table.text_columns else "left", overflow="fold")
    for row in table.rows[:MAX_ROWS]:
        cells = [[cell] if isinstance(cell, str) else cell for cell in row]
        shown.add_row(*(Text.assemble(lines[0], *((f"\n{line}", "dim") for line in lines[1:])) for lines in cells))
    Console(width=None if sys.stdout.isatty() else FILE_WIDTH).print(shown)
    if len(table.rows) > MAX_ROWS:
        print(f"... and {len(table.rows) - MAX_ROWS:,} more rows in summary.csv")
    print()


def _print_paragraph(text: str) -> None:
    """Folded at spaces on a terminal, unless it holds a command to copy."""
    is_folded = sys.stdout.isatty() and "mnk-sweep" not in text
    width = shutil.get_terminal_size().columns if is_folded else len(text)
    print(textwrap.fill(printable(text), width, break_on_hyphens=False, break_long_words=False), end="\n\n")


def show(results: Results) -> None:
    _print_table(tables.outcomes(results.rows))
    _print_paragraph(tables.outcomes_caption(results.rows))
    if results.is_multirun:
        _print_table(tables.jobs(results.rows))
    if rated := results.shown_ratings:
        _print_table(tables.ratings(rated))
    for text in notices(results):
        _print_paragraph(text)
    print(f"Results in {results.path}\nReport: {results.path / 'report.html'}")
