"""The assignment file: the board, the interface that students were given, the limits and the points."""

import contextlib
import fnmatch
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent, Keys
from mnk.agents.external.calls import parse_call
from mnk.agents.external.python import CALL_KEYS, read_layout
from mnk.agents.registry import parse_agent
from mnk.analysis.auditing import Auditor
from mnk.players.base import Limits
from mnk.rules.board import Board, as_board
from mnk.support import values
from mnk.support.errors import InputError, suggest
from pipeline.config import readers
from pipeline.config.yaml_files import errors_of, read_yaml
from pipeline.grading.archives import Parts, check_submission_size, entries_of

KEYS = [
    *("board", "name", "depth", "file", *CALL_KEYS, "programs", "starter", "reference", "move_timeout", "memory_limit"),
    *("opponents", "games", "tournament_games", "points", "opening_moves", "positions", "seed"),
]
MAX_GAMES = 10_000
AUDIT_SECONDS = 3.0  # the audit's time limit, which matters only for its whole games and its walk
TACTICS_COLUMNS = ["tactics", "sees_ahead"]
SHELL_WORDS = {"cd", "exec", "export", "for", "if", "set", ".", ":"}


def matches(parts: Parts, pattern: str) -> bool:
    """Whether the end of a path fits a pattern, in any letter case."""
    path, pattern = "/".join(parts[-pattern.count("/") - 1 :]).lower(), pattern.lower()
    return path == pattern or fnmatch.fnmatchcase(path, pattern)


@dataclass(frozen=True)
class Language:
    """How a submission that is not Python is built and run. In both, {file} stands for the file that matched."""

    build: str
    command: str

    def check_installed(self) -> None:
        for program in (shlex.split(line)[0] for line in (self.build, self.command) if line):
            is_installed_one = not set(program) & set("/\\{=($") and program not in SHELL_WORDS
            if (is_installed_one or Path(program).is_absolute()) and not shutil.which(program):
                raise InputError(f'the assignment\'s programs need "{program}", which is not installed; install it')


@dataclass(frozen=True)
class Assignment:
    name: str  # of its column in a gradebook
    folder: Path
    auditor: Auditor
    files: tuple[str, ...]  # patterns, in order of preference
    call_keys: Keys  # `call`, `marks` and `bottom_up`, as far as they are given
    programs: dict[str, Language]  # by the pattern of their files
    starter: dict[Parts, bytes]
    reference: Path | None
    opponents: dict[str, Agent]  # by the word that names each
    games: int | None  # None for as many as the grade's margin needs
    tournament_games: int
    points: dict[str, float]  # by column
    opening_moves: int | None  # None for auto
    is_confined: bool = True

    @property
    def board(self) -> Board:
        return self.auditor.board

    @property
    def limits(self) -> Limits:
        return self.auditor.limits

    @property
    def graded_columns(self) -> list[str]:
        return _graded_columns(self.opponents, self.auditor)

    @property
    def total_points(self) -> float:
        return sum(self.points.values())

    def language_of(self, parts: Parts) -> Language | None:
        return next((language for pattern, language in self.programs.items() if matches(parts, pattern)), None)

    def may_play(self, name: str) -> bool:
        """Whether a file of that name could be played, in the right folder."""
        return any(matches((name,), pattern.rpartition("/")[2]) for pattern in [*self.files, *self.programs])


def _graded_columns(opponents: dict[str, Agent], auditor: Auditor) -> list[str]:
    return [*(f"score_{name}" for name in opponents), "accuracy", *(TACTICS_COLUMNS if auditor.depth else ())]


def _with_keys(name: str, content: object, known: list[str]) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise InputError(f"{name} holds keys, as in {{{known[0]}: ...}}")
    spellings = {key.lower(): key for key in known}
    found: dict[str, Any] = {}
    for key, value in content.items():
        cleaned = str(key).strip().lower()
        if not (spelt := spellings.get(cleaned) or spellings.get(cleaned.replace("-", "_").replace(" ", "_"))):
            mend = 'it needs a line such as "depth: 4"' if cleaned in TACTICS_COLUMNS else suggest(cleaned, known)
            raise InputError(f'{name} has no key "{key}"; {mend}')
        if spelt in found:
            raise InputError(f'the key "{spelt}" is given twice; keep one')
        found[spelt] = value
    return {key: value for key, value in found.items() if value is not None}


def _command_line(key: str, value: object) -> str:
    """{file} is quoted where it is filled in."""
    if isinstance(value, list):
        words = ["{file}" if word == {"file": None} else str(word) for word in value]
        return " ".join("{file}".join(shlex.quote(part) if part else "" for part in w.split("{file}")) for w in words)
    try:
        shlex.split(line := str(value).strip())
    except ValueError:
        raise InputError(f"{key} has a quote that is not closed: {value}; write its words as a list") from None
    return line


def _language(pattern: str, content: object) -> Language:
    name = f'programs "{pattern}"'
    lines = {
        key: _command_line(f"{name} {key}", value)
        for key, value in _with_keys(name, content, ["command", "build"]).items()
    }
    if not lines.get("command"):
        raise InputError(f'{name} needs a command, as in {{build: "cc -o bot {{file}}", command: ./bot}}')
    return Language(lines.get("build", ""), lines["command"])


def _even_games(key: str, value: object, least: int) -> int:
    if (games := values.whole(key, value, least, MAX_GAMES)) % 2:
        raise InputError(f"{key} must be even, so that each side starts as often as the other; use {games + 1}")
    return games


def _listed(key: str, value: object) -> tuple[str, ...]:
    """Commas part the items, except in a list, or in an agent's settings."""
    return readers.texts(key, value) if isinstance(value, list) or ":" in str(value) else readers.listed(key, value)


def _opponents(words: object, board: Board, folder: Path) -> dict[str, Agent]:
    """A teacher's own file is found from the folder of the assignment."""
    with contextlib.chdir(folder):
        agents = {word: parse_agent(word) for word in _listed("opponents", words)}
    for agent in agents.values():
        agent.check(board)
    return {word if agent.is_external else word.lower(): agent for word, agent in agents.items()}


def _starter(path: Path) -> dict[Parts, bytes]:
    if not path.is_dir():
        raise InputError(f'starter: there is no folder "{path}"; give its path from the assignment\'s folder')
    check_submission_size(entries := [entry for entry in entries_of(path) if entry.name])
    return {entry.parts: entry.read() for entry in entries}


def _auditor(keys: dict[str, Any]) -> Auditor:
    memory = values.memory("memory_limit", keys["memory_limit"]) if "memory_limit" in keys else None
    limits = Limits(values.seconds("move_timeout", keys.get("move_timeout", DEFAULT_MOVE_TIMEOUT)), memory)
    board = as_board(keys["board"])
    return Auditor.checked(board, keys.get("positions"), keys.get("seed", 0), limits, AUDIT_SECONDS, keys.get("depth"))


def _assignment(content: object, path: Path) -> Assignment:
    keys, folder = _with_keys("an assignment", content, KEYS), path.parent
    if "board" not in keys:
        raise InputError('it needs a board, as in "board: connect4"')
    auditor, call_keys = _auditor(keys), {key: keys[key] for key in CALL_KEYS if key in keys}
    if call_keys:
        parse_call("call", str(call_keys.get("call", "")))
        read_layout("", call_keys)
    if not isinstance(programs := keys.get("programs", {}), dict):
        raise InputError('programs holds a pattern for each language, as in "*.js": {command: "node {file}"}')
    opponents = _opponents(keys.get("opponents", ["ai2"]), auditor.board, folder)
    points = _with_keys("points", keys.get("points", {}), _graded_columns(opponents, auditor))
    given = {key: keys[key] for key in ("games", "opening_moves") if str(keys.get(key, "auto")).lower() != "auto"}
    return Assignment(
        name=readers.text("name", keys.get("name", path.stem)),
        folder=folder,
        auditor=auditor,
        files=_listed("file", keys.get("file", "*.py")),
        call_keys=call_keys,
        programs={str(pattern): _language(pattern, lines) for pattern, lines in programs.items()},
        starter=_starter(folder / Path(str(keys["starter"])).expanduser()) if "starter" in keys else {},
        reference=folder / Path(str(keys["reference"])).expanduser() if "reference" in keys else None,
        opponents=opponents,
        games=_even_games("games", given["games"], 2) if "games" in given else None,
        tournament_games=_even_games("tournament_games", keys.get("tournament_games", 2), 0),
        points={
            name: values.real(f"points.{name}", str(worth).strip().removesuffix("%"), -1e-9, 1e9, "40")
            for name, worth in points.items()
        },
        opening_moves=(
            values.whole("opening_moves", given["opening_moves"], 0, auditor.board.size - 1)
            if "opening_moves" in given
            else None
        ),
    )


def read_assignment(path: Path) -> Assignment:
    with errors_of(path):
        return _assignment(read_yaml(path, "board: connect4"), path.resolve())
