"""Batches as Parquet rows, and back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

import numpy as np
import pyarrow as pa

from mnk.arena.batch import Batch
from mnk.arena.tally import Tally
from mnk.rules.board import Board
from mnk.rules.games import Game
from mnk.support.arrays import Counts

_COUNTS = ("start", "stop", "games", "wins_a", "wins_b", "draws", "forfeits_a", "forfeits_b")
SCHEMA = pa.schema(
    [
        ("scenario_id", pa.string()),
        *((name, pa.int64()) for name in _COUNTS),
        ("seconds_a", pa.float64()),
        ("seconds_b", pa.float64()),
        *((name, pa.list_(pa.int64())) for name in ("ends", "pairs", "fingerprints")),
        ("examples", pa.string()),
        ("overruns_a", pa.int64()),
        ("overruns_b", pa.int64()),
    ]
)


def _row(scenario_id: str, batch: Batch) -> tuple[object, ...]:
    tally, ends = batch.tally, batch.tally.ends.ravel()
    return (
        scenario_id,
        batch.start,
        batch.stop,
        batch.stop - batch.start,
        *tally.outcomes.tolist(),
        *tally.forfeits,
        *tally.seconds,
        ends[: ends.nonzero()[0][-1] + 1],
        tally.pairs.ravel(),
        tally.fingerprints,
        json.dumps([asdict(game) for game in tally.examples]),
        *tally.overruns,
    )


def to_table(batches: Sequence[tuple[str, Batch]]) -> pa.Table:
    columns = zip(*(_row(scenario_id, batch) for scenario_id, batch in batches), strict=True)
    return pa.table([list(column) for column in columns], schema=SCHEMA)


def _lists(column: pa.ChunkedArray) -> list[Counts]:
    array = column.combine_chunks()
    return np.split(array.values.to_numpy(), array.offsets.to_numpy()[1:-1])


def from_table(table: pa.Table, boards: Mapping[str, Board]) -> Iterator[tuple[str, Batch]]:
    if not len(table):
        return
    rows = table.drop_columns(["ends", "pairs"]).to_pylist()
    for row, stored_ends, pairs in zip(rows, _lists(table["ends"]), _lists(table["pairs"]), strict=True):
        ends = np.zeros(6 * (boards[row["scenario_id"]].size + 1), np.int64)
        ends[: len(stored_ends)] = stored_ends
        tally = Tally(
            ends.reshape(-1, 2, 3),
            (row["forfeits_a"], row["forfeits_b"]),
            pairs.reshape(3, 3),
            (row["seconds_a"], row["seconds_b"]),
            tuple(row["fingerprints"]),
            tuple(Game(**game | {"moves": tuple(game["moves"])}) for game in json.loads(row["examples"])),
            (row["overruns_a"], row["overruns_b"]),
        )
        yield row["scenario_id"], Batch(row["start"], row["stop"], tally)
