"""Taking a folder for a run: it is writable, holds no other run, and has one driver at a time."""

import contextlib
import errno
import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from mnk.support.errors import InputError
from mnk.support.text import command_line
from pipeline.store import manifest
from pipeline.store.inputs import INPUTS

LOCK, LEASE, LEASE_SECONDS = ".lock", ".lease", 10.0
OUR_NAMES = (
    manifest.NAME,
    "batches",
    "games",
    "figures",
    "summary.*",
    "ratings.*",
    "standings.csv",
    "report.html",
    "report.md",
)


def _unwritable(path: Path, error: Exception) -> InputError:
    reason = getattr(error, "strerror", None) or error
    return InputError(f'cannot write to the folder "{path}" ({reason}); choose another with hydra.run.dir=FOLDER')


def _acquire(path: Path) -> filelock.BaseFileLock:
    """The system frees a lock when its holder dies. A file system without locks gets a lease, which then runs out."""
    lock: filelock.BaseFileLock = filelock.FileLock(path / LOCK, timeout=0, fallback_to_soft=False)
    try:
        lock.acquire()
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        lock = filelock.SoftFileLease(path / LEASE, lease_duration=LEASE_SECONDS, timeout=1.5 * LEASE_SECONDS)
        lock.acquire()
    return lock


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    try:
        lock = _acquire(path)
    except filelock.Timeout:
        raise InputError(f'"{path}" is in use by a running command; wait for it to end, or stop it') from None
    except OSError as error:
        raise _unwritable(path, error) from None
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def locked_output(path: Path) -> Iterator[None]:
    """The folder that --out names, made if need be."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f'cannot write to "{path}" ({error.strerror}); choose another --out') from None
    with locked(path):
        yield


def refuse_used(path: Path) -> None:
    if any(any(path.glob(name)) for name in OUR_NAMES):
        raise InputError(
            f'the folder "{path}" already holds a run or its files; '
            f"carry it on with resume={path}, or choose another with hydra.run.dir=FOLDER"
        )


def resume_command(path: Path) -> str:
    return command_line(["mnk-sweep", f"resume={path}"])


def remove_unused(path: Path, made: list[Path]) -> None:
    """Take away a new run that holds no game, with those of the folders `made` for it that are then empty."""
    for folder in [path, *(child for child in path.iterdir() if child in made)]:
        for name in (INPUTS, ".hydra") if folder in made else ():
            shutil.rmtree(folder / name, ignore_errors=True)
        for name in (manifest.NAME, LOCK):
            with contextlib.suppress(OSError):
                (folder / name).unlink()
    for folder in sorted(made, key=lambda folder: -len(folder.parts)):
        with contextlib.suppress(OSError):
            folder.rmdir()


def make_folder(path: Path, is_default: bool) -> Path:
    """Make the folder for a new run. A default name that is taken, as in the same second, gets a number."""
    for attempt in itertools.count(1):
        candidate = path if attempt == 1 else path.with_name(f"{path.name}-{attempt}")
        try:
            candidate.mkdir(parents=True, exist_ok=not is_default)
            break
        except (OSError, ValueError) as error:
            if not (is_default and candidate.is_dir()):
                raise _unwritable(path, error) from None
    return candidate
