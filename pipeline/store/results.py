"""Results as text under their keys, in one SQLite table. Only the driver writes it."""

import contextlib
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from mnk.support.errors import RunError

NAME = "results.sqlite"


class ResultStore:
    """Tasks' results by key, in SQLite, or without a folder in memory.

    It keeps the usual journal, since WAL mode fails on network folders.
    """

    def __init__(self, folder: Path | None) -> None:
        self._path = folder / NAME if folder else None
        with self._explained():
            try:
                self._open()
            except sqlite3.OperationalError:
                raise
            except sqlite3.DatabaseError:  # it is damaged, and all that it held can be worked out again
                assert self._path
                self.close()
                self._path.unlink()
                self._open()

    def _open(self) -> None:
        self._database = sqlite3.connect(self._path or ":memory:")
        self._database.execute("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT NOT NULL)")
        if self._database.execute("PRAGMA quick_check").fetchone() != ("ok",):
            raise sqlite3.DatabaseError

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise RunError(f'cannot keep results in "{self._path}" ({error}); mend that, and try again') from None

    def get(self, key: str) -> str | None:
        row = self._database.execute("SELECT result FROM results WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    def add(self, results: Mapping[str, str]) -> None:
        with self._explained(), self._database:
            self._database.executemany("REPLACE INTO results VALUES (?, ?)", results.items())

    def keep_only(self, keys: Collection[str]) -> None:
        others = [row for row in self._database.execute("SELECT key FROM results") if row[0] not in keys]
        with self._explained(), self._database:
            self._database.executemany("DELETE FROM results WHERE key = ?", others)

    def close(self) -> None:
        self._database.close()
