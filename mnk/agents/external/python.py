"""A user's function `choose(state, rng)`, or a class whose instances have that method or `choose_many(view)`."""

import functools
import importlib.machinery
import importlib.util
import inspect
import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mnk.agents.base import Agent, Keys, refuse_unknown
from mnk.agents.external.base import COMMON_KEYS, ExternalAgent, common_fields
from mnk.agents.external.batched import Batched
from mnk.agents.external.files import Files, existing_file, local_needs, module_sources, named_files
from mnk.agents.external.modules import import_user_module
from mnk.agents.faults import does_not_load
from mnk.rules.board import Board, Chooser
from mnk.support.errors import InputError, suggest

INSTALLED = {"site-packages", "dist-packages"}


def _find_module(key: str, module: str, earlier_folder: str | None) -> Path | None:
    """The folder that holds a module, or None if it is installed and so expected wherever games are played."""
    top = module.partition(".")[0]
    if not all(part.isidentifier() for part in module.split(".")):
        raise InputError(f'{key}: there is no file "{module}"; write it as in bot.py:choose')
    folders = [*filter(None, [earlier_folder]), str(Path.cwd()), *sys.path]
    spec = importlib.machinery.PathFinder.find_spec(top, folders) or importlib.util.find_spec(top)
    if spec is None:
        raise InputError(f'{key}: there is no module "{module}" here or installed; a file is written as bot.py:choose')
    places = list(spec.submodule_search_locations or [spec.origin or ""])
    folder = Path(places[0]).absolute().parent
    return None if INSTALLED & set(folder.parts) or not module_sources(folder, top) else folder


@dataclass(frozen=True)
class Python(ExternalAgent):
    kind = "python"
    is_installed: bool
    module: str  # or a file's name
    attribute: str
    settings: str  # as JSON, which can be hashed

    @classmethod
    def from_config(cls, name: str, config: Keys) -> Agent:
        refuse_unknown(name, config, ["python", "settings", "path", *COMMON_KEYS])
        key, settings = f"agents.{name}.python", config.get("settings", {})
        module, _, attribute = (part.strip() for part in str(config["python"]).rpartition(":"))
        if not module or not all(part.isidentifier() for part in attribute.split(".")):
            raise InputError(f'{key} needs a file and a name in it, as in bot.py:choose, not "{config["python"]}"')
        if not isinstance(settings, dict):
            raise InputError(f"agents.{name}.settings needs names, as in agents.{name}.settings.depth=3")
        folder: Path | None
        if module.lower().endswith(".py") or os.sep in module or "/" in module:
            path = existing_file(key, module)
            folder, module, sources = path.parent, path.name, [path]
        else:
            folder = _find_module(key, module, config.get("path"))
            sources = module_sources(folder, module.partition(".")[0]) if folder else []
        code, data = local_needs(folder, sources) if folder else (set(), set())
        extras, common = common_fields(name, config)
        given = named_files(settings, (Path.cwd(), folder or Path.cwd()), with_folders=True)
        files = Files.of([*code, *extras], given, data, folder)
        encoded = json.dumps(settings, sort_keys=True, default=str)
        return cls(name, files, not folder, module, attribute, encoded, **common)

    def _folder(self) -> Path:
        return self.files.path(self.files.home)

    def config(self) -> Keys:
        if self.module in (Path(name).name for name in self.files.deciding):
            source = {"python": f"{self._folder() / self.module}:{self.attribute}"}
        else:
            source = {"python": f"{self.module}:{self.attribute}"}
            source |= {} if self.is_installed else {"path": str(self._folder())}
        settings = json.loads(self.settings)
        return source | ({"settings": settings} if settings else {}) | super().config()

    def identity(self) -> Keys:
        return {"python": f"{self.module}:{self.attribute}", "settings": self.settings, "files": self.files.digest}

    def _target(self) -> Any:
        target = import_user_module(self._folder(), self.module)
        for part in self.attribute.split("."):
            if not hasattr(target, part):
                known = [name for name in dir(target) if callable(getattr(target, name)) and name[0] != "_"]
                raise does_not_load(f'{self.module} has no "{part}"; {suggest(part, known) if known else "define it"}')
            target = getattr(target, part)
        return target

    def _checked_target(self) -> Any:
        target = self._target()
        if not (callable(target) or hasattr(target, "choose") or hasattr(target, "choose_many")):
            raise does_not_load(f'"{self.attribute}" is neither a function nor a class')
        if inspect.isclass(target) or inspect.isfunction(target):
            arguments = () if inspect.isclass(target) else ("view",) if _is_batched(target) else ("state", "rng")
            try:
                inspect.signature(target).bind(*arguments, **json.loads(self.settings))
            except TypeError as error:
                call = f"{self.attribute}({', '.join([*arguments, *json.loads(self.settings)])})"
                raise does_not_load(f"{call} cannot be called: {error}") from None
        return target

    def chooser(self, board: Board) -> Chooser:
        return _built_once(self)


@dataclass(frozen=True, eq=False)
class Live(Agent):
    """A function or object of the caller's, which runs in the caller's process."""

    kind, is_external = "live", True
    target: Any

    def identity(self) -> Keys:
        return {"live": getattr(self.target, "__qualname__", type(self.target).__qualname__)}

    @functools.cached_property
    def _built(self) -> Callable[..., Any] | Batched:
        return _build(self.target, {})

    def chooser(self, board: Board) -> Chooser:
        return self._built


def _is_batched(function: object) -> bool:
    return getattr(function, "__name__", "") == "choose_many"


def _build(target: Any, settings: Keys) -> Callable[..., Any] | Batched:
    if inspect.isclass(target):
        target, settings = target(**settings), {}
    choose = getattr(target, "choose_many", None) or getattr(target, "choose", target)
    bound = functools.partial(choose, **settings) if settings else choose
    return Batched(bound) if hasattr(target, "choose_many") or _is_batched(choose) else bound


@functools.cache
def _built_once(agent: Python) -> Callable[..., Any] | Batched:
    """Once a process, whatever the boards, so that a model loads once."""
    return _build(agent._checked_target(), json.loads(agent.settings))
