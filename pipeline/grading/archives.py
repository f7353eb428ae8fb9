"""The files in a folder or an archive. Nothing here writes to disk."""

import functools
import io
import lzma
import os
import re
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from mnk.agents.external.files import NOT_COPIED
from mnk.support.errors import InputError, printable
from mnk.support.text import megabytes

MAX_EXPORT_BYTES, MAX_EXPORT_FILES = 2 * 10**9, 200_000
MAX_SUBMISSION_BYTES, MAX_SUBMISSION_FILES = 100 * 10**6, 5000
CLUTTER = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.ipynb_checkpoints", re.IGNORECASE)
ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
UNREADABLE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)
MARKER = ".mnk-grade"  # in a folder of grades
Parts = tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    """A file. One whose name is empty only shows that its folder is there."""

    parts: Parts  # its path, with nothing in it that could lead out of a folder
    size: int = 0
    source: Callable[[], bytes] = bytes

    @property
    def name(self) -> str:
        return self.parts[-1]

    def at(self, *parts: str) -> "Entry":
        return replace(self, parts=parts)

    def read(self) -> bytes:
        try:
            return self.source()
        except NotImplementedError:
            cause = "is packed by a method that cannot be read here, such as Deflate64"
        except RuntimeError:
            cause = "is locked with a password"
        except UNREADABLE:
            cause = "is damaged"
        raise InputError(f'"{self.name}" {cause}; hand it in again, as a plain zip')


def _entry(path: str, size: int, source: Callable[[], bytes]) -> Entry:
    """A folder, and a file that is no part of anyone's work, give only the entry of the folder around them."""
    parts = [printable(unicodedata.normalize("NFC", part)).replace(":", "_") for part in re.split(r"[/\\]", path)]
    parts = [part for part in parts if part.strip(". ")]
    for depth, part in enumerate(parts):
        if part in NOT_COPIED or CLUTTER.fullmatch(part):
            return Entry((*parts[:depth], ""))
    return Entry((*parts, "")) if path.endswith(("/", "\\")) or not parts else Entry(tuple(parts), size, source)


def _zip_entries(file: Path | IO[bytes]) -> Iterator[Entry]:
    try:
        archive = zipfile.ZipFile(file, metadata_encoding="utf-8")  # which macOS writes without saying so
    except UnicodeDecodeError:
        archive = zipfile.ZipFile(file)
    for member in archive.infolist():
        yield _entry(member.filename, member.file_size, functools.partial(archive.read, member))


def _tar_entries(file: IO[bytes]) -> Iterator[Entry]:
    """The files of a tar archive. It has no list of them, so they are read at once, as far as the limit."""
    size = 0
    with tarfile.open(fileobj=file) as archive:
        for count, member in enumerate(archive, 1):
            size += member.size
            _check_size(size, count, "it", MAX_SUBMISSION_BYTES, MAX_SUBMISSION_FILES)
            if member.isfile() and (content := archive.extractfile(member)):
                yield _entry(member.name, member.size, io.BytesIO(content.read()).getvalue)


def _folder_entries(folder: Path) -> Iterator[Entry]:
    """Links are not followed, except for those that stand for whole submissions."""
    for top in sorted(folder.iterdir()):
        walk = os.walk(top) if top.is_dir() else [(str(folder), [], [top.name])]
        for parent, folders, names in walk:
            if MARKER in names:
                folders.clear()
                continue
            folders[:] = sorted(set(folders) - NOT_COPIED)
            yield _entry(f"{Path(parent).relative_to(folder)}/", 0, bytes)
            for path in (Path(parent, name) for name in sorted(names)):
                if path.is_file() and (path == top or not path.is_symlink()):
                    yield file_entry(path, folder)


def file_entry(path: Path, folder: Path) -> Entry:
    return _entry(str(path.relative_to(folder)), path.stat().st_size, path.read_bytes)


def _check_size(size: int, files: int, what: str, most_bytes: int, most_files: int) -> None:
    if size > most_bytes or files > most_files:
        limit = f"{megabytes(most_bytes)} or {most_files:,} files"
        raise InputError(f"{what} passes the limit of {limit}; take out what the agents do not need")


def check_submission_size(entries: list[Entry]) -> None:
    _check_size(sum(entry.size for entry in entries), len(entries), "it", MAX_SUBMISSION_BYTES, MAX_SUBMISSION_FILES)


def entries_of(path: Path) -> list[Entry]:
    """The files of a zip, or of a folder without any folder of grades in it."""
    try:
        found = _folder_entries(path) if path.is_dir() else _zip_entries(path)
        entries = list({entry.parts: entry for entry in found if entry.parts != ("",)}.values())
    except (*UNREADABLE, NotImplementedError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f'cannot read "{path}" ({reason}); give a zip or a folder') from None
    _check_size(sum(entry.size for entry in entries), len(entries), f'"{path}"', MAX_EXPORT_BYTES, MAX_EXPORT_FILES)
    return entries


def entries_inside(archive: Entry) -> list[Entry]:
    """An archive's files, in a folder that is named after it."""
    folder = (*archive.parts[:-1], ARCHIVE.sub("", archive.name).strip(". ") or "archive")
    file = io.BytesIO(archive.read())
    try:
        entries = list(_zip_entries(file) if archive.name.lower().endswith(".zip") else _tar_entries(file))
    except InputError:
        raise
    except (*UNREADABLE, NotImplementedError):
        raise InputError(f'"{archive.name}" is not a zip or tar that can be opened; hand it in again') from None
    return [entry.at(*folder, *entry.parts) for entry in entries if entry.name]


def without_wrapper(entries: list[Entry]) -> list[Entry] | None:
    """The entries without the folder that all of them lie in. None if there is no such folder."""
    if len({entry.parts[0] for entry in entries}) != 1 or any(len(entry.parts) == 1 for entry in entries):
        return None
    return [entry.at(*entry.parts[1:]) for entry in entries if entry.parts[1]]
