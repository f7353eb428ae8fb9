"""What a confined process may reach: installed software, its own files, and a few variables of the environment."""

import functools
import json
import os
import stat
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from mnk.agents.external.files import INSTALLED
from mnk.agents.faults import PACKAGE
from mnk.support.folders import CACHE_VARIABLE, cache_folder

SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix", "/proc", "/sys")
# Of a folder such as ~/.local or ~/.cargo, whose other parts hold the user's data and passwords.
SOFTWARE_PARTS = ("bin", "shims", "lib", "lib64", "libexec", "include", "conf", "jmods", "versions", "plugins")
OPEN_TO_SUBMISSIONS = ("__init__.py", "rules", "support")
PASSED_ON = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH", "JAVA_HOME", "CUDA_VISIBLE_DEVICES")


@dataclass(frozen=True)
class Access:
    writable: tuple[Path, ...]
    readable: tuple[Path, ...]
    listable: tuple[Path, ...] = ()  # Python must list a folder to import from it, even if some of it is hidden


def environment() -> dict[str, str]:
    return {name: os.environ[name] for name in PASSED_ON if name in os.environ} | {CACHE_VARIABLE: str(cache_folder())}


@functools.cache
def _usual_python_path() -> list[str]:
    """The path of a Python to which no script, notebook or Ray has added its own folders."""
    show = "import json, sys; print(json.dumps(sys.path))"
    return json.loads(subprocess.run([sys.executable, "-I", "-c", show], capture_output=True, check=True).stdout)


def python_path() -> list[str]:
    """The folders of installed packages. A checkout of mnk is none, since people keep their work in it."""
    checkout, usual = Path(PACKAGE).parent, _usual_python_path()
    return [
        entry
        for entry in sys.path
        if INSTALLED & set(Path(entry).parts) or (entry in usual and Path(entry) != checkout)
    ]


def answers() -> list[str]:
    """All of mnk but its rules: what a graded submission must not borrow."""
    parts = [path for path in Path(PACKAGE).iterdir() if path.name not in OPEN_TO_SUBMISSIONS]
    return list(map(str, [*parts, Path(PACKAGE).with_name("pipeline"), *cache_folder().glob("kernels-*")]))


@functools.cache
def _private_settings() -> list[str]:
    """What not everyone may read in /etc, such as passwords, which the user may be able to."""
    paths = (Path(parent, name) for parent, folders, names in os.walk("/etc") for name in folders + names)
    return [str(path) for path in paths if not path.lstat().st_mode & stat.S_IROTH]


def _installation(programs: Path) -> list[Path]:
    """A folder of programs, with the libraries that belong to it."""
    if programs.name not in ("bin", "shims"):
        return [programs]
    if programs.is_relative_to(Path.home().resolve()) or Path.home().resolve().is_relative_to(programs.parent):
        return [programs.parent / name for name in SOFTWARE_PARTS]
    return [programs.parent]


def _without(path: Path, hidden: list[str]) -> Iterator[Path]:
    """Landlock can only allow, so a folder that holds a hidden one is allowed piece by piece."""
    prefix = os.path.join(path, "")  # noqa: PTH118
    inside = [other for other in hidden if other.startswith(prefix)]
    if str(path) in hidden or path.is_symlink():
        return
    if not inside:
        yield path
    elif os.access(path, os.R_OK):
        for entry in path.iterdir():
            yield from _without(entry, inside)


@functools.lru_cache(maxsize=8)
def _software(folders: tuple[str | Path, ...], hidden: tuple[str | Path, ...]) -> list[Path]:
    real_hidden = [*map(os.path.realpath, hidden), *_private_settings()]
    real_folders = {Path(os.path.realpath(folder)) for folder in folders}
    return [part for folder in real_folders for part in _without(folder, real_hidden)]


def software(programs: Iterable[Path], hidden: Iterable[str | Path]) -> list[Path]:
    """The installed software and all that `programs` need, less the home folder and the `hidden` ones within it."""
    on_path = [Path(folder).resolve() for folder in os.get_exec_path() if Path(folder).is_absolute()]
    linked = [program.resolve().parent for program in programs if program.resolve().parent.name == "bin"]
    installations = [part for folder in on_path + linked for part in _installation(folder)]
    python = [*_installation(Path(sys.base_prefix, "bin")), *_installation(Path(sys.prefix, "bin")), *python_path()]
    ours = [PACKAGE, Path(sys.prefix, "pyvenv.cfg"), *cache_folder().glob("kernels-*")]
    return _software((*SYSTEM_FOLDERS, *installations, *python, *ours), (Path.home(), cache_folder(), *hidden))
