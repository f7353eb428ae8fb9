"""manifest.json: what a run is, and how far it got."""

import json
import platform
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from mnk.arena.scenario import STREAM_VERSION
from mnk.rules.board import Board, as_board
from mnk.support.errors import InputError
from pipeline.config.settings import Settings
from pipeline.store.files import write_whole

FORMAT_VERSION = 1
NAME = "manifest.json"
PACKAGES = ("mnk", "numpy", "numba", "scipy", "pandas", "pyarrow", "ray", "hydra-core")
Manifest = dict[str, Any]


def _versions() -> dict[str, str | None]:
    versions: dict[str, str | None] = {"python": platform.python_version()}
    for package in PACKAGES:
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            versions[package] = None
    return versions


def for_run(settings: Settings, earlier: Manifest | None) -> Manifest:
    """The manifest of a run that is about to play."""
    exact = {entry["scenario_id"]: entry["exact"] for entry in (earlier["scenarios"] if earlier else [])}
    return {
        "format_version": FORMAT_VERSION,
        "stream_version": STREAM_VERSION,
        "complete": False,
        "unfinished_reason": "interrupted",  # what is true if nothing more is ever written
        "config": settings.as_config(),
        "packages": _versions(),
        "agents": {name: agent.identity() for name, agent in settings.agents.items()},
        "scenarios": [
            {
                "scenario_id": scenario.id,
                "board": str(scenario.board),
                "agent_a": scenario.a.name,
                "agent_b": scenario.b.name,
                "exact": exact.get(scenario.id) if settings.exact else None,
            }
            for scenario in settings.scenarios()
        ],
    }


def for_multirun(jobs: Mapping[str, str]) -> Manifest:
    """`jobs` maps each job's folder to the overrides that set it apart."""
    entries = [{"folder": folder, "overrides": overrides} for folder, overrides in jobs.items()]
    return {"format_version": FORMAT_VERSION, "stream_version": STREAM_VERSION, "complete": False, "jobs": entries}


def boards_of(manifest: Manifest) -> dict[str, Board]:
    return {entry["scenario_id"]: as_board(entry["board"]) for entry in manifest["scenarios"]}


def write(folder: Path, manifest: Manifest) -> None:
    write_whole(folder / NAME, json.dumps(manifest, indent=1) + "\n")


def read(folder: Path) -> Manifest:
    path = folder / NAME
    if not path.is_file():
        raise InputError(f'"{folder}" is not a run folder: it has no {NAME}; name one such as outputs/DATE/TIME')
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f'"{folder}" has format_version {manifest["format_version"]}, and this mnk reads up to '
                f"{FORMAT_VERSION}; upgrade mnk"
            )
        needed = {"complete", "stream_version"} | (
            {"config", "agents", "scenarios"} if "jobs" not in manifest else set()
        )
        if needed - manifest.keys():
            raise KeyError
    except InputError:
        raise
    except (ValueError, KeyError, TypeError):
        raise InputError(f'"{path}" is damaged; restore it from a copy, or start a new run') from None
    return manifest
