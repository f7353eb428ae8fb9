"""A table that grows as a folder of Parquet files, and stays few files.

A file is named FIRST-LAST-HASH.parquet: the numbers of the writes that it holds, and a hash that shows damage.
Merged files are written before their parts are removed, so a file whose numbers lie within another's is a leftover.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mnk.support.arrays import Flags
from mnk.support.files import write_whole
from pipeline.store.upgrades import upgraded_table

MERGED_AT_ONCE = 8  # so a run of a day, written every few seconds, stays under 40 files
FULL_BYTES = 32 << 20  # in memory; no merge goes past this


@dataclass(frozen=True)
class Part:
    path: Path
    first: int
    last: int
    size: int  # bytes in memory


def parquet_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    return sink.getvalue().to_pybytes()


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


class Parts:
    def __init__(self, folder: Path, schema: pa.Schema) -> None:
        self._folder, self._schema = folder, schema
        self._parts: list[Part] = []
        self._leftovers: list[Path] = []
        self.damaged: list[Path] = []

    def scan(self) -> Iterator[pa.Table]:
        """Each sound file's rows, oldest first. Notes the damaged ones, and changes nothing on disk."""
        self._parts, self._leftovers, self.damaged = [], list(self._folder.glob(".*.tmp")), []
        named = []
        for path in self._folder.glob("[!._]*"):
            if match := re.fullmatch(r"(\d+)-(\d+)-(\w+)\.parquet", path.name):
                named.append((int(match[1]), -int(match[2]), match[3], path))
            else:
                self.damaged.append(path)
        for first, minus_last, digest, path in sorted(named):
            if self._parts and -minus_last <= self._parts[-1].last:
                self._leftovers.append(path)
            elif _hash(content := path.read_bytes()) != digest:
                self.damaged.append(path)
            else:
                table = self._table(content)
                self._parts.append(Part(path, first, -minus_last, table.nbytes))
                yield table

    def _table(self, content: bytes) -> pa.Table:
        return upgraded_table(pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False), self._schema)

    def tidy(self) -> None:
        """After a scan, remove leftovers and put damaged files out of readers' sight."""
        for path in self._leftovers:
            path.unlink(missing_ok=True)
        for path in self.damaged:
            path.replace(path.with_name(f".damaged-{path.name}"))
        self._leftovers, self.damaged = [], []

    def _write(self, table: pa.Table, first: int, last: int) -> Part:
        content = parquet_bytes(table)
        path = self._folder / f"{first:08}-{last:08}-{_hash(content)}.parquet"
        write_whole(path, content)
        return Part(path, first, last, table.nbytes)

    def append(self, table: pa.Table) -> None:
        number = self._parts[-1].last + 1 if self._parts else 1
        self._parts.append(self._write(table, number, number))
        # Like carrying in a count: eight files of like age become one, so each row is rewritten only a few times.
        while len(tail := self._parts[-MERGED_AT_ONCE:]) == MERGED_AT_ONCE:
            writes = [part.last - part.first + 1 for part in tail]
            if writes[0] > 2 * writes[-1] or sum(part.size for part in tail) > FULL_BYTES:
                break
            merged = pa.concat_tables(self._table(part.path.read_bytes()) for part in tail)
            self._parts[-MERGED_AT_ONCE:] = [self._write(merged, tail[0].first, tail[-1].last)]
            for part in tail:
                part.path.unlink()

    def retain(self, keep: Callable[[pa.Table], list[bool] | Flags]) -> None:
        """Drop the rows for which `keep` is false, a file at a time, and bring older files to the present schema."""
        for index, part in enumerate(self._parts):
            table = self._table(content := part.path.read_bytes())
            if not np.all(mask := keep(table)) or pq.read_schema(pa.BufferReader(content)).names != self._schema.names:
                self._parts[index] = self._write(table.filter(mask), part.first, part.last)
                part.path.unlink()
