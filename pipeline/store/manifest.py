"""manifest.json: what a run is, and how far it got. A field that an earlier format lacks has its default."""

import dataclasses
import json
import platform
from dataclasses import dataclass, field
from functools import cached_property
from importlib import metadata
from pathlib import Path

from mnk.agents.base import Keys
from mnk.arena.scenario import STREAM_VERSION
from mnk.players.file_use import FileUse
from mnk.rules.board import Board, as_board
from mnk.support.errors import InputError
from mnk.support.files import write_whole
from pipeline.config.keys import Config, Plain, as_plain, read_keys
from pipeline.config.lineup import Entrants
from pipeline.config.settings import Settings, stopping_rule
from pipeline.stats.stopping import StoppingRule

FORMAT_VERSION = 3
NAME = "manifest.json"
PACKAGES = ("mnk", "numpy", "numba", "scipy", "pandas", "pyarrow", "ray", "hydra-core")


@dataclass
class ScenarioEntry:
    scenario_id: str
    board: str
    agent_a: str
    agent_b: str
    exact: dict[str, float] | None  # the fields of mnk.exact.odds.Odds


@dataclass
class Withdrawal:
    timeouts: int
    games_not_played: int


@dataclass(kw_only=True)
class RunManifest:
    format_version: int = FORMAT_VERSION
    stream_version: int = STREAM_VERSION
    complete: bool = False
    unfinished_reason: str | None = "interrupted"  # what is true if nothing more is ever written
    config: Plain
    packages: dict[str, str | None]
    agents: dict[str, Keys]  # their identities
    scenarios: list[ScenarioEntry]
    files: dict[str, FileUse] = field(default_factory=dict)  # by agent
    entrants: Entrants = field(default_factory=Entrants)
    opening_lengths: list[int] = field(default_factory=list)  # of a book's lines
    looks_often: bool = False
    agents_work_here: bool = False  # hydra.job.chdir
    withdrawn: dict[str, Withdrawal] = field(default_factory=dict)  # by entrant

    @cached_property
    def keys(self) -> Config:
        return read_keys(self.config)

    @property
    def rule(self) -> StoppingRule:
        return stopping_rule(self.keys, len(self.opening_lengths) or None, self.looks_often, self.format_version >= 3)

    @property
    def boards(self) -> dict[str, Board]:
        by_name = {name: as_board(name) for name in {entry.board for entry in self.scenarios}}
        return {entry.scenario_id: by_name[entry.board] for entry in self.scenarios}


@dataclass
class JobEntry:
    folder: str
    overrides: str  # those that set it apart


@dataclass(kw_only=True)
class MultirunManifest:
    format_version: int = FORMAT_VERSION
    stream_version: int = STREAM_VERSION
    complete: bool = False
    jobs: list[JobEntry]


def _versions() -> dict[str, str | None]:
    versions: dict[str, str | None] = {"python": platform.python_version()}
    for package in PACKAGES:
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            versions[package] = None
    return versions


def for_run(settings: Settings, earlier: RunManifest | None, agents_work_here: bool) -> RunManifest:
    """The manifest of a run that is about to play."""
    exact = {entry.scenario_id: entry.exact for entry in earlier.scenarios} if earlier and settings.config.exact else {}
    book = min(settings.books.values(), key=lambda book: len(book.lines), default=None)
    return RunManifest(
        config=as_plain(settings.config),
        packages=_versions(),
        agents={name: agent.identity() for name, agent in settings.agents.items()},
        scenarios=[
            ScenarioEntry(s.id, str(s.board), s.a.name, s.b.name, exact.get(s.id)) for s in settings.scenarios()
        ],
        files=earlier.files if earlier else {},
        entrants=settings.lineup.entrants,
        opening_lengths=list(map(len, book.lines)) if book else [],
        looks_often=not earlier or earlier.looks_often or not earlier.rule.sprt,
        agents_work_here=agents_work_here,
    )


def write(folder: Path, manifest: RunManifest | MultirunManifest) -> None:
    write_whole(folder / NAME, json.dumps(dataclasses.asdict(manifest), indent=1, default=sorted) + "\n")


def _parsed(plain: Plain) -> RunManifest | MultirunManifest:
    if not {"complete", "stream_version"} <= plain.keys():
        raise KeyError
    if "jobs" in plain:
        jobs: Plain = {"jobs": [JobEntry(**job) for job in plain["jobs"]]}
        return MultirunManifest(**plain | jobs)
    parts: Plain = {
        "scenarios": [ScenarioEntry(**entry) for entry in plain["scenarios"]],
        "files": {name: FileUse.from_plain(use) for name, use in plain.get("files", {}).items()},
        "withdrawn": {name: Withdrawal(**entry) for name, entry in plain.get("withdrawn", {}).items()},
        "entrants": Entrants(**plain.get("entrants", {})),
    }
    manifest = RunManifest(**plain | parts)
    assert manifest.keys and manifest.boards
    return manifest


def read(folder: Path) -> RunManifest | MultirunManifest:
    path = folder / NAME
    if not path.is_file():
        raise InputError(f'"{folder}" is not a run folder: it has no {NAME}; name one such as outputs/DATE/TIME')
    try:
        plain = json.loads(path.read_bytes())
        if (version := plain["format_version"]) <= FORMAT_VERSION:
            return _parsed(plain)
    except (ValueError, KeyError, TypeError, AttributeError, AssertionError, RecursionError):
        raise InputError(f'"{path}" is damaged; restore it from a copy, or start a new run') from None
    raise InputError(f'"{folder}" has format_version {version}, and this mnk reads up to {FORMAT_VERSION}; upgrade mnk')


def read_jobs(folder: Path) -> list[tuple[JobEntry, RunManifest]]:
    """Of a multirun; a single run is its own one job, with an empty name."""
    top = read(folder)
    if isinstance(top, RunManifest):
        return [(JobEntry("", ""), top)]
    return [(entry, read_jobs(folder / entry.folder)[0][1]) for entry in top.jobs]
