"""Confines a process on Linux. Landlock guards files and signals, and a seccomp filter refuses sockets."""

import errno
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mnk.agents.faults import PACKAGE
from mnk.support.errors import InputError
from mnk.support.folders import cache_folder

LEAST_LANDLOCK = 3  # before this version, any file could be cut short
SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix", "/proc", "/sys")
DEVICES = ("null", "zero", "full", "random", "urandom", "nvidia*", "dri", "kfd")


@dataclass(frozen=True)
class Access:
    """What a process may reach, beside the installed software."""

    writable: tuple[Path, ...]
    readable: tuple[Path, ...]
    hidden: tuple[str, ...]  # even where they lie among the installed software


def why_unavailable() -> str | None:
    if sys.platform != "linux":
        return "it needs Linux"
    try:
        import py_landlock
        import pyseccomp  # noqa: F401

        version = py_landlock.get_abi_version()
    except Exception as error:  # each library has its own, and some are raised by the import
        return f"it needs Landlock in the kernel and libseccomp: {error}"
    return None if version >= LEAST_LANDLOCK else "it needs the Landlock of Linux 6.2 or later"


def check_available() -> None:
    if reason := why_unavailable():
        raise InputError(f"this system cannot give a sandbox ({reason}); leave it out, or use another machine")


def _software() -> set[Path]:
    programs = [Path(folder) for folder in os.get_exec_path() if Path(folder).is_absolute()]
    homes = [
        folder.parent for folder in programs if folder.name == "bin" and not Path.home().is_relative_to(folder.parent)
    ]
    python = [sys.prefix, sys.base_prefix, PACKAGE, *sys.path]
    folders: list[str | Path] = [*SYSTEM_FOLDERS, *programs, *homes, *python, *cache_folder().glob("kernels-*")]
    return {Path(os.path.realpath(folder)) for folder in folders}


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


def enter(access: Access) -> None:
    """For this process and all that it starts. It must have only one thread."""
    import pyseccomp
    from py_landlock import AccessFs, Landlock

    reading = AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.READ_DIR
    writing = ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK)
    of_a_file = AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.IOCTL_DEV
    hidden = [os.path.realpath(path) for path in access.hidden]
    software = [part for folder in _software() for part in _without(folder, hidden)]
    devices = [path for pattern in DEVICES for path in Path("/dev").glob(pattern)]
    landlock = Landlock(strict=False)  # an older kernel lacks rights that it does not restrict either
    for paths, rights in (([*software, *access.readable], reading), ([*devices, *access.writable], writing)):
        for path in filter(os.path.exists, paths):
            landlock.add_path_rule(path, access=rights if path.is_dir() else rights & of_a_file)
    landlock.apply()

    calls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for name in ("socket", "io_uring_setup"):  # the second can make sockets too
        calls.add_rule(pyseccomp.ERRNO(errno.EACCES), name)
    calls.load()
