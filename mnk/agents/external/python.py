"""A user's Python code: `choose(state, rng)` or `choose_many(view)`, a Kaggle agent, or any function through a call."""

import ast
import functools
import importlib.machinery
import importlib.util
import inspect
import json
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from mnk.agents.base import Agent, Keys, refuse_unknown
from mnk.agents.external import sources
from mnk.agents.external.base import COMMON_KEYS, ExternalAgent, common_fields
from mnk.agents.external.calls import Call, Layout, own_names, parse_call
from mnk.agents.external.choosers import build_chooser
from mnk.agents.external.files import INSTALLED, Files, existing_file, local_needs, module_sources, named_files
from mnk.agents.external.kaggle import Kaggle, is_kaggles, last_callable
from mnk.agents.external.modules import (
    ARCHIVES,
    PICKLED,
    PYTHON_FILES,
    import_user_module,
    pickled_from_main,
    run_file,
    unpacked_submission,
)
from mnk.agents.faults import does_not_load
from mnk.agents.settings import split_target
from mnk.rules.board import Board, Chooser
from mnk.support import values
from mnk.support.errors import InputError, suggest

CODE_FILES = (*PYTHON_FILES, PICKLED)
CALL_KEYS = ["call", "marks", "bottom_up"]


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


def is_file_name(module: str) -> bool:
    return module.lower().endswith(PYTHON_FILES) or os.sep in module or "/" in module


def read_layout(key: str, config: Keys) -> Layout:
    marks = config.get("marks", Layout.marks)
    is_plain = isinstance(marks, list | tuple) and all(isinstance(mark, str | int | float | None) for mark in marks)
    if not is_plain or len(marks) != 3 or len(set(marks)) != 3:
        examples = """as in [0,1,2] or "[' ',x,o]\""""
        raise InputError(
            f"{key}marks needs three different values, for a free cell and the first and second mover, {examples}"
        )
    return Layout(tuple(marks), values.switch(f"{key}bottom_up", config.get("bottom_up", False)))


@dataclass(frozen=True)
class Python(ExternalAgent):
    kind = "python"
    is_installed: bool
    module: str  # or a file's name
    package: tuple[str, ...]  # that the file lies in, if it is imported as a part of that
    attribute: str  # empty with a call, and for Kaggle's way
    call: str
    layout: Layout
    settings: str  # as JSON, which can be hashed

    @classmethod
    def from_config(cls, name: str, config: Keys) -> Agent:
        refuse_unknown(name, config, ["python", "settings", "path", *CALL_KEYS, *COMMON_KEYS])
        key, settings = f"agents.{name}.python", config.get("settings", {})
        if not isinstance(settings, dict):
            raise InputError(f"agents.{name}.settings needs names, as in agents.{name}.settings.depth=3")
        module, attribute, call = _target_of(name, config)
        if module == "__main__":
            module = str(pickled_from_main(key, (attribute or call).partition(".")[0].partition("(")[0]))
        if module.lower().endswith(ARCHIVES):
            module = str(unpacked_submission(key, existing_file(key, module)))
        folder: Path | None
        package: tuple[str, ...] = ()
        if is_file_name(module):
            path = existing_file(key, module)
            folder, module, package, found = path.parent, path.name, sources.package_of(path), [path]
            attribute = attribute or ("" if call else sources.interface_of(path))
        elif attribute or call:
            folder = _find_module(key, module, config.get("path"))
            found = module_sources(folder, module.partition(".")[0]) if folder else []
        else:
            raise InputError(f'{key} needs a file, or a name in it as in bot.py:choose, not "{config["python"]}"')
        code, data = local_needs(folder, found, package) if folder else (set(), set())
        extras, common = common_fields(name, config)
        given = named_files(settings, (Path.cwd(), folder or Path.cwd()), with_folders=True)
        files = Files.of([*code, *extras], given, data, folder, levels_up=max(len(package) - 1, 0))
        encoded, layout = json.dumps(settings, sort_keys=True, default=str), read_layout(f"agents.{name}.", config)
        return cls(name, files, not folder, module, package, attribute, call, layout, encoded, **common)

    @property
    def is_tried_first(self) -> bool:
        return not self.attribute

    @property
    def may_be_unavailable(self) -> bool:
        code = (self.files.path(name).read_bytes() for name in self.files.deciding if name.endswith(CODE_FILES))
        return bool(self.concurrency) or self.is_installed or any(b"Unavailable" in text for text in code)

    def _folder(self) -> Path:
        return self.files.path(self.files.home)

    @property
    def main_file(self) -> Path | None:
        return None if self.is_installed else self._folder() / self.module

    def _call_keys(self) -> Keys:
        return (
            {"call": self.call, "marks": list(self.layout.marks), "bottom_up": self.layout.bottom_up}
            if self.call
            else {}
        )

    def config(self) -> Keys:
        is_file = self.module in (Path(name).name for name in self.files.deciding)
        module = str(self._folder() / self.module) if is_file else self.module
        source: Keys = {"python": f"{module}:{self.attribute}" if self.attribute else module}
        source |= {} if is_file or self.is_installed else {"path": str(self._folder())}
        settings = json.loads(self.settings)
        return source | self._call_keys() | ({"settings": settings} if settings else {}) | super().config()

    def identity(self) -> Keys:
        facts = {"python": f"{self.module}:{self.attribute}", "settings": self.settings, "files": self.files.digest}
        return facts | self._call_keys()

    def _target(self, module: ModuleType) -> Any:
        target = module
        for part in self.attribute.split("."):
            if not hasattr(target, part):
                known = [name for name in dir(target) if callable(getattr(target, name)) and name[0] != "_"]
                raise does_not_load(f'{self.module} has no "{part}"; {suggest(part, known) if known else "define it"}')
            target = getattr(target, part)
        return target

    def _kaggle(self, module: ModuleType, board: Board) -> Kaggle:
        def pick(module: ModuleType) -> Any:
            return self._target(module) if self.attribute else last_callable(module)

        path = self._folder() / self.module
        if not (tree := sources.parse_file(path)) or not sources.keeps_state(tree):
            return Kaggle(pick(module), board, str(path))
        reads_step = bool(re.search(r"""\.step\b|['"]step['"]""", ast.unparse(tree)))
        return Kaggle(pick(module), board, str(path), lambda: pick(run_file(path, module.__name__)), reads_step)

    def chooser(self, board: Board) -> Chooser:
        wanted = own_names(self.call) if self.call else tuple(filter(None, self.attribute.split(".")[:1]))
        module = import_user_module(self._folder(), self.module, self.package, wanted)
        if self.call:
            return Call(self.call, module, self.layout)
        if not self.attribute or is_kaggles(self._target(module)):
            return self._kaggle(module, board)
        return _built_once(self, module)

    def problems(self, chooser: Chooser) -> list[str]:
        return chooser.problems() if isinstance(chooser, Kaggle) else []

    def advice(self, board: Board, gave_illegal_moves: bool) -> str:
        form = f"It must answer with {'a column' if board.variant.has_gravity else '(row, column)'} from 0"
        if self.call:
            return (
                f"{form}; check its call, marks and bottom_up"
                if gave_illegal_moves
                else f"It was called as {self.call}"
            )
        defined = sources.definitions((sources.parse_file(self._folder() / self.module) or ast.Module([], [])).body)
        names = [name for name, node in defined.items() if isinstance(node, sources.Function | ast.ClassDef | ast.Call)]
        played = f"As on Kaggle, the file's last function was played{f', which is {names[-1]}' if names else ''}"
        return f"{played}. {form}" if gave_illegal_moves else played


def _target_of(name: str, config: Keys) -> tuple[str, str, str]:
    """The file or module; the name in it; and the call, in its one spelling."""
    key = f"agents.{name}"
    module, target = split_target(str(config["python"]))
    if "(" not in target and "call" not in config:
        if stray := [call_key for call_key in CALL_KEYS if call_key in config]:
            raise InputError(
                f"{key}.{stray[0]} has no effect without a call, as in {key}.call='get_move(board, player)'"
            )
        return module, target, ""
    if target and "call" in config:
        raise InputError(f"{key} has both a call and {target}; give the file alone beside the call")
    if config.get("settings"):
        raise InputError(
            f"{key} has a call, which takes no settings; write them into it, as in get_move(board, depth=3)"
        )
    return module, "", ast.unparse(parse_call(f"{key}.call", target or str(config["call"])))


@functools.cache
def _built_once(agent: Python, module: ModuleType) -> Callable[..., Any]:
    """Once a process, whatever the boards, so that a model loads once."""
    return build_chooser(agent._target(module), json.loads(agent.settings), f"{agent.module}:{agent.attribute}")


@dataclass(frozen=True, eq=False)
class Live(Agent):
    """A function or object of the caller's, which runs in the caller's process."""

    kind, is_external = "live", True
    target: Any

    def identity(self) -> Keys:
        return {"live": getattr(self.target, "__qualname__", type(self.target).__qualname__)}

    @functools.cached_property
    def may_be_unavailable(self) -> bool:
        try:
            return "Unavailable" in inspect.getsource(inspect.getmodule(self.target) or self.target)
        except (OSError, TypeError):  # as in a notebook
            return True

    @functools.cached_property
    def _built(self) -> Callable[..., Any]:
        return build_chooser(self.target, {}, f"__main__:{self.identity()['live']}")

    def chooser(self, board: Board) -> Chooser:
        return Kaggle(self.target, board) if is_kaggles(self.target) else self._built

    def problems(self, chooser: Chooser) -> list[str]:
        return chooser.problems() if isinstance(chooser, Kaggle) else []
