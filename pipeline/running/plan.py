"""From a request to jobs."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from mnk.agents.faults import Fault
from mnk.arena.loading import load_error
from mnk.players.file_use import FileUse
from mnk.support.errors import InputError
from pipeline.config import sweeps
from pipeline.config.arguments import FOLDER_KEYS, REMOVED, Request, quoted, with_overrides
from pipeline.config.compose import RAY_JOB_VARIABLE, Composed, Composer
from pipeline.config.keys import LIST_KEYS, Config, flat_keys, read_keys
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
    words: tuple[str, ...] = ()  # all its overrides, if it is new
    hydra: Any = None  # Hydra's part of its config, likewise


@dataclass(frozen=True)
class Plan:
    composer: Composer
    folder: Path
    has_default_folder: bool
    is_multirun: bool
    first: Composed  # of any job; it has Hydra's own part of the config
    jobs: tuple[Job, ...]  # none if a sweeper is to choose them
    searched: dict[str, str] = field(default_factory=dict)  # the overrides that it chooses from

    @property
    def request(self) -> Request:
        return self.composer.request

    @property
    def is_resumed(self) -> bool:
        return self.request.resume is not None


def is_plug_in(hydra: DictConfig, kind: str) -> bool:
    """`kind` is "launcher" or "sweeper"."""
    return not hydra[kind]._target_.startswith("hydra._internal.")


def new_job(
    composer: Composer, overrides: Mapping[str, str], swept: list[str], number: int, is_multirun: bool
) -> tuple[Job, Composed]:
    composed = composer.compose(overrides, number=number)
    config = read_keys(composed.keys)
    label = " ".join(f"{key}={overrides[key]}" for key in swept)
    subfolder = composed.job_folder if is_multirun else ""
    if is_multirun and (len(Path(subfolder).parts) != 1 or subfolder == ".."):
        raise InputError("hydra.sweep.subdir must give each job a folder of its own; leave it out")
    settings = replace(
        make_settings(config, find_entrants(config, config.entrants or ())),
        secrets=composed.secrets,
        environment=composed.environment,
    )
    words = tuple(f"~{key}" if text == REMOVED else f"{key}={text}" for key, text in overrides.items())
    return Job(
        settings,
        subfolder,
        label,
        bool(composed.hydra.job.chdir),
        words=words,
        hydra=OmegaConf.to_container(composed.hydra, enum_to_str=True),
    ), composed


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
    composer = Composer(request)
    (overrides, *others), _ = sweeps.grid(request.overrides, request.is_multirun, composer)
    if others or any(key in FOLDER_KEYS or key.startswith(("hydra.sweep", "hydra/sweeper")) for key in overrides):
        raise InputError("resume carries on in the run's own folder; leave out sweeps and hydra's folders")
    jobs = []
    for entry, stored in manifest.read_jobs(folder):
        try:
            plain = with_inputs_at_hand(folder / entry.folder, unmasked(stored.config))
            composed, earlier = composer.compose(overrides, plain), read_keys(plain)
            config = read_keys(composed.keys)
            is_given = "entrants" in overrides or config.entrants != earlier.entrants
            patterns, config = (config.entrants or ()) if is_given else (), _added_to(earlier, config)
            entrants = find_entrants(config, patterns, replace(stored.entrants, keys=unmasked(stored.entrants.keys)))
            secrets = secrets_in([stored.config, stored.environment]) | dict(composed.secrets)
            settings = replace(
                make_settings(config, entrants),
                starts=stored.starts,
                secrets=secrets,
                environment=unmasked(stored.environment),
            )
            checks.check_unchanged(settings, stored)
        except InputError as error:
            if not entry.folder:
                raise
            raise InputError(
                f"{error} (this is job {entry.folder}; another can be resumed by its own folder)"
            ) from None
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
    return Plan(composer, folder, False, bool(jobs[0].subfolder), composed, tuple(jobs))


def _with_experiments_sweep(composer: Composer) -> Request:
    """A config file may hold a sweep, under hydra.sweeper.params, and ask for a multirun."""
    request = composer.request
    hydra = composer.hydras_part({key: text for key, text in request.overrides.items() if not sweeps.is_sweep(text)})
    if not (request.is_multirun or hydra.mode == RunMode.MULTIRUN):
        return request
    params: Any = OmegaConf.to_container(hydra.sweeper.params) if hydra.sweeper.get("params") else {}
    swept = with_overrides(replace(request, overrides={}), [f"{key}={text}" for key, text in flat_keys(params).items()])
    return replace(swept, overrides=swept.overrides | request.overrides, is_multirun=True)


def _lasting_path(name: str) -> Path:
    """The path of a run's folder. The working folder of a Ray job is a copy that Ray deletes, so it is avoided."""
    is_ray_job = RAY_JOB_VARIABLE in os.environ and "runtime_resources" in Path.cwd().parts
    return (Path.home() if is_ray_job else Path()) / Path(name).expanduser()


def _fresh(request: Request) -> Plan:
    composer = Composer(request)
    composer.request = request = _with_experiments_sweep(composer)
    searched = {key: text for key, text in request.overrides.items() if sweeps.is_sweep(text)}
    fixed = {key: text for key, text in request.overrides.items() if key not in searched}
    if request.is_multirun and is_plug_in(composer.hydras_part(fixed), "sweeper"):
        composer.request = replace(request, overrides=fixed)
        # Any one value of each searched key will do here, in case others refer to it.
        placeholders = {key: "0" for key in searched if key.startswith("vars.")}
        first, jobs = composer.compose(placeholders | fixed), []
    else:
        grid, swept = sweeps.grid(request.overrides, request.is_multirun, composer)
        made = [
            new_job(composer, overrides, swept, number, request.is_multirun) for number, overrides in enumerate(grid)
        ]
        first, jobs, searched = made[0][1], [job for job, _ in made], {}
    if len({job.subfolder for job in jobs}) < len(jobs):
        raise InputError("hydra.sweep.subdir must give each job a folder of its own; leave it out")
    if not request.is_multirun and (is_plug_in(first.hydra, "launcher") or is_plug_in(first.hydra, "sweeper")):
        raise InputError("Hydra's launchers and sweepers act only on a multirun; add -m")
    name = first.sweep_folder if request.is_multirun else first.run_folder
    is_default = bool(DEFAULT_FOLDER.fullmatch(name)) and not any(key.endswith(".dir") for key in request.overrides)
    return Plan(composer, _lasting_path(name), is_default, request.is_multirun, first, tuple(jobs), searched)


def make_plan(request: Request) -> Plan:
    if (path := Path(request.overrides.get("experiment", "").strip("'\""))).suffix and path.is_file():
        overrides = request.overrides | {"experiment": quoted(path.stem)}
        request = replace(request, overrides=overrides, config_dirs=(*request.config_dirs, path.parent))
    return _resumed(request, request.resume) if request.resume else _fresh(request)


def checked(job: Job, folder: Path) -> Job:
    """The job without the entrants that do not load, or InputError if it cannot be played."""
    settings, entrants = job.settings.isolated(folder), job.settings.lineup.entrants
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
        settings = replace(settings, config=rest.config, lineup=rest.lineup).isolated(folder)
    entrants = replace(settings.lineup.entrants, hanging=checks.hanging_entrants(settings, job.stored, working_folder))
    settings = with_starts(replace(settings, lineup=replace(settings.lineup, entrants=entrants)), working_folder)
    uses = {name: use for name, use in loaded.items() if isinstance(use, FileUse) and name in settings.agents}
    return replace(job, settings=settings, uses=uses, notes=(*settings.notes, *notes))
