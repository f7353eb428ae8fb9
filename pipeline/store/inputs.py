"""Copies of what a run needs and the user may not keep: its book of openings, and the code of a notebook's agents."""

import shutil
from pathlib import Path
from typing import Any

from mnk.agents.external.modules import PICKLED
from mnk.agents.external.python import Python
from mnk.agents.settings import split_target
from mnk.arena.openings import read_book
from mnk.arena.scenario import Book
from mnk.rules.board import Board
from pipeline.config.keys import Config, Plain
from pipeline.config.settings import Settings

INPUTS = "inputs"


def _copy_of(folder: Path, original: Path) -> Path:
    """A notebook's code lies in a folder that is named by its digest."""
    return folder.absolute().joinpath(INPUTS, *original.parts[-2 if original.suffix == PICKLED else -1 :])


def keep_inputs(folder: Path, settings: Settings) -> None:
    scripts = [agent for agent in settings.agents.values() if isinstance(agent, Python)]
    originals = [
        agent.files.path(agent.files.home) / agent.module for agent in scripts if agent.module.endswith(PICKLED)
    ]
    originals += [Path(str(settings.config.openings))] if settings.books else []
    for original in originals:
        if not (copy := _copy_of(folder, original)).exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, copy)


def _at_hand(folder: Path, original: str) -> str:
    copy = _copy_of(folder, Path(original))
    return str(copy) if copy.is_file() and not Path(original).is_file() else original


def with_inputs_at_hand(folder: Path, config: Plain) -> Plain:
    """A stored config that names the copy of each input that is gone."""
    agents: dict[str, Any] = {}
    for name, keys in config["agents"].items():
        file = split_target(keys.get("python", ""))[0]
        is_pickled = file.endswith(PICKLED)
        agents[name] = keys | {"python": keys["python"].replace(file, _at_hand(folder, file))} if is_pickled else keys
    book = config.get("openings")
    return config | {"agents": agents, "openings": book and _at_hand(folder, book)}


def stored_book(folder: Path, config: Config, board: Board) -> Book | None:
    if not config.openings or config.openings == "balanced":
        return None
    copy = _copy_of(folder, Path(config.openings))
    return read_book(copy if copy.is_file() else Path(config.openings), board)
