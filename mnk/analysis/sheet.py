"""A grade sheet in its folder. It is written after every audit, takes new rows, and keeps those that it has."""

import contextlib
import csv
import hashlib
import io
import json
import math
from pathlib import Path

from mnk.agents.base import Agent
from mnk.agents.entrants import natural_order
from mnk.agents.external.base import ExternalAgent
from mnk.analysis.auditing import Audit, Auditor
from mnk.rules.board import Board
from mnk.support.errors import InputError
from mnk.support.files import write_whole
from mnk.support.text import fenced, file_stem, markdown_text, read_text, spreadsheet_text

SHEET, RECORD = "grades.csv", "audited.json"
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
]
MAX_BYTES = 1 << 26
Row = dict[str, str]


def fingerprint(agent: Agent, auditor: Auditor) -> str:
    """Of all that decides an audit."""
    contents = agent.files.content_digest() if isinstance(agent, ExternalAgent) else ""
    return hashlib.sha256(repr((agent.identity(), contents, auditor)).encode()).hexdigest()[:16]


def row_of(name: str, board: Board, found: Audit) -> Row:
    figures = {key: getattr(found, key) for key in COLUMNS if key.startswith(("mistake_rate", "accuracy"))}
    return {
        "agent": spreadsheet_text(name),
        "passed": str(found.passed),
        "first_fault": spreadsheet_text(found.first_fault),
        "peak_memory": f"{found.peak_memory / 1e6:.0f}" if found.peak_memory else "",
        "board": str(board),
    } | {key: "" if math.isnan(value) else str(value) for key, value in figures.items()}


class GradeSheet:
    def __init__(self, folder: Path) -> None:
        self.path, self._folder = folder / SHEET, folder
        self.rows: list[Row] = []
        self.words: dict[str, str] = {}  # by name: the agent as it was given
        self._audited: dict[str, dict[str, str]] = {}  # fingerprints, by board and name
        self._stems: dict[str, str] = {}  # of the files of feedback, by name
        try:
            (folder / "feedback").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f'cannot write to "{folder}" ({error.strerror}); choose another --out') from None
        if self.path.exists():
            self.rows = list(csv.DictReader(read_text(self.path, MAX_BYTES).splitlines(keepends=True)))
        if not all(set(COLUMNS[:4]) <= row.keys() and None not in row for row in self.rows):
            raise InputError(f'"{self.path}" is not a sheet of mnk-audit; move it away, or choose another --out')
        with contextlib.suppress(OSError, ValueError, KeyError):  # without it, everyone is audited again
            record = json.loads((folder / RECORD).read_bytes())
            self.words, self._audited, self._stems = record["agents"], record["fingerprints"], record["feedback"]

    def _row(self, name: str, board: Board) -> Row | None:
        """A row from before sheets had boards stands for any."""
        same = (row for row in self.rows if row["agent"] == spreadsheet_text(name))
        return next((row for row in same if (row.get("board") or str(board)) == str(board)), None)

    def kept_row(self, name: str, board: Board, digest: str) -> Row | None:
        return self._row(name, board) if self._audited.get(str(board), {}).get(name) == digest else None

    def _feedback_path(self, name: str, board: Board) -> Path:
        if name not in self._stems:
            self._stems[name] = file_stem(name, self._stems.values())
        is_first_board = str(board) == next(iter(self._audited))
        return self._folder / "feedback" / f"{self._stems[name]}{'' if is_first_board else f' ({board})'}.md"

    def enter(self, name: str, word: str, board: Board, digest: str, found: Audit) -> None:
        """Columns that the teacher has added stay."""
        self.words[name], self._audited.setdefault(str(board), {})[name] = word, digest
        if row := self._row(name, board):
            row |= row_of(name, board, found)
        else:
            self.rows.append(row_of(name, board, found))
        boards = list(dict.fromkeys(row.get("board") for row in self.rows))
        self.rows.sort(key=lambda row: (boards.index(row.get("board")), natural_order(row["agent"])))
        text = io.StringIO()
        columns = list(dict.fromkeys([*COLUMNS, *(key for row in self.rows for key in row)]))
        writer = csv.DictWriter(text, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(self.rows)
        write_whole(self._feedback_path(name, board), f"# {markdown_text(name)}\n\n{fenced(found.feedback)}\n")
        write_whole(self.path, text.getvalue())
        record = {"agents": self.words, "fingerprints": self._audited, "feedback": self._stems}
        write_whole(self._folder / RECORD, json.dumps(record, indent=1))
