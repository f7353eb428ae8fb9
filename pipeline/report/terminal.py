"""What the terminal shows: notes, a progress bar, and the results."""

import shutil
import sys
import textwrap
import time

from rich import box, progress
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from mnk.support.command import note
from mnk.support.errors import printable
from mnk.support.text import counted
from pipeline.analysis.curves import curves
from pipeline.analysis.pooling import comparisons
from pipeline.analysis.results import Results
from pipeline.report import tables
from pipeline.report.document import Table, lines_of
from pipeline.report.notices import notices
from pipeline.report.words import curve_sentence, duration, time_advice, time_needed, verdict_sentence
from pipeline.running.forecast import Forecast
from pipeline.running.listener import Listener
from pipeline.stats.stopping import StoppingRule

MAX_ROWS = 200
MAX_ROWS_BELOW = 12  # of scenarios, where standings or curves have given the answer
MAX_TABLES = 12
LINE_SECONDS = 15.0  # between lines of progress; in a long run they grow rarer
FILE_WIDTH = 1000  # output to a file is never folded


class TerminalListener(Listener):
    """Notes go to standard error, each once. So does progress: as a bar on a terminal, and else a line now and then."""

    def __init__(self) -> None:
        columns = progress.SpinnerColumn(), progress.BarColumn(20), progress.TextColumn("{task.description}")
        self._bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
        self._task = self._bar.add_task("", total=1)
        self._shown_notes: set[str] = set()
        self._last_line = 0.0

    def note(self, text: str) -> None:
        if text not in self._shown_notes:
            self._shown_notes.add(text)
            note(text)

    def waiting(self, text: str | None) -> None:
        self._bar.update(self._task, description=text or "")
        if sys.stderr.isatty():
            self._bar.start() if text else self._bar.stop()

    def progress(self, done: str, elapsed: float, left: float | None) -> None:
        text, share = done, 0.0
        if left is not None:
            text, share = f"{done}, {duration(max(left, 1))} left", elapsed / (elapsed + left + 0.01)
        self._bar.update(self._task, completed=share, description=text)
        if not sys.stderr.isatty() and min(elapsed, time.monotonic() - self._last_line) > max(
            LINE_SECONDS, elapsed / 10
        ):
            self._last_line = time.monotonic()
            print(text, file=sys.stderr, flush=True)

    def too_little_time(self, rest: Forecast, max_time: float, rule: StoppingRule) -> None:
        needed = time_needed(rest.core_seconds, rest.workers, rest.is_least)
        cut = f"this run needs {needed} and will be cut short by max_time ({duration(max_time)})"
        self.note(f"{cut}. {time_advice(rule, rest.seconds)}")


def print_table(table: Table) -> None:
    shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for index, head in enumerate(table.heads):
        is_text = index in table.text_columns
        shown.add_column(Text(head), justify="left" if is_text else "right", overflow="fold", no_wrap=not is_text)
    for row in table.rows[:MAX_ROWS]:
        cells = [list(map(printable, lines_of(cell))) for cell in row]
        shown.add_row(*(Text.assemble(lines[0], *((f"\n{line}", "dim") for line in lines[1:])) for lines in cells))
    console = Console(width=None if sys.stdout.isatty() else FILE_WIDTH)
    with console.capture() as captured:
        console.print(shown)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
    if len(table.rows) > MAX_ROWS:
        print(f"... and {len(table.rows) - MAX_ROWS:,} more rows")
    print()


def _print_paragraph(text: str, end: str = "\n\n") -> None:
    """Folded at spaces on a terminal, unless it holds a command to copy."""
    is_folded = sys.stdout.isatty() and "mnk-sweep" not in text
    width = shutil.get_terminal_size().columns if is_folded else len(text)
    print(textwrap.fill(printable(text), width, break_on_hyphens=False, break_long_words=False), end=end)


def _print_standings(table: Table) -> None:
    """The causes go under the table, which with them is too wide for a terminal."""
    columns = len(table.heads) - (table.heads[-1] == "Cause")
    print_table(Table(table.heads[:columns], [row[:columns] for row in table.rows]))
    causes = [f"{row[0]}: {row[columns]}" for row in table.rows if row[columns:] and row[columns]]
    for text in causes:
        _print_paragraph(text, end="\n\n" if text is causes[-1] else "\n")


def show(results: Results) -> None:
    found, groups, rows = curves(results), results.tournaments, results.rows
    if compared := comparisons(results):
        print_table(tables.comparison(compared))
    for curve in found[:MAX_TABLES]:
        _print_paragraph(curve_sentence(curve))
        print_table(tables.curve(curve))
    for group in groups[:MAX_TABLES] if not (found and results.is_multirun) else ():
        print(f"Standings on {printable(group.label)}")
        _print_standings(tables.standings(group))
    if max(len(found), len(groups)) > MAX_TABLES or ((found or groups or compared) and len(rows) > MAX_ROWS_BELOW):
        _print_paragraph(f"The report and summary.csv have more, with all {len(rows):,} scenarios.")
    else:
        print_table(tables.outcomes(rows))
        _print_paragraph(tables.outcomes_caption(rows))
    for row in [row for row in rows if row.rule.sprt][:MAX_ROWS]:
        _print_paragraph(f"{row.label}: {verdict_sentence(row)}")
    for notice in notices(results):
        _print_paragraph(f"{notice.title}:", end="\n")
        for text in notice.texts:
            _print_paragraph(text, end="\n\n" if text is notice.texts[-1] else "\n")
    print(f"Results in {results.path}\nReport: {results.path / 'report.html'}")


def show_forecast(forecast: Forecast) -> None:
    def hedged(text: str, is_least: bool) -> str:
        return f"at least {text}" if is_least else text

    costs, is_least = forecast.costs, forecast.is_least
    rows = [[c.label, hedged(f"{c.games:,}", c.is_least), hedged(duration(c.seconds), c.is_least)] for c in costs]
    print_table(Table(["Scenario", "Games", "Time on one core"], rows))
    games, hours = counted(sum(cost.games for cost in costs), "game"), f"{forecast.core_seconds / 3600:.3g} core-hours"
    print(f"{counted(len(costs), 'scenario')}, {hedged(games, is_least)}, {hedged(hours, is_least)}.")
    wall = f"{'at least' if is_least else 'about'} {duration(forecast.seconds)}"
    print(f"Wall time: {wall} with {counted(forecast.workers, 'worker')}.")
    if is_least:
        print('"At least" is said where the precision depends on an outcome that has not been seen yet.')
    if forecast.cut_short:
        limit = duration(forecast.cut_short[0])
        print(
            f"max_time ({limit}) would cut {counted(len(forecast.cut_short), 'job')} short; max_time=null allows all."
        )
