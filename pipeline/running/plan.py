"""From a request to jobs. Everything that can be refused is refused here, before a folder is made or Ray starts."""

import json
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mnk.arena import supervisor
from mnk.arena.openings import check_openings
from mnk.arena.scenario import STREAM_VERSION
from mnk.support.errors import InputError
from pipeline.config.arguments import Request
from pipeline.config.compose import compose
from pipeline.config.settings import Settings
from pipeline.config.validate import validate
from pipeline.running.exact import check_exact
from pipeline.store import manifest

DEFAULT_FOLDER = re.compile(r"outputs/[\d-]{10}/[\d-]{8}")
FIXED_KEYS = ("seed", "first", "opening_moves", "boards", "matchups", "move_timeout")


@dataclass(frozen=True)
class Job:
    settings: Settings
    subfolder: str  # of the plan's folder; empty in a single run
    overrides: str  # those that set it apart in a multirun
    stored: manifest.Manifest | None  # when it is resumed


@dataclass(frozen=True)
class Plan:
    folder: Path
    has_default_folder: bool
    is_multirun: bool
    jobs: tuple[Job, ...]

    @property
    def is_resumed(self) -> bool:
        return self.jobs[0].stored is not None


def check_stream(stored: manifest.Manifest) -> None:
    if stored["stream_version"] != STREAM_VERSION:
        raise InputError(
            f"the run was played with stream_version {stored['stream_version']} and this mnk has {STREAM_VERSION}, so "
            "its games would differ; start a new run (mnk-report still reads this one)"
        )


def check_unchanged(settings: Settings, stored: manifest.Manifest) -> None:
    """Refuse, by name, anything that would mix other games into a stored run."""
    config, mend = settings.as_config(), "or start a new run"
    for key in FIXED_KEYS:
        was, now = stored["config"][key], config[key]
        if (set(was) != set(now)) if isinstance(was, list) else was != now:
            raise InputError(f"{key} cannot change in a stored run: it is {was}, not {now}; leave it out, {mend}")
    for name, agent in settings.agents.items():
        was, now = stored["agents"][name], json.loads(json.dumps(agent.identity()))
        for key in sorted(was.keys() | now.keys(), key=lambda key: key == "files"):
            if was.get(key) != now.get(key):
                change = "its files differ" if key == "files" else f"{key} was {was.get(key)} and is now {now.get(key)}"
                raise InputError(f'agent "{name}" has changed since the run began: {change}; restore it, {mend}')


def _resumed(request: Request, folder: Path) -> Plan:
    if len(request.jobs) > 1 or any(key.startswith("hydra") for key in request.jobs[0]):
        raise InputError("resume carries on in the run's own folder; leave out sweeps and hydra.* keys")
    top = manifest.read(folder)
    jobs = []
    for entry in top.get("jobs", [{"folder": "", "overrides": ""}]):
        stored = manifest.read(folder / entry["folder"])
        check_stream(stored)
        settings = validate(compose(request.jobs[0], request.config_dir, stored["config"]))
        check_unchanged(settings, stored)
        jobs.append(Job(settings, entry["folder"], entry["overrides"], stored))
    return Plan(folder, False, "jobs" in top, tuple(jobs))


def _fresh(request: Request) -> Plan:
    jobs = []
    folders: Mapping[str, Any] = {}
    for number, overrides in enumerate(request.jobs):
        config = compose(overrides, request.config_dir, number=number)
        folders = folders or config["folders"]
        subfolder = config["folders"]["job"] if request.is_multirun else ""
        jobs.append(
            Job(validate(config), subfolder, " ".join(f"{key}={overrides[key]}" for key in request.swept), None)
        )
    subfolders = {Path(job.subfolder) for job in jobs}
    if request.is_multirun and (len(subfolders) < len(jobs) or any(len(path.parts) != 1 for path in subfolders)):
        raise InputError("hydra.sweep.subdir must give each job a folder of its own; leave it out")
    folder = folders["sweep" if request.is_multirun else "run"]
    is_default = bool(DEFAULT_FOLDER.fullmatch(folder)) and not any(key.endswith(".dir") for key in request.jobs[0])
    return Plan(Path(folder).expanduser(), is_default, request.is_multirun, tuple(jobs))


def check_playable(settings: Settings) -> list[str]:
    """Raise InputError if it is not; otherwise return what the user should be told."""
    for agent in settings.agents.values():
        for board in settings.boards:
            agent.check(board)
    notes = [*settings.notes, *check_exact(settings)]
    for scenario in {scenario.board: scenario for scenario in settings.scenarios()}.values():
        check_openings(scenario)
    try:
        for agent in settings.agents.values():
            supervisor.check_loads(agent, settings.move_timeout)
    finally:
        supervisor.close(threading.get_ident())
    return notes


def make_plan(request: Request) -> Plan:
    return _resumed(request, request.resume) if request.resume else _fresh(request)
