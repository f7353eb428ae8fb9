"""The one rule for all that a command writes for people.

It replaces only what it wrote itself for the same job, and keeps what a person added. A record of digests tells which
is which. A lone file that is in the way is refused; in a folder of ours it is set aside, so that the work goes on.
"""

import contextlib
import hashlib
import itertools
import json
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mnk.support.errors import InputError
from mnk.support.files import FileInUse, as_bytes, write_whole
from mnk.support.folders import cache_folder
from mnk.support.tables import Row, csv_text, merged, read_rows
from mnk.support.text import decoded

RECORD = ".written.json"


def _digest(content: bytes | str) -> str:
    return hashlib.sha256(as_bytes(content)).hexdigest()[:16]


@dataclass
class _Record:
    job: Any = None
    # By name. A digest is entered before its file is written and the last one stays, so a kill leaves no doubt.
    digests: dict[str, list[str]] = field(default_factory=dict)
    rows: dict[str, list[Row]] = field(default_factory=dict)  # of each table, without what people added
    texts: dict[str, str] = field(default_factory=dict)  # of each table, by which one that was cut short is known

    @classmethod
    def read(cls, path: Path) -> "_Record":
        try:
            return cls(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return cls()

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, json.dumps(asdict(self)))


def _record_path(path: Path) -> Path:
    return cache_folder() / "written" / f"{_digest(str(path.resolve()))}.json"


def job_of(path: Path) -> str | None:
    """The job for which an `OutputFile` was written."""
    return _Record.read(_record_path(path)).job


class OutputFile:
    """A file at a place that the user chose. Its record is in the cache, so without that it is never replaced."""

    def __init__(self, path: Path, job: str, mend: str) -> None:
        self.path, self._job, self._mend = path, job, mend

    def check(self, content: bytes | str | None = None) -> None:
        """Refuse to write where something would be lost."""
        if self.path.is_dir() or not self.path.parent.is_dir():
            raise InputError(f'cannot write "{self.path}"; name a file in a folder that exists')
        if self.path.is_file() and (found := self.path.read_bytes()) and found != as_bytes(content or ""):
            record = _Record.read(_record_path(self.path))
            if record.job != self._job or _digest(found) not in record.digests.get("", ()):
                raise InputError(f'"{self.path}" exists and holds something else, which would be lost; {self._mend}')

    def write(self, content: bytes | str) -> None:
        self.check(content)
        write_whole(self.path, content)
        with contextlib.suppress(OSError):
            _Record(self._job, {"": [_digest(content)]}).write(_record_path(self.path))


class OutputFolder:
    """A folder that a command fills, and holds the lock of. One of a release without the record is taken as it is."""

    def __init__(self, path: Path, note: Callable[[str], None], may_be_older: bool = True) -> None:
        self.path, self._note = path, note
        self._record, self._is_adopted = _Record.read(path / RECORD), may_be_older and not (path / RECORD).exists()

    @property
    def job(self) -> Any:
        """What the command said that its files are for."""
        return self._record.job

    def set_job(self, job: Any) -> None:
        self._record.job = job

    def _is_ours(self, name: str) -> bool:
        return self._is_adopted or _digest((self.path / name).read_bytes()) in self._record.digests.get(name, ())

    def _set_aside(self, name: str) -> None:
        path = self.path / name
        places = (path.with_stem(f"{path.stem} (kept {number})") for number in itertools.count(1))
        shutil.copy(path, place := next(place for place in places if not place.exists()))
        self._note(f'"{path}" held changes that would be lost, so they are kept in "{place.name}"')

    def _replace(self, files: Mapping[str, bytes | str]) -> None:
        digests = self._record.digests
        digests |= {name: [*digests.get(name, [])[-1:], _digest(content)] for name, content in files.items()}
        self._record.write(self.path / RECORD)
        for name, content in files.items():
            try:
                write_whole(self.path / name, content)
            except FileInUse as error:
                if name.endswith(".parquet"):  # programs trust these
                    raise
                self._note(f"{error}, and give the command again to bring it up to date")

    def write(self, files: Mapping[str, bytes | str]) -> None:
        """A file that a person has changed stays in its place for as long as we have nothing new for it."""
        news = {}
        for name, content in files.items():
            is_there, is_same = (
                (self.path / name).is_file(),
                self._record.digests.get(name, [])[-1:] == [_digest(content)],
            )
            if is_there and not self._is_ours(name) and not self._is_cut(name, content):
                if is_same:
                    continue
                self._set_aside(name)
            news[name] = content
        self._replace(news)

    def _is_cut(self, name: str, content: bytes | str) -> bool:
        return as_bytes(content).startswith((self.path / name).read_bytes())

    def has_written(self, subfolder: str) -> bool:
        return (
            any(name.startswith(f"{subfolder}/") for name in self._record.digests) and (self.path / subfolder).is_dir()
        )

    def remove_others(self, subfolder: str, kept: Collection[str]) -> None:
        self.remove([name for name in self._record.digests if name.startswith(f"{subfolder}/") and name not in kept])

    def remove(self, names: Collection[str]) -> None:
        """Remove those that we wrote earlier, unless a person has changed them."""
        for name in self._record.digests.keys() & set(names):
            if (self.path / name).is_file() and self._is_ours(name):
                (self.path / name).unlink()

    def _found_rows(self, name: str) -> list[Row]:
        if not (self.path / name).is_file():
            return []
        last = self._record.texts.get(name, "")
        return read_rows(
            last.lstrip("\ufeff") if self._is_cut(name, last) else decoded((self.path / name).read_bytes())
        )

    def rows(self, name: str, columns: Collection[str]) -> list[Row]:
        """Our own rows of a table. Without a record of them, they are those `columns` of the file's rows."""
        if name in self._record.rows:
            return self._record.rows[name]
        return [{column: row[column] for column in row if column in columns} for row in self._found_rows(name)]

    def write_table(self, name: str, rows: list[Row], key: Sequence[str]) -> list[Row]:
        """`key` names the columns that tell its rows apart. Returns the rows with what people did to them."""
        found, written = self._found_rows(name), self.rows(name, {column for row in rows for column in row})
        if all(key[0] in row for row in found):
            all_rows, is_whole = merged(written, found, rows, key)
        else:
            all_rows, is_whole = rows, False
        if not is_whole:
            self._set_aside(name)
        self._record.rows[name], self._record.texts[name] = [dict(row) for row in rows], csv_text(all_rows)
        self._replace({name: self._record.texts[name]})
        return all_rows
