"""A tictactoe.py from the CS50 AI course, played through its `minimax(board)`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from mnk.agents.base import Agent, Keys, refuse_unknown
from mnk.agents.external.base import COMMON_KEYS, ExternalAgent, common_fields
from mnk.agents.external.cs50_checks import helper_problems
from mnk.agents.external.files import Files, existing_file, local_needs
from mnk.agents.external.modules import import_user_module
from mnk.agents.external.sources import parse_file, what_to_type
from mnk.agents.faults import does_not_load
from mnk.rules.board import Board, Chooser, State
from mnk.rules.grid import letters_of
from mnk.support.errors import InputError


def marks_of(module: ModuleType) -> dict[str | None, Any]:
    """The file's own values for X, O and a free cell."""
    return {"X": getattr(module, "X", "X"), "O": getattr(module, "O", "O"), None: getattr(module, "EMPTY", None)}


def as_lists(state: State, marks: Mapping[str | None, Any]) -> list[list[Any]]:
    cells = [marks[None if letter == "." else letter] for letter in letters_of(state.marks, 9)]
    return [cells[:3], cells[3:6], cells[6:]]


@dataclass(frozen=True)
class Cs50(ExternalAgent):
    kind, sees_only_stones = "cs50", True
    file: str

    @classmethod
    def from_config(cls, name: str, config: Keys) -> Agent:
        refuse_unknown(name, config, ["cs50", *COMMON_KEYS])
        path, (extras, common) = existing_file(f"agents.{name}.cs50", config["cs50"]), common_fields(name, config)
        code, data = local_needs(path.parent, [path])
        files = Files.of([*code, *extras], (), data, path.parent)
        return cls(name, files, files.name_of(path), **common)

    @property
    def main_file(self) -> Path:
        return self.files.path(self.file)

    def config(self) -> Keys:
        return {"cs50": str(self.files.path(self.file))} | super().config()

    def identity(self) -> Keys:
        return {"cs50": self.files.path(self.file).name, "files": self.files.digest}

    def check(self, board: Board) -> None:
        if board != Board(3, 3, 3) and parse_file(self.files.path(self.file)):
            other_way = what_to_type(self.files.path(self.file))
            raise InputError(
                f'agent "{self.name}" looks like a CS50 file, which plays only 3x3x3, not {board}. {other_way}'
            )

    def module(self) -> ModuleType:
        path = self.files.path(self.file)
        return import_user_module(path.parent, path.name)

    def chooser(self, board: Board) -> Chooser:
        module = self.module()
        if not callable(getattr(module, "minimax", None)):
            raise does_not_load(f"{self.file} has no minimax(board). {what_to_type(self.files.path(self.file))}")
        marks = marks_of(module)
        return lambda state, rng: module.minimax(as_lists(state, marks))

    def problems(self, chooser: Chooser) -> list[str]:
        return helper_problems(self.module(), marks_of(self.module()))
