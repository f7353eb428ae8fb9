"""A tictactoe.py from the CS50 AI course, played through its `minimax(board)`."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from mnk.agents.base import Agent, Player, refuse_unknown
from mnk.agents.external.base import ExternalAgent, extra_files
from mnk.agents.external.faults import AgentFault
from mnk.agents.external.files import Files, existing_file, local_needs
from mnk.agents.external.modules import import_user_module
from mnk.rules.board import Board, State
from mnk.support.errors import InputError


def marks_of(module: ModuleType) -> dict[str | None, Any]:
    """The file's own values for X, O and a free cell."""
    return {"X": getattr(module, "X", "X"), "O": getattr(module, "O", "O"), None: getattr(module, "EMPTY", None)}


def as_lists(state: State, marks: Mapping[str | None, Any]) -> list[list[Any]]:
    return [[marks[state[row, col]] for col in range(3)] for row in range(3)]


@dataclass(frozen=True)
class Cs50(ExternalAgent):
    kind = "cs50"
    file: str

    @classmethod
    def from_config(cls, name: str, config: Mapping[str, Any]) -> Agent:
        refuse_unknown(name, config, ["cs50", "files"])
        path, extras = existing_file(f"agents.{name}.cs50", config["cs50"]), extra_files(name, config)
        code, data = local_needs(path.parent, [path])
        files = Files.of([*code, *extras], data)
        return cls(name, files, tuple(map(str, extras)), files.name_of(path))

    def config(self) -> dict[str, Any]:
        return {"cs50": str(self.files.path(self.file))} | super().config()

    def identity(self) -> dict[str, Any]:
        return {"cs50": self.files.path(self.file).name, "files": self.files.digest}

    def check(self, board: Board) -> None:
        if board != Board(3, 3, 3):
            raise InputError(f'agent "{self.name}" is a CS50 file, which plays only 3x3x3, not {board}; use that board')

    def module(self) -> ModuleType:
        path = self.files.path(self.file)
        return import_user_module(self.files, path.parent, path.name)

    def check_loads(self) -> None:
        if not callable(getattr(self.module(), "minimax", None)):
            raise AgentFault(f"{self.file} has no minimax(board); for choose(state, rng), write {self.file}:choose")

    def player(self, board: Board) -> Player:
        module = self.module()
        marks = marks_of(module)
        return lambda state, rng: module.minimax(as_lists(state, marks))
