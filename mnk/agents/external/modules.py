"""Importing users' code, so that two agents may each have their own `bot.py` and `helpers.py`."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType

from mnk.agents.external.files import Files

_loaded: dict[tuple[Files, Path, str], ModuleType] = {}
_users_files: set[str] = set()


def import_user_module(files: Files, folder: Path, name: str) -> ModuleType:
    """Import `name`, which is a module or the name of a file, with `folder` first on the path."""
    if (files, folder, name) not in _loaded:
        for known, module in list(sys.modules.items()):
            if vars(module).get("__file__") in _users_files if isinstance(module, ModuleType) else False:
                del sys.modules[known]
        _users_files.update(str(files.path(file)) for file in files.names)
        if files.is_copy:
            os.chdir(folder)  # where it finds its data files at home
        sys.dont_write_bytecode = True  # bytecode in the user's folder goes stale on a quick edit
        sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
        importlib.invalidate_caches()
        is_file = (folder / name).is_file()
        _loaded[files, folder, name] = _run_file(folder / name) if is_file else importlib.import_module(name)
    return _loaded[files, folder, name]


def _run_file(path: Path) -> ModuleType:
    is_taken = path.stem in sys.modules or path.stem in sys.stdlib_module_names
    name = f"agent_{path.stem}" if is_taken else path.stem
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    exec(loader.source_to_code(path.read_bytes(), str(path)), vars(module))
    return module
