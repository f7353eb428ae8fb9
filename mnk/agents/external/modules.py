"""Importing a user's code, in the process that it has to itself, and taking code out of a notebook."""

import ast
import functools
import hashlib
import importlib
import importlib.machinery
import importlib.util
import linecache
import pickle
import sys
import tarfile
from pathlib import Path
from types import CodeType, ModuleType

from mnk.agents.external import notebooks
from mnk.agents.external.files import MAX_COPIED_BYTES, file_digest
from mnk.agents.external.sources import game_loop_line, read_python
from mnk.agents.faults import does_not_load
from mnk.support.errors import InputError, suggest
from mnk.support.files import write_whole
from mnk.support.folders import cache_folder

PICKLED = ".pickle"
PYTHON_FILES, ARCHIVES = (".py", notebooks.SUFFIX), (".tar.gz", ".tgz")
GUARD = "put that part under if __name__ == '__main__':"


def pickled_from_main(key: str, name: str) -> Path:
    """A file that holds what a notebook or the running script has under `name`, as it is now."""
    import cloudpickle

    defined = vars(sys.modules["__main__"])
    if name not in defined:
        known = [
            known
            for known, value in defined.items()
            if getattr(value, "__module__", "") == "__main__" and known[0] != "_"
        ]
        mend = suggest(name, known) if known else "run the cell that defines it"
        raise InputError(f'{key}: this notebook or script has no "{name}"; {mend}')
    try:
        content = cloudpickle.dumps({name: defined[name]})
    except Exception as error:
        raise InputError(f'{key}: "{name}" cannot be sent to another process ({error}); put it in a file') from None
    path = cache_folder() / "notebooks" / hashlib.sha256(content).hexdigest()[:24] / f"{name}{PICKLED}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)
    return path


def unpacked_submission(key: str, archive: Path) -> Path:
    """The main.py of a tar archive such as Kaggle takes, which is unpacked into the cache."""
    folder = cache_folder() / "archives" / file_digest(archive).hex()[:24]
    try:
        with tarfile.open(archive) as members:
            if sum(member.size for member in members) > MAX_COPIED_BYTES:
                raise tarfile.TarError("it holds over 1 GiB")
            members.extractall(
                folder, [member for member in members if not (folder / member.name).exists()], filter="data"
            )
    except (tarfile.TarError, EOFError, OSError) as error:
        raise InputError(f'{key}: "{archive.name}" cannot be unpacked ({error}); pack it again') from None
    if not (folder / "main.py").is_file():
        raise InputError(f'{key}: "{archive.name}" has no main.py at its top; unpack it and name the agent\'s file')
    return folder / "main.py"


@functools.cache
def _compiled(path: Path, wanted: tuple[str, ...]) -> CodeType:
    """A file's compiled code. A notebook keeps only what the `wanted` names need."""
    tree = ast.parse(source := read_python(path), str(path))
    if path.suffix.lower() == notebooks.SUFFIX:
        linecache.cache[str(path)] = len(source), None, source.decode().splitlines(True), str(path)  # for tracebacks
        tree = notebooks.without_trials(tree, wanted)
    if line := game_loop_line(tree):
        raise does_not_load(f"{path.name} starts a game of its own at line {line} when it is imported; {GUARD}")
    return compile(tree, str(path), "exec", dont_inherit=True)


def run_file(path: Path, name: str, wanted: tuple[str, ...] = ()) -> ModuleType:
    spec = importlib.util.spec_from_file_location(
        name, path, loader=importlib.machinery.SourceFileLoader(name, str(path))
    )
    assert spec
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        exec(_compiled(path, wanted), vars(module))
    except BaseException as error:
        del sys.modules[name]
        if isinstance(error, EOFError) and "reading a line" in str(error):
            raise does_not_load(f"{path.name} waits for input() when it is imported; {GUARD}") from None
        raise
    return module


def _import_package(folder: Path, package: tuple[str, ...]) -> str:
    """Returns the package's full name. Its top is found by its place, since that of a copy has another name."""
    top, name = [folder, *folder.parents][len(package) - 1], package[0].replace(".", "_")
    sys.path.insert(1, str(top.parent))
    if name in sys.modules:
        name = f"agent_{name}"
    spec = importlib.util.spec_from_file_location(name, top / "__init__.py", submodule_search_locations=[str(top)])
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    if (top / "__init__.py").is_file():
        spec.loader.exec_module(sys.modules[name])
    return importlib.import_module(".".join([name, *package[1:]])).__name__


@functools.cache
def import_user_module(
    folder: Path, name: str, package: tuple[str, ...] = (), wanted: tuple[str, ...] = ()
) -> ModuleType:
    """Import `name`, which is a module or the name of a file, with `folder` first on the path."""
    sys.dont_write_bytecode = True  # bytecode in the user's folder goes stale on a quick edit
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    path = folder / name
    if not path.is_file():
        return importlib.import_module(name)
    if path.suffix == PICKLED:
        sys.path.insert(0, str(Path.cwd()))  # as in the notebook
        vars(module := ModuleType(path.stem)).update(pickle.loads(path.read_bytes()))
        return module
    if package:
        full_name = f"{_import_package(folder, package)}.{path.stem}"
        return sys.modules.get(full_name) or run_file(path, full_name, wanted)
    is_taken = path.stem in sys.modules or path.stem in sys.stdlib_module_names
    return run_file(path, f"agent_{path.stem}" if is_taken else path.stem, wanted)
