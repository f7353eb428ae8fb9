"""Importing a user's code, in the process that it has to itself."""

import contextlib
import functools
import importlib
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from mnk.agents.external.files import OUR_PACKAGES

_folders: set[Path] = set()


@functools.cache
def import_user_module(folder: Path, name: str) -> ModuleType:
    """Import `name`, which is a module or the name of a file, with `folder` first on the path."""
    sys.dont_write_bytecode = True  # bytecode in the user's folder goes stale on a quick edit
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    _folders.add(folder)
    path = folder / name
    if not path.is_file():
        return importlib.import_module(name)
    is_taken = path.stem in sys.modules or path.stem in sys.stdlib_module_names
    name = f"agent_{path.stem}" if is_taken else path.stem
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        exec(loader.source_to_code(path.read_bytes(), str(path)), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


@contextlib.contextmanager
def users_modules_hidden() -> Iterator[None]:
    """For imports of ours: a user's coverage.py or yaml.py must not stand in for a library that Numba looks for."""
    path = sys.path[:]
    hidden = {
        name: module
        for name, module in sys.modules.copy().items()
        if name not in OUR_PACKAGES
        and str(getattr(module, "__dict__", {}).get("__file__")).startswith(
            tuple(f"{own}{os.sep}{name}" for own in _folders)
        )
    }
    sys.path[:] = [entry for entry in path if Path(entry) not in _folders]
    for name in hidden:
        del sys.modules[name]
    try:
        yield
    finally:
        sys.path[:] = path
        sys.modules.update(hidden)
