"""A program that speaks the Gomocup protocol or the line protocol."""

import contextlib
import os
import re
import shlex
import shutil
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent, Keys, refuse_unknown
from mnk.agents.external.base import COMMON_KEYS, ExternalAgent, common_fields
from mnk.agents.external.files import Files, absolute
from mnk.rules.board import Board
from mnk.support import values
from mnk.support.errors import InputError

SAFE_SHARE = 0.75  # of move_timeout: programs overrun their time a little
MAX_SEARCHED_BYTES = 1 << 27  # of a program, for the names of the files beside it
MAX_CONFIG_BYTES = 1 << 16
PROTOCOLS = ("gomocup", "line")
RULE_NUMBERS = {"free": 0, "gravity": 0, "exactly": 1, "renju": 4}


@dataclass(frozen=True)
class Terms:
    """What the program is told, and held to. Times are in seconds."""

    turn_time: float = 0.5  # 0 asks it to move at once, and is never overrun
    match_time: float = 0.0  # 0 for no clock
    increment: float = 0.0
    tolerance: float = 0.05  # for the pipe and a busy machine, before a move counts as late
    strict: bool = False  # a late move forfeits even without a match clock
    info: tuple[tuple[str, str], ...] = ()


def _command(key: str, config: Keys) -> tuple[list[str], dict[str, Path]]:
    """The words of the command, and the path of each word that names a file of the user's."""
    words, outputs = _words(key, config["command"]), config.get("outputs", [])
    inputs = [word for word in words if word not in (outputs if isinstance(outputs, list) else [outputs])]
    paths = {word: absolute(word) for word in inputs if os.path.isfile(absolute(word))}
    if not shutil.which(str(paths.get(words[0], words[0]))):
        mend = _mend(words[0]) if words[0] in paths else "give its path, as in [./pbrain-x]"
        raise InputError(f'{key}: "{words[0]}" is not a program that can be run; {mend}')
    if words[0] in paths and _is_installed(paths[words[0]]):
        words[0] = str(paths.pop(words[0]))
    return words, paths


def _terms(name: str, config: Keys) -> Terms:
    key, info = f"agents.{name}", config.get("info", {})
    given = [time for time in ("turn_time", "match_time", "increment", "tolerance") if time in config]
    times = {time: values.seconds(f"{key}.{time}", config[time], may_be_zero=True) for time in given}
    if times.get("increment") and not times.get("match_time"):
        raise InputError(f"{key}.increment needs a clock to add to, as in {key}.match_time=60")
    if times.get("match_time"):
        times.setdefault("turn_time", times["match_time"])
    if not isinstance(info, dict):
        raise InputError(f"{key}.info needs names, as in {key}.info.max_memory=350e6")
    lines = tuple(sorted((str(word), _info_text(value)) for word, value in info.items() if value is not None))
    for word, text in lines:
        if not re.fullmatch(r"\S+", word) or not text.isprintable():
            raise InputError(f"{key}.info.{word} must be one word with a value of one line")
    return Terms(**times, strict=values.switch(f"{key}.strict", config.get("strict", False)), info=lines)


def _info_text(value: object) -> str:
    """Programs read whole numbers, so 1e6 and true are written as those."""
    with contextlib.suppress(InputError):
        return str(values.whole("", int(value) if isinstance(value, bool) else value, -(2**63), 2**63))
    return str(value)


def _words(key: str, command: object) -> list[str]:
    if isinstance(command, str):
        try:  # on Windows a backslash is part of a path
            is_file = os.path.isfile(_program(command))
            command = (
                [command] if is_file else shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
            )
        except ValueError:
            command = None
    if not isinstance(command, list) or not command:
        raise InputError(f"{key} needs a program and its arguments, as in [./pbrain-x]")
    return [_program(str(command[0])), *map(str, command[1:])]


def _program(word: str) -> str:
    return f"{word}.exe" if os.name == "nt" and os.path.isfile(absolute(f"{word}.exe")) else word


def _mend(file: str) -> str:
    """Advice for a file that exists but cannot be run."""
    suffix = Path(file).suffix.lower()
    if suffix in (".zip", ".tar", ".gz", ".tgz", ".7z", ".rar"):
        return "unpack it and name the agent's file, or grade a zip of submissions with mnk-grade"
    if suffix in (".c", ".cc", ".cpp", ".go", ".java", ".rs"):
        return "compile it, and name the program, as in ./bot:protocol=line"
    if suffix in (".jar", ".js", ".py", ".rb"):
        return f"use chmod +x, or give what runs it too, as in command=[PROGRAM,{file}]"
    if suffix in (".pyc", ".pdf", ".docx", ".txt", ".pt", ".npz"):
        return "an agent is a .py file, a notebook or a program"
    return "make it executable with chmod +x"


def _is_installed(program: Path) -> bool:
    return program == Path(sys.executable) or str(program.parent) in os.get_exec_path()


def _named_beside(program: Path) -> set[Path]:
    """The files in a program's folder whose names it holds, or a small file that it names does."""
    with contextlib.suppress(OSError):
        others = {path for path in program.parent.iterdir() if path.suffix and path.is_file()} - {program}
        found = set[Path]()
        texts = [program.read_bytes()] if program.stat().st_size <= MAX_SEARCHED_BYTES else []
        for text in texts:
            named = {path for path in others - found if os.fsencode(path.name) in text}
            texts += [path.read_bytes() for path in named if path.stat().st_size <= MAX_CONFIG_BYTES]
            found |= named
        return found
    return set()


@dataclass(frozen=True)
class Program(ExternalAgent):
    kind = "command"
    words: tuple[str, ...]  # one that is among its files stands for that file
    terms: Terms
    log: str | None
    protocol: str

    @classmethod
    def from_config(cls, name: str, config: Keys) -> Agent:
        refuse_unknown(name, config, ["command", "protocol", *asdict(Terms()), "log", "outputs", *COMMON_KEYS])
        protocol = values.choice(f"agents.{name}.protocol", config.get("protocol", PROTOCOLS[0]), PROTOCOLS)
        if protocol == "line" and config.get("info"):
            raise InputError(
                f"agents.{name}.info has no place in the line protocol; give the program arguments instead"
            )
        words, paths = _command(f"agents.{name}.command", config)
        extras, common = common_fields(name, config)
        program = next(iter(paths.values()), None)  # or the script that an installed program runs
        data = _named_beside(program) - {*paths.values(), *extras} if program else set()
        files = Files.of([*paths.values(), *extras], (), data, program.parent if program else None)
        words = [files.name_of(paths[word]) if word in paths else word for word in words]
        log = str(absolute(str(config["log"]))) if config.get("log") else None
        return cls(name, files, tuple(words), _terms(name, config), log, protocol, **common)

    def _stored_command(self) -> list[str]:
        return [str(self.files.path(word)) if word in self.files.deciding else word for word in self.words]

    def _from_anywhere(self, word: str) -> str:
        """An argument that names a place in the user's folder, made to work from the program's."""
        option, sign, value = word.rpartition("=")
        path, is_path = Path(self.files.working_folder, value), "/" in value or os.sep in value
        is_there = value.strip() and (os.path.exists(path) or (is_path and os.path.isdir(path.parent)))
        return f"{option}{sign}{path}" if is_there and (is_path or not path.is_dir() or sign) else word

    def _given_terms(self) -> Keys:
        """The terms that differ from their defaults, and always `turn_time`, so that stored runs keep their ids."""
        usual = asdict(Terms())
        given = {key: value for key, value in asdict(self.terms).items() if value != usual[key] or key == "turn_time"}
        given |= {"protocol": self.protocol} if self.protocol != PROTOCOLS[0] else {}
        return given | ({"info": dict(self.terms.info)} if self.terms.info else {})

    def config(self) -> Keys:
        outputs = [word for word in self.words[1:] if word not in self.files.deciding and re.search(r"\.[a-z]+$", word)]
        more = {key: value for key, value in {"log": self.log, "outputs": outputs}.items() if value}
        return {"command": self._stored_command()} | self._given_terms() | more | super().config()

    def identity(self) -> Keys:
        return {"command": self.words, "files": self.files.digest} | self._given_terms()

    def within(self, move_timeout: float) -> Agent:
        """A turn_time that the user chose comes before a move_timeout that they did not."""
        if move_timeout == DEFAULT_MOVE_TIMEOUT and self.terms.turn_time != self.terms.match_time:
            return self
        return replace(self, terms=replace(self.terms, turn_time=min(self.terms.turn_time, SAFE_SHARE * move_timeout)))

    def move_timeout(self, usual: float) -> float:
        return max(usual, round(self.terms.turn_time / SAFE_SHARE, 6))

    @property
    def uses_chance(self) -> bool | None:
        """The Gomocup protocol has no seed, and engines that take theirs from the clock share it for a second."""
        return False if self.protocol == "gomocup" else None

    @property
    def is_tried_first(self) -> bool:
        return self.protocol == "line"

    def check(self, board: Board) -> None:
        """The Gomocup protocol knows only five in a row, without gravity. Anything else must be told through INFO."""
        info = dict(self.terms.info)
        untold = [f"info.k={board.k}"] if board.k != 5 and str(board.k) not in info.values() else []
        untold += (
            ["info.gravity=1"]
            if board.variant.has_gravity and not re.search("grav|rule", " ".join(info).lower())
            else []
        )
        if self.protocol == "gomocup" and (untold or not board.is_winnable):
            told = f", or {','.join(untold)} if it reads that from INFO" if untold else ""
            raise InputError(
                f'agent "{self.name}" is taken for a Gomocup engine, which plays boards with k=5 and no gravity, not '
                f"{board}; add protocol=line if it speaks the line protocol{told}"
            )

    def command(self) -> list[str]:
        program, *arguments = self._stored_command()
        return [program, *map(self._from_anywhere, arguments)]

    @property
    def main_file(self) -> Path | None:
        return next((self.files.path(word) for word in self.words if word in self.files.deciding), None)

    def installed_files(self) -> list[Path]:
        program = shutil.which(self._stored_command()[0])
        return [Path(program)] if program else []

    def starting_folder(self) -> Path:
        return self.files.path(self.files.home)
