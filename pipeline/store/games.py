"""Recorded games as Parquet rows, and back."""

from collections import Counter
from collections.abc import Iterable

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


def find_games(
    tables: Iterable[pa.Table], scenario_id: str, numbers: range, outcome: int | None, most: int
) -> tuple[list[Game], int]:
    """The first `most` of such games by their number, and how many there are."""
    wanted = (
        (pc.field("scenario_id") == scenario_id)
        & (pc.field("game") >= numbers.start)
        & (pc.field("game") < numbers.stop)
    )
    wanted = wanted if outcome is None else wanted & (pc.field("outcome") == OUTCOMES[outcome])
    first, count = SCHEMA.empty_table(), 0
    for table in tables:
        found = table.filter(wanted)
        first, count = pa.concat_tables([first, found]).sort_by("game").slice(0, most), count + len(found)
    games = [
        Game(
            row["game"],
            SIDES.index(row["first"]),
            OUTCOMES.index(row["outcome"]),
            tuple(row["moves"]),
            row["forfeited"],
        )
        for row in first.to_pylist()
    ]
    return games, count
