"""manifest.json: what a run is, and how far it got."""

import dataclasses
import functools
import json
import platform
from dataclasses import dataclass, field
from functools import cached_property
from importlib import metadata
from pathlib import Path

from mnk.agents.base import Keys
from mnk.arena.openings import distinct_openings
from mnk.arena.scenario import STREAM_VERSION, Scenario
from mnk.players.file_use import FileUse
from mnk.rules.board import Board, as_board
from mnk.support.errors import InputError
from mnk.support.files import write_whole
from pipeline.config.keys import Config, Plain, read_keys
from pipeline.config.lineup import Entrants
from pipeline.config.references import masked, masked_agents
from pipeline.config.settings import Settings, Start
from pipeline.stats.precision import Precision
from pipeline.stats.scale import FIRST_GAMES, LEVELS, NEIGHBOUR_GAMES
from pipeline.stats.sprt import Sprt
from pipeline.stats.stopping import FINE_LADDER, LADDER, StoppingRule
from pipeline.store.upgrades import FORMAT_VERSION, upgraded_manifest

NAME = "manifest.json"
PACKAGES = ("mnk", "numpy", "numba", "scipy", "pandas", "pyarrow", "ray", "hydra-core")


@dataclass
class ScenarioEntry:
    scenario_id: str
    board: str
    agent_a: str
    agent_b: str
    exact: dict[str, float] | None  # the fields of mnk.exact.odds.Odds
    opening_moves: int
    record: int  # the games numbered below this are kept
    varies: bool | None  # whether the seed varies its games; None if that was never tried
    distinct_openings: int = 0  # how many, if mnk chose to play from openings
    games: int = 0  # in a run that rates agents, those allotted to it

    @property
    def start(self) -> Start:
        return Start(self.varies, bool(self.distinct_openings))


@dataclass
class Withdrawal:
    timeouts: int
    games_not_played: int


@dataclass
class Rest:
    """The forecast for the games that an unfinished run still needs."""

    core_seconds: float
    workers: int
    is_least: bool


@dataclass(kw_only=True)
class RunManifest:
    format_version: int = FORMAT_VERSION
    stream_version: int = STREAM_VERSION
    complete: bool = False
    unfinished_reason: str | None = "interrupted"  # what is true if nothing more is ever written
    rest: Rest | None = None
    config: Plain
    packages: dict[str, str | None]
    agents: dict[str, Keys]  # their identities
    scenarios: list[ScenarioEntry]
    files: dict[str, FileUse] = field(default_factory=dict)  # by agent
    entrants: Entrants
    opening_lengths: list[int] = field(default_factory=list)  # of a book's lines
    looks_often: bool = True  # whether a sequential test has the fine ladder
    plays_forfeited_pairings: bool = True  # whether a tournament of so many games plays them all
    agents_work_here: bool = False  # hydra.job.chdir
    environment: dict[str, str] = field(default_factory=dict)  # hydra.job.env_set
    withdrawn: dict[str, Withdrawal] = field(default_factory=dict)  # by entrant

    @cached_property
    def keys(self) -> Config:
        return read_keys(self.config)

    @property
    def rules(self) -> dict[str, StoppingRule]:
        """The stopping rule of each scenario."""
        config = self.keys
        sprt = None if config.sprt.elo0 is None else Sprt(**dataclasses.asdict(config.sprt))
        precision = Precision(**dataclasses.asdict(config.precision))
        plays_all = bool(self.plays_forfeited_pairings and config.games and config.anchor)
        rules = {}
        for entry in self.scenarios:
            games = entry.games or config.games
            if games and entry.distinct_openings:
                games += games % 2
            book_size = len(self.opening_lengths) or (0 if entry.varies else entry.distinct_openings) or None
            ladder = FINE_LADDER if sprt and self.looks_often and not games else LADDER
            rules[entry.scenario_id] = StoppingRule(games, sprt, precision, book_size, ladder, plays_all, entry.varies)
        return rules

    @property
    def starts(self) -> dict[tuple[Board, str, str], Start]:
        boards = self.boards
        return {(boards[entry.scenario_id], entry.agent_a, entry.agent_b): entry.start for entry in self.scenarios}

    @property
    def boards(self) -> dict[str, Board]:
        by_name = {name: as_board(name) for name in {entry.board for entry in self.scenarios}}
        return {entry.scenario_id: by_name[entry.board] for entry in self.scenarios}


@dataclass
class JobEntry:
    folder: str
    overrides: str  # those that set it apart
    is_confirmation: bool = False  # it plays a sweeper's best trial again, with a new seed


@dataclass(kw_only=True)
class MultirunManifest:
    format_version: int = FORMAT_VERSION
    stream_version: int = STREAM_VERSION
    complete: bool = False
    jobs: list[JobEntry]


@functools.cache
def _versions() -> dict[str, str | None]:
    versions: dict[str, str | None] = {"python": platform.python_version()}
    for package in PACKAGES:
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            versions[package] = None
    return versions


def _entry(settings: Settings, scenario: Scenario, earlier: ScenarioEntry | None) -> ScenarioEntry:
    board, start = scenario.board, settings.start_of(scenario.board, *scenario.agents)
    first_games = NEIGHBOUR_GAMES if scenario.a.name in LEVELS else FIRST_GAMES
    return ScenarioEntry(
        scenario.id,
        str(board),
        scenario.a.name,
        scenario.b.name,
        exact=earlier.exact if earlier and settings.config.exact else None,
        opening_moves=scenario.opening_moves,
        record=earlier.record if earlier else 0,
        varies=start.varies,
        distinct_openings=len(distinct_openings(board, scenario.seed)) if start.has_distinct_openings else 0,
        games=(earlier.games if earlier else first_games) if settings.config.rating else 0,
    )


def for_run(settings: Settings, earlier: RunManifest | None, agents_work_here: bool) -> RunManifest:
    """The manifest of a run that is about to play."""
    entries = {entry.scenario_id: entry for entry in earlier.scenarios} if earlier else {}
    entrants, secrets = settings.lineup.entrants, settings.secrets
    book = min(settings.books.values(), key=lambda book: len(book.lines), default=None)
    return RunManifest(
        config=settings.shared_config,
        packages=_versions(),
        agents=settings.identities,
        scenarios=[_entry(settings, scenario, entries.get(scenario.id)) for scenario in settings.scenarios()],
        files=earlier.files if earlier else {},
        entrants=dataclasses.replace(
            entrants, keys=masked_agents(entrants.keys, secrets), absent=masked(entrants.absent, secrets)
        ),
        opening_lengths=list(map(len, book.lines)) if book else [],
        looks_often=not earlier or earlier.looks_often or earlier.keys.sprt.elo0 is None,
        agents_work_here=agents_work_here,
        environment=masked(settings.environment, secrets),
    )


def write(folder: Path, manifest: RunManifest | MultirunManifest) -> None:
    write_whole(folder / NAME, json.dumps(dataclasses.asdict(manifest), indent=1, default=sorted) + "\n")


def _parsed(plain: Plain) -> RunManifest | MultirunManifest:
    if not {"complete", "stream_version"} <= plain.keys():
        raise KeyError
    if "jobs" in plain:
        jobs: Plain = {"jobs": [JobEntry(**job) for job in plain["jobs"]]}
        return MultirunManifest(**plain | jobs)
    plain = upgraded_manifest(plain)
    parts: Plain = {
        "rest": Rest(**plain["rest"]) if plain.get("rest") else None,
        "scenarios": [ScenarioEntry(**entry) for entry in plain["scenarios"]],
        "files": {name: FileUse.from_plain(use) for name, use in plain.get("files", {}).items()},
        "withdrawn": {name: Withdrawal(**entry) for name, entry in plain.get("withdrawn", {}).items()},
        "entrants": Entrants(**plain["entrants"]),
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
    """The jobs of a multirun. A single run is its own one job, with an empty name."""
    top = read(folder)
    if isinstance(top, RunManifest):
        return [(JobEntry("", ""), top)]
    return [(entry, read_jobs(folder / entry.folder)[0][1]) for entry in top.jobs]
