"""A grade sheet in its folder. It takes new rows, and keeps those that it has."""

import contextlib
import itertools
import json
import math
from collections.abc import Callable
from pathlib import Path

from mnk.agents.entrants import natural_order
from mnk.analysis.auditing import Audit, Auditor
from mnk.analysis.verdicts import Mistake
from mnk.rules.board import Board
from mnk.support.errors import InputError
from mnk.support.files import write_whole
from mnk.support.outputs import OutputFolder
from mnk.support.sharing import without_paths
from mnk.support.tables import Row
from mnk.support.text import fenced, file_stem, markdown_text, spreadsheet_text
from pipeline.grading.records import COUNTED

SHEET, RECORD = "grades.csv", "audited.json"
KINDS = COUNTED | {
    "gave_wins": (Mistake.GAVE_WIN,),
    "allowed_forks": (Mistake.ALLOWED_FORK,),
    "missed_forks": (Mistake.MISSED_FORK,),
    "deep_mistakes": (Mistake.DEEP,),
}
COLUMNS = [
    "agent",
    "passed",
    "mistake_rate",
    "first_fault",
    "accuracy",
    "accuracy_low",
    "accuracy_high",
    "peak_memory",
    "board",
    "accuracy_set",
    *KINDS,
    "depth",
    "tactics",
    "sees_ahead",
]


def row_of(name: str, auditor: Auditor, found: Audit) -> Row:
    def number(value: float) -> str:
        return "" if math.isnan(value) else str(value)

    row = {
        "agent": spreadsheet_text(name),
        "passed": str(found.passed),
        "mistake_rate": number(found.mistake_rate),
        "first_fault": spreadsheet_text(without_paths(found.first_fault)),
        "accuracy": number(found.accuracy),
        "accuracy_low": number(found.accuracy_low),
        "accuracy_high": number(found.accuracy_high),
        "peak_memory": f"{found.peak_memory / 1e6:.0f}" if found.peak_memory else "",
        "board": str(auditor.board),
        "accuracy_set": found.accuracy_set,
    }
    row |= {column: str(sum(found.counts.get(kind.name, 0) for kind in kinds)) for column, kinds in KINDS.items()}
    if auditor.depth:
        row |= {"depth": str(auditor.depth), "tactics": str(found.tactics), "sees_ahead": str(found.sees_ahead)}
    return row


class GradeSheet:
    def __init__(self, folder: Path, note: Callable[[str], None]) -> None:
        self.path, self.outputs = folder / SHEET, OutputFolder(folder, note)
        self.words: dict[str, str] = {}  # by name: the agent as it was given
        self._audited: dict[str, dict[str, str]] = {}  # the versions of the agents, by board and name
        self._stems: dict[str, str] = {}  # of the files of feedback, by name
        self._by_position: dict[str, str] = {}  # of the last audits, by name and accuracy set
        self._pages: dict[str, bytes | str] = {}  # of feedback, still to be written
        self.rows = self.outputs.rows(SHEET, COLUMNS)
        if not all(set(COLUMNS[:2]) <= row.keys() for row in self.rows[:1]):
            raise InputError(f'"{self.path}" is not a sheet of mnk-audit; move it away, or choose another --out')
        with contextlib.suppress(OSError, ValueError, KeyError):
            record = json.loads((folder / RECORD).read_bytes())
            self.words, self._audited, self._stems = record["agents"], record["fingerprints"], record["feedback"]
            self._by_position = record["by_position"]

    def _row(self, name: str, board: Board) -> Row | None:
        """A row from before sheets had boards stands for any."""
        same = (row for row in self.rows if row["agent"] == spreadsheet_text(name))
        return next((row for row in same if (row.get("board") or str(board)) == str(board)), None)

    def _feedback(self, name: str, board: Board) -> str:
        if name not in self._stems:
            self._stems[name] = file_stem(name, self._stems.values())
        is_first_board = str(board) == next(iter(self._audited))
        return f"feedback/{self._stems[name]}{'' if is_first_board else f' ({board})'}.md"

    def _keep_version(self, name: str, board: Board, row: Row) -> None:
        """The row and the feedback of an agent that has since been edited stay, under a name of their own."""
        names = (f"{name} (version {number})" for number in itertools.count(1))
        kept = next(other for other in names if not self._row(other, board))
        self.rows.append(row | {"agent": spreadsheet_text(kept)})
        if (path := self.outputs.path / self._feedback(name, board)).is_file():
            self._pages[self._feedback(kept, board)] = path.read_bytes()

    def enter(self, name: str, word: str, version: str, auditor: Auditor, found: Audit) -> str:
        """`version` is empty for an agent that could not be read. Returns the `by_position` of one that it replaces."""
        board, key, earlier = auditor.board, f"{name} {found.accuracy_set}", ""
        audited = self._audited.setdefault(str(board), {})
        if (row := self._row(name, board)) and audited.get(name, "") not in ("", version):
            self._keep_version(name, board, row)
            earlier = self._by_position.get(key, "")
        self._by_position[key] = found.by_position
        self.words[name], audited[name] = word, version
        self.rows = [*(other for other in self.rows if other is not row), row_of(name, auditor, found)]
        self._pages[self._feedback(name, board)] = (
            f"# {markdown_text(name)}\n\n{fenced(without_paths(found.feedback))}\n"
        )
        return earlier

    def write(self) -> None:
        places = {board: place for place, board in enumerate(self._audited)}
        self.rows.sort(key=lambda row: (places.get(row.get("board", ""), -1), natural_order(row["agent"])))
        self.outputs.write(self._pages)
        self._pages = {}
        self.outputs.write_table(SHEET, self.rows, ("agent", "board"))
        record = {"agents": self.words, "fingerprints": self._audited, "feedback": self._stems}
        record |= {"by_position": self._by_position}
        write_whole(self.outputs.path / RECORD, json.dumps(record, indent=1))
