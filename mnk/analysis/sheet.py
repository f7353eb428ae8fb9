"""A grade sheet in its folder. It is written after every audit, takes new rows, and keeps those that it has."""

import contextlib
import hashlib
import itertools
import json
import math
from collections.abc import Callable
from pathlib import Path

from mnk.agents.base import Agent
from mnk.agents.entrants import natural_order
from mnk.agents.external.base import ExternalAgent
from mnk.analysis.auditing import Audit, Auditor
from mnk.rules.board import Board
from mnk.support.errors import InputError
from mnk.support.files import write_whole
from mnk.support.outputs import OutputFolder
from mnk.support.sharing import without_paths
from mnk.support.tables import Row
from mnk.support.text import fenced, file_stem, markdown_text, spreadsheet_text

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
    "accuracy_set",
]


def version_of(agent: Agent) -> str:
    contents = agent.files.content_digest() if isinstance(agent, ExternalAgent) else ""
    return hashlib.sha256(repr((agent.identity(), contents)).encode()).hexdigest()[:16]


def fingerprint(agent: Agent, auditor: Auditor) -> str:
    """Of all that decides an audit. It begins with the agent's version."""
    return f"{version_of(agent)} {hashlib.sha256(repr(auditor).encode()).hexdigest()[:16]}"


def row_of(name: str, board: Board, found: Audit) -> Row:
    def number(value: float) -> str:
        return "" if math.isnan(value) else str(value)

    return {
        "agent": spreadsheet_text(name),
        "passed": str(found.passed),
        "mistake_rate": number(found.mistake_rate),
        "first_fault": spreadsheet_text(without_paths(found.first_fault)),
        "accuracy": number(found.accuracy),
        "accuracy_low": number(found.accuracy_low),
        "accuracy_high": number(found.accuracy_high),
        "peak_memory": f"{found.peak_memory / 1e6:.0f}" if found.peak_memory else "",
        "board": str(board),
        "accuracy_set": found.accuracy_set,
    }


class GradeSheet:
    def __init__(self, folder: Path, note: Callable[[str], None]) -> None:
        self.path, self.outputs = folder / SHEET, OutputFolder(folder, note)
        self.words: dict[str, str] = {}  # by name: the agent as it was given
        self._audited: dict[str, dict[str, str]] = {}  # fingerprints, by board and name
        self._stems: dict[str, str] = {}  # of the files of feedback, by name
        try:
            (folder / "feedback").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f'cannot write to "{folder}" ({error.strerror}); choose another --out') from None
        self.rows = self.outputs.rows(SHEET, COLUMNS)
        if not all(set(COLUMNS[:2]) <= row.keys() for row in self.rows[:1]):
            raise InputError(f'"{self.path}" is not a sheet of mnk-audit; move it away, or choose another --out')
        with contextlib.suppress(OSError, ValueError, KeyError):  # without it, everyone is audited again
            record = json.loads((folder / RECORD).read_bytes())
            self.words, self._audited, self._stems = record["agents"], record["fingerprints"], record["feedback"]

    def _row(self, name: str, board: Board) -> Row | None:
        """A row from before sheets had boards stands for any."""
        same = (row for row in self.rows if row["agent"] == spreadsheet_text(name))
        return next((row for row in same if (row.get("board") or str(board)) == str(board)), None)

    def kept_row(self, name: str, board: Board, digest: str) -> Row | None:
        is_same = self._audited.get(str(board), {}).get(name) == digest
        return (
            self._row(name, board) if is_same and (self.outputs.path / self._feedback(name, board)).is_file() else None
        )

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
            self.outputs.write({self._feedback(kept, board): path.read_bytes()})

    def enter(self, name: str, word: str, board: Board, digest: str, found: Audit) -> None:
        audited = self._audited.setdefault(str(board), {})
        row, version = self._row(name, board), audited.get(name, "").partition(" ")[0]
        if row and version and version != digest.partition(" ")[0]:
            self._keep_version(name, board, row)
        self.words[name], audited[name] = word, digest
        self.rows = [*(other for other in self.rows if other is not row), row_of(name, board, found)]
        boards = [None, *self._audited]
        self.rows.sort(
            key=lambda row: (row.get("board") in boards and boards.index(row.get("board")), natural_order(row["agent"]))
        )
        page = f"# {markdown_text(name)}\n\n{fenced(without_paths(found.feedback))}\n"
        self.outputs.write({self._feedback(name, board): page})
        self.write()
        record = {"agents": self.words, "fingerprints": self._audited, "feedback": self._stems}
        write_whole(self.outputs.path / RECORD, json.dumps(record, indent=1))

    def write(self) -> None:
        self.outputs.write_table(SHEET, self.rows, ("agent", "board"))
