"""Recorded games as Parquet rows, and back."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mnk.arena.batch import Batch
from mnk.rules.games import FAULT, FIRST, LENGTH, MOVES, OUTCOME, Game

SIDES, OUTCOMES = ["a", "b"], ["a", "b", "draw"]
SCHEMA = pa.schema(
    [
        ("scenario_id", pa.string()),
        ("game", pa.int64()),
        ("batch", pa.int64()),
        ("first", pa.string()),
        ("outcome", pa.string()),
        ("forfeited", pa.bool_()),
        ("moves", pa.list_(pa.int16())),
    ]
)


def to_table(scenario_id: str, batch: Batch) -> pa.Table:
    log = batch.log
    assert log is not None
    is_played = np.arange(log.shape[1] - MOVES) < log[:, LENGTH, None]
    offsets = np.concatenate([[0], np.cumsum(log[:, LENGTH], dtype=np.int64)]).astype(np.int32)
    columns = [
        pa.repeat(scenario_id, len(log)),
        batch.start + np.arange(len(log)),
        np.full(len(log), batch.start),
        pa.array(SIDES).take(log[:, FIRST]),
        pa.array(OUTCOMES).take(log[:, OUTCOME]),
        log[:, FAULT] != 0,
        pa.ListArray.from_arrays(offsets, log[:, MOVES:][is_played]),
    ]
    return pa.table(columns, schema=SCHEMA)


def batch_runs(table: pa.Table) -> list[tuple[str, int, int]]:
    """The scenario, the batch and the number of rows of each stretch of rows from one batch."""
    firsts = np.flatnonzero(table["game"].to_numpy() == table["batch"].to_numpy())
    ids, starts = (table[name].take(firsts).to_pylist() for name in ("scenario_id", "batch"))
    return list(zip(ids, starts, np.diff([*firsts, len(table)]).tolist(), strict=True))


def count_by_batch(tables: Iterable[pa.Table]) -> Counter[tuple[str, int]]:
    counts: Counter[tuple[str, int]] = Counter()
    for table in tables:
        for scenario_id, start, rows in batch_runs(table):
            counts[scenario_id, start] += rows
    return counts


def find_games(tables: Iterable[pa.Table], scenario_id: str, number: int | None, outcome: int | None) -> Iterator[Game]:
    wanted = pc.field("scenario_id") == scenario_id
    wanted = wanted if number is None else wanted & (pc.field("game") == number)
    wanted = wanted if outcome is None else wanted & (pc.field("outcome") == OUTCOMES[outcome])
    for table in tables:
        for rows in table.filter(wanted).to_batches(max_chunksize=1024):
            for row in rows.to_pylist():
                ends = SIDES.index(row["first"]), OUTCOMES.index(row["outcome"])
                yield Game(row["game"], *ends, tuple(row["moves"]), row["forfeited"])
