"""Importing a user's code, in the process that it has to itself."""

import functools
import importlib
import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from types import ModuleType


@functools.cache
def import_user_module(folder: Path, name: str) -> ModuleType:
    """Import `name`, which is a module or the name of a file, with `folder` first on the path."""
    sys.dont_write_bytecode = True  # bytecode in the user's folder goes stale on a quick edit
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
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
