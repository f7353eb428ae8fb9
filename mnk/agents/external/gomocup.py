"""An engine that speaks the Gomocup protocol."""

import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mnk.agents.base import Agent, Player, refuse_unknown
from mnk.agents.external.base import ExternalAgent, extra_files
from mnk.agents.external.files import Files, absolute
from mnk.rules.board import Board
from mnk.support import values
from mnk.support.errors import InputError

DEFAULT_TURN_TIME = 0.5  # seconds
SAFE_SHARE = 0.75  # of move_timeout: engines overrun their time a little


def _is_installed(program: Path) -> bool:
    return program == Path(sys.executable) or str(program.parent) in os.get_exec_path()


@dataclass(frozen=True)
class Gomocup(ExternalAgent):
    kind = "command"
    words: tuple[str, ...]  # one that is among its files stands for that file
    turn_time: float

    @classmethod
    def from_config(cls, name: str, config: Mapping[str, Any]) -> Agent:
        refuse_unknown(name, config, ["command", "turn_time", "files"])
        key, command = f"agents.{name}.command", config["command"]
        if isinstance(command, str):
            try:
                command = [command] if absolute(command).is_file() else shlex.split(command)
            except ValueError:
                command = None
        if not isinstance(command, list) or not command:
            raise InputError(f"{key} needs a program and its arguments, as in [./pbrain-x]")
        words = [str(word) for word in command]
        paths = {word: absolute(word) for word in words if os.path.isfile(absolute(word))}  # noqa: PTH113
        if not shutil.which(paths.get(words[0], words[0])):
            mend = "make it executable with chmod +x" if words[0] in paths else "give its path, as in [./pbrain-x]"
            raise InputError(f'{key}: "{words[0]}" is not a program that can be run; {mend}')
        if words[0] in paths and _is_installed(paths[words[0]]):
            words[0] = str(paths.pop(words[0]))
        extras = extra_files(name, config)
        files = Files.of([*paths.values(), *extras])
        turn_time = values.seconds(f"agents.{name}.turn_time", config.get("turn_time", DEFAULT_TURN_TIME))
        words = [files.name_of(paths[word]) if word in paths else word for word in words]
        return cls(name, files, tuple(map(str, extras)), tuple(words), turn_time)

    def _command(self) -> list[str]:
        return [str(self.files.path(word)) if word in self.files.names else word for word in self.words]

    def config(self) -> dict[str, Any]:
        return {"command": self._command(), "turn_time": self.turn_time} | super().config()

    def identity(self) -> dict[str, Any]:
        return {"command": self.words, "turn_time": self.turn_time, "files": self.files.digest}

    def within(self, move_timeout: float) -> Agent:
        return replace(self, turn_time=min(self.turn_time, SAFE_SHARE * move_timeout))

    def check(self, board: Board) -> None:
        if board.rows != board.cols or board.k != 5 or not board.is_winnable:
            raise InputError(
                f'agent "{self.name}" is a Gomocup engine, which plays square boards with k=5, not {board}; use 15x15x5'
            )

    def player(self, board: Board) -> Player:
        from mnk.agents.external.piskvork import Brain

        return Brain(self._command(), board, self.turn_time)
