"""From a request to jobs."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mnk.agents.faults import Fault
from mnk.arena.loading import load_error
from mnk.players.file_use import FileUse
from mnk.support.errors import InputError
from pipeline.config import sweeps
from pipeline.config.arguments import FOLDER_KEYS, Request, read_overrides
from pipeline.config.compose import RAY_JOB_VARIABLE, Composed, compose, experiment_keys
from pipeline.config.keys import LIST_KEYS, Config, read_keys
from pipeline.config.lineup import find_entrants
from pipeline.config.references import secrets_in, unmasked
from pipeline.config.settings import Settings, make_settings
from pipeline.running import checks
from pipeline.running.exact import check_exact
from pipeline.running.records import check_room
from pipeline.running.starts import with_starts
from pipeline.store import manifest
from pipeline.store.inputs import with_inputs_at_hand
from pipeline.store.manifest import RunManifest

DEFAULT_FOLDER = re.compile(r"outputs/[\d-]{10}/[\d-]{8}")
SWEEPER_PARAMS = "hydra.sweeper.params"


@dataclass(frozen=True)
class Job:
    settings: Settings
    subfolder: str  # of the plan's folder; empty in a single run
    overrides: str  # those that set it apart in a multirun
    agents_work_here: bool
    stored: RunManifest | None = None  # when it is resumed
    uses: dict[str, FileUse] = field(default_factory=dict)  # by agent, once it is `checked`
    notes: tuple[str, ...] = ()
    is_confirmation: bool = False  # of a sweeper's best trial


@dataclass(frozen=True)
class Plan:
    request: Request
    folder: Path
    has_default_folder: bool
    is_multirun: bool
    first: Composed  # of any job; it has Hydra's own part of the config
    jobs: tuple[Job, ...]  # none if a sweeper is to choose them
    searched: dict[str, str] = field(default_factory=dict)  # the overrides that it chooses from

    @property
    def is_resumed(self) -> bool:
        return self.request.resume is not None


def is_plug_in(composed: Composed, kind: str) -> bool:
    """`kind` is "launcher" or "sweeper"."""
    return not composed.hydra[kind]._target_.startswith("hydra._internal.")


def new_job(
    request: Request, overrides: Mapping[str, str], swept: list[str], number: int, is_multirun: bool
) -> tuple[Job, Composed]:
    composed = compose(overrides, request.config_dir, number=number)
    config = read_keys(composed.keys)
    label = " ".join(f"{key}={overrides[key]}" for key in swept)
    subfolder = composed.job_folder if is_multirun else ""
    if is_multirun and (len(Path(subfolder).parts) != 1 or subfolder == ".."):
        raise InputError("hydra.sweep.subdir must give each job a folder of its own; leave it out")
    settings = replace(make_settings(config, find_entrants(config, config.entrants or ())), secrets=composed.secrets)
    return Job(settings, subfolder, label, bool(composed.hydra.job.chdir)), composed


def _added_to(stored: Config, given: Config) -> Config:
    """A run keeps the boards, matchups, players and entrants that it has."""
    if given.entrants and not stored.entrants and given.matchups == stored.matchups:
        given = replace(given, matchups=("all",))
    lists: dict[str, Any] = {
        key: tuple(dict.fromkeys([*(getattr(stored, key) or ()), *(getattr(given, key) or ())])) or None
        for key in LIST_KEYS
    }
    return replace(given, **lists)


def _resumed(request: Request, folder: Path) -> Plan:
    (overrides, *others), _ = sweeps.grid(request.overrides, request.is_multirun, request.config_dir)
    if others or any(key in FOLDER_KEYS or key.startswith(("hydra.sweep", "hydra/sweeper")) for key in overrides):
        raise InputError("resume carries on in the run's own folder; leave out sweeps and hydra's folders")
    jobs = []
    for entry, stored in manifest.read_jobs(folder):
        try:
            plain = with_inputs_at_hand(folder / entry.folder, unmasked(stored.config))
            composed, earlier = compose(overrides, request.config_dir, plain), read_keys(plain)
            config = read_keys(composed.keys)
            is_given = "entrants" in overrides or config.entrants != earlier.entrants
            patterns, config = (config.entrants or ()) if is_given else (), _added_to(earlier, config)
            entrants = find_entrants(config, patterns, replace(stored.entrants, keys=unmasked(stored.entrants.keys)))
            secrets = secrets_in(stored.config) | dict(composed.secrets)
            settings = replace(make_settings(config, entrants), starts=stored.starts, secrets=secrets)
            checks.check_unchanged(settings, stored)
        except InputError as error:
            others_too = f" (this is job {entry.folder}; another can be resumed by its own folder)" * bool(entry.folder)
            raise InputError(f"{error}{others_too}") from None
        jobs.append(
            Job(
                settings,
                entry.folder,
                entry.overrides,
                stored.agents_work_here,
                stored,
                is_confirmation=entry.is_confirmation,
            )
        )
    return Plan(request, folder, False, bool(jobs[0].subfolder), composed, tuple(jobs))


def _with_experiments_sweep(request: Request) -> Request:
    """An experiment file may hold a sweep, under hydra.sweeper.params, and ask for a multirun."""
    overrides = request.overrides
    keys = (
        {} if sweeps.is_sweep(overrides.get("experiment", "null")) else experiment_keys(overrides, request.config_dir)
    )
    is_multirun = request.is_multirun or "multirun" in str(overrides.get("hydra.mode", keys.get("hydra.mode"))).lower()
    params = keys.get(SWEEPER_PARAMS) or {}
    if not isinstance(params, dict):
        raise InputError(f"{SWEEPER_PARAMS} holds keys with their sweeps, as in seed: 1,2")
    swept = read_overrides([f"{key}={text}" for key, text in params.items()]) if is_multirun else {}
    return replace(
        request, overrides=swept | {k: v for k, v in overrides.items() if k != "hydra.mode"}, is_multirun=is_multirun
    )


def _fresh(request: Request) -> Plan:
    request = _with_experiments_sweep(request)
    searched = {key: text for key, text in request.overrides.items() if sweeps.is_sweep(text)}
    first = None
    if request.is_multirun:
        fixed = {key: text for key, text in request.overrides.items() if key not in searched}
        first = compose(
            {key: fixed[key] for key in fixed if key == "experiment" or key.startswith("hydra/")}, request.config_dir
        )
    if first and is_plug_in(first, "sweeper"):
        (overrides,), _ = sweeps.grid(fixed, False, request.config_dir)
        request, first, jobs = replace(request, overrides=overrides), compose(overrides, request.config_dir), []
    else:
        grid, swept = sweeps.grid(request.overrides, request.is_multirun, request.config_dir)
        made = [
            new_job(request, overrides, swept, number, request.is_multirun) for number, overrides in enumerate(grid)
        ]
        first, jobs, searched = made[0][1], [job for job, _ in made], {}
    if len({job.subfolder for job in jobs}) < len(jobs):
        raise InputError("hydra.sweep.subdir must give each job a folder of its own; leave it out")
    if not request.is_multirun and (is_plug_in(first, "launcher") or is_plug_in(first, "sweeper")):
        raise InputError("Hydra's launchers and sweepers act only on a multirun; add -m")
    name = first.sweep_folder if request.is_multirun else first.run_folder
    is_default = bool(DEFAULT_FOLDER.fullmatch(name)) and not any(key.endswith(".dir") for key in request.overrides)
    # The working folder of a Ray job is a copy, which Ray deletes.
    base = Path.home() if RAY_JOB_VARIABLE in os.environ and "runtime_resources" in Path.cwd().parts else Path()
    return Plan(request, base / Path(name).expanduser(), is_default, request.is_multirun, first, tuple(jobs), searched)


def make_plan(request: Request) -> Plan:
    return _resumed(request, request.resume) if request.resume else _fresh(request)


def checked(job: Job, folder: Path) -> Job:
    """The job without the entrants that do not load, or InputError if it cannot be played."""
    settings, entrants = job.settings.kept_apart(folder), job.settings.lineup.entrants
    notes, working_folder = check_exact(settings), (folder / job.subfolder).absolute() if job.agents_work_here else None
    check_room(settings, folder)
    loaded = checks.load_agents(settings, working_folder)
    faults = {name: found for name, found in loaded.items() if isinstance(found, Fault)}
    for name in (name for name in faults if name not in entrants.keys or (job.stored and name in job.stored.agents)):
        raise load_error(name, faults[name])
    if faults:
        absent = entrants.absent | {name: fault.cause for name, fault in faults.items()}
        anchor = None if settings.config.anchor in absent else settings.config.anchor
        rest = make_settings(replace(settings.config, anchor=anchor), replace(entrants, absent=absent))
        settings = replace(settings, config=rest.config, lineup=rest.lineup).kept_apart(folder)
    settings = with_starts(settings, working_folder)
    uses = {name: use for name, use in loaded.items() if isinstance(use, FileUse) and name in settings.agents}
    return replace(job, settings=settings, uses=uses, notes=(*settings.notes, *notes))
