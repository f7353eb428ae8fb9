"""The assignment file: the board, the interface that students were given, the limits and the points."""

import contextlib
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent, Keys
from mnk.agents.external.calls import parse_call
from mnk.agents.external.python import CALL_KEYS, read_layout
from mnk.agents.registry import parse_agent
from mnk.arena.scenario import MAX_SEED
from mnk.players.base import Limits
from mnk.rules.board import Board, as_board
from mnk.support import values
from mnk.support.errors import InputError, suggest
from pipeline.config import readers
from pipeline.config.yaml_files import errors_of, read_yaml

KEYS = [
    "board",
    "file",
    *CALL_KEYS,
    "programs",
    "move_timeout",
    "memory_limit",
    "opponents",
    "games",
    "tournament_games",
    "points",
    "opening_moves",
    "positions",
    "seed",
]
MAX_GAMES = 10_000


@dataclass(frozen=True)
class Language:
    """How a submission that is not Python is built and run. In both, {file} stands for the file that matched."""

    build: str
    command: str


@dataclass(frozen=True)
class Assignment:
    board: Board
    file: str
    call_keys: Keys  # `call`, `marks` and `bottom_up`, as far as they are given
    programs: dict[str, Language]  # by the pattern of their files
    limits: Limits
    opponents: dict[str, Agent]  # by the word that names each
    games: int
    tournament_games: int
    points: dict[str, float]  # by column
    opening_moves: int | str  # or auto
    positions: int | None
    seed: int
    is_confined: bool = True

    @property
    def graded_columns(self) -> list[str]:
        return [*(f"score_{name}" for name in self.opponents), "accuracy"]


def _with_keys(name: str, content: object, known: list[str]) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise InputError(f"{name} holds keys, as in {{{known[0]}: ...}}")
    spellings = {key.lower(): key for key in known}
    found: dict[str, Any] = {}
    for key, value in content.items():
        cleaned = str(key).strip().lower()
        if not (spelt := spellings.get(cleaned) or spellings.get(cleaned.replace("-", "_").replace(" ", "_"))):
            raise InputError(f'{name} has no key "{key}"; {suggest(cleaned, known)}')
        found |= {} if value is None else {spelt: value}
    return found


def _language(pattern: str, content: object) -> Language:
    keys = _with_keys(f'programs "{pattern}"', content, ["command", "build"])
    if "command" not in keys:
        raise InputError(f'programs "{pattern}" needs a command, as in {{build: "cc -o bot {{file}}", command: ./bot}}')
    command = keys["command"]
    return Language(
        str(keys.get("build", "")), shlex.join(map(str, command)) if isinstance(command, list) else str(command)
    )


def _even_games(key: str, value: object, least: int) -> int:
    if (games := values.whole(key, value, least, MAX_GAMES)) % 2:
        raise InputError(f"{key} must be even, so that each side starts as often as the other; use {games + 1}")
    return games


def _opponents(words: object, board: Board, folder: Path) -> dict[str, Agent]:
    """A teacher's own file is found from the folder of the assignment."""
    listed = (
        readers.texts("opponents", words)
        if isinstance(words, list) or ":" in str(words)
        else readers.listed("opponents", words)
    )
    with contextlib.chdir(folder):
        agents = {word: parse_agent(word) for word in listed}
    for agent in agents.values():
        agent.check(board)
    return {word if agent.is_external else word.lower(): agent for word, agent in agents.items()}


def _assignment(content: object, folder: Path) -> Assignment:
    keys = _with_keys("an assignment", content, KEYS)
    if "board" not in keys:
        raise InputError('it needs a board, as in "board: connect4"')
    board, call_keys = as_board(keys["board"]), {key: keys[key] for key in CALL_KEYS if key in keys}
    if call_keys:
        parse_call("call", str(call_keys.get("call", "")))
        read_layout("", call_keys)
    programs = keys.get("programs", {})
    if not isinstance(programs, dict):
        raise InputError('programs holds a pattern for each language, as in "*.js": {command: "node {file}"}')
    memory = values.memory("memory_limit", keys["memory_limit"]) if "memory_limit" in keys else None
    timeout = values.seconds("move_timeout", keys.get("move_timeout", DEFAULT_MOVE_TIMEOUT))
    opponents = _opponents(keys.get("opponents", ["ai2"]), board, folder)
    points = _with_keys("points", keys.get("points", {}), [*(f"score_{name}" for name in opponents), "accuracy"])
    return Assignment(
        board,
        str(keys.get("file", "*.py")),
        call_keys,
        {str(pattern): _language(pattern, own) for pattern, own in programs.items()},
        Limits(timeout, memory),
        opponents,
        _even_games("games", keys.get("games", 20), 2),
        _even_games("tournament_games", keys.get("tournament_games", 2), 0),
        {name: values.real(f"points.{name}", worth, -1e-9, 1e9, "40") for name, worth in points.items()},
        readers.or_word("auto", readers.whole(0, board.size - 1))("opening_moves", keys.get("opening_moves", "auto")),
        values.whole("positions", keys["positions"], 1, 10**6) if "positions" in keys else None,
        values.whole("seed", keys.get("seed", 0), 0, MAX_SEED),
    )


def read_assignment(path: Path) -> Assignment:
    with errors_of(path):
        return _assignment(read_yaml(path, "board: connect4"), path.absolute().parent)
