"""The files in a folder or a zip, with the zips inside those opened too. Nothing here writes to disk."""

import functools
import io
import os
import re
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from mnk.agents.external.files import NOT_COPIED
from mnk.support.errors import InputError, printable
from mnk.support.text import megabytes

MAX_EXPORT_BYTES, MAX_EXPORT_FILES = 2 * 10**9, 200_000
MAX_SUBMISSION_BYTES, MAX_SUBMISSION_FILES = 100 * 10**6, 5000
MAX_ZIP_DEPTH, MAX_FOLDER_DEPTH, MAX_NAME_BYTES = 3, 20, 200
CLUTTER = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.ipynb_checkpoints|.*\.pyc", re.IGNORECASE)
UNREADABLE = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError)
MARKER = ".mnk-grade"  # in a folder of grades
Parts = tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    parts: Parts  # its path, with nothing in it that could lead out of a folder
    size: int
    age: tuple[float, ...]  # the newer, the greater
    read: Callable[[], bytes]


def _safe(name: str) -> Parts:
    """Empty for a file that is no part of anyone's work."""
    parts = [printable(unicodedata.normalize("NFC", part)).replace(":", "_") for part in re.split(r"[/\\]", name)]
    parts = [part for part in parts if part.strip(". ")]
    return () if any(part in NOT_COPIED or CLUTTER.fullmatch(part) for part in parts) else tuple(parts)


def _zip_entries(file: Path | IO[bytes]) -> Iterator[Entry]:
    try:
        archive = zipfile.ZipFile(file, metadata_encoding="utf-8")  # which macOS writes without saying so
    except UnicodeDecodeError:
        archive = zipfile.ZipFile(file)
    for member in archive.infolist():
        if (parts := _safe(member.filename)) and not member.filename.endswith(("/", "\\")):
            age = (time.mktime((*member.date_time, 0, 0, 0)),)
            yield Entry(parts, member.file_size, age, functools.partial(archive.read, member))


def _folder_entries(folder: Path) -> Iterator[Entry]:
    """Links are not followed, except for those that stand for whole submissions."""
    for top in sorted(folder.iterdir()):
        walk = os.walk(top) if top.is_dir() else [(str(folder), [], [top.name])]
        for parent, folders, names in walk:
            if MARKER in names:
                folders.clear()
                continue
            folders[:] = sorted(set(folders) - NOT_COPIED)
            for path in (Path(parent, name) for name in sorted(names)):
                parts = _safe(str(path.relative_to(folder)))
                if parts and path.is_file() and (path == top or not path.is_symlink()):
                    yield Entry(parts, path.stat().st_size, (path.stat().st_mtime,), path.read_bytes)


def _check_size(entries: list[Entry], what: str, most_bytes: int, most_files: int) -> None:
    if sum(entry.size for entry in entries) > most_bytes or len(entries) > most_files:
        limit = f"{megabytes(most_bytes)} or {most_files:,} files"
        raise InputError(f"{what} passes the limit of {limit}; take out what the agents do not need")


def entries_of(path: Path) -> list[Entry]:
    """Of a folder, without any folder of grades in it; of a zip; or of one file."""
    try:
        if path.is_dir():
            entries = list(_folder_entries(path))
        elif path.suffix.lower() == ".zip":
            entries = list(_zip_entries(path))
        else:
            entries = [Entry(_safe(path.name), path.stat().st_size, (0,), path.read_bytes)]
    except UNREADABLE as error:
        raise InputError(
            f'cannot read "{path}" ({getattr(error, "strerror", None) or error}); give a zip or a folder'
        ) from None
    _check_size(entries, f'"{path}"', MAX_EXPORT_BYTES, MAX_EXPORT_FILES)
    return entries


def read_entry(entry: Entry) -> bytes:
    try:
        return entry.read()
    except UNREADABLE as error:
        raise InputError(
            f'"{PurePosixPath(*entry.parts)}" cannot be read ({type(error).__name__}); hand it in again'
        ) from None


def with_zips_opened(entries: list[Entry]) -> list[Entry]:
    """One submission's files, where each zip has become a folder. InputError past a limit."""
    for depth in range(MAX_ZIP_DEPTH + 1):
        _check_size(entries, "it", MAX_SUBMISSION_BYTES, MAX_SUBMISSION_FILES)
        zips = [entry for entry in entries if entry.parts[-1].lower().endswith(".zip")]
        if zips and depth == MAX_ZIP_DEPTH:
            raise InputError(f"it has zips inside zips more than {MAX_ZIP_DEPTH} deep; pack it once")
        entries = [entry for entry in entries if not entry.parts[-1].lower().endswith(".zip")]
        for outer in zips:
            folder = (*outer.parts[:-1], outer.parts[-1][: -len(".zip")].strip(". ") or "zip")
            try:
                inside = list(_zip_entries(io.BytesIO(read_entry(outer))))
            except UNREADABLE:
                raise InputError(f'"{outer.parts[-1]}" is not a zip that can be opened; hand it in again') from None
            entries += [replace(entry, parts=folder + entry.parts, age=outer.age + entry.age) for entry in inside]
    if any(
        len(entry.parts) > MAX_FOLDER_DEPTH or len(max(map(str.encode, entry.parts), key=len)) > MAX_NAME_BYTES
        for entry in entries
    ):
        raise InputError(
            f"it has folders more than {MAX_FOLDER_DEPTH} deep, or a name of over {MAX_NAME_BYTES} letters; tidy it"
        )
    return entries


def without_wrapper(entries: list[Entry]) -> list[Entry]:
    """Without the folder that all of them lie in, if there is one."""
    is_wrapped = len({entry.parts[0] for entry in entries}) == 1 and all(len(entry.parts) > 1 for entry in entries)
    return [replace(entry, parts=entry.parts[1:]) for entry in entries] if is_wrapped else entries
