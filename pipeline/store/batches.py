"""Batches as Parquet rows, and back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from mnk.arena.batch import Batch
from mnk.arena.tally import FAULT_SLOTS, Tally
from mnk.rules.board import Board
from mnk.rules.games import FaultKind, Game
from mnk.support.arrays import Counts
from pipeline.store.upgrades import upgraded_example

_COUNTS = ("start", "stop", "games", "wins_a", "wins_b", "draws", "forfeits_a", "forfeits_b")
FAULT_NAMES = {
    FaultKind.ILLEGAL_MOVE: "illegal_moves",
    FaultKind.EXCEPTION: "exceptions",
    FaultKind.TIMEOUT: "timeouts",
    FaultKind.CRASH: "crashes",
    FaultKind.MEMORY: "out_of_memory",
    FaultKind.DOES_NOT_LOAD: "load_failures",
    FaultKind.LOST_ON_TIME: "losses_on_time",
    FaultKind.WITHDRAWN: "not_played",
}
# Each with its place in a tally's `faults`.
FAULT_COLUMNS = {f"{name}_{'ab'[side]}": (side, kind) for kind, name in FAULT_NAMES.items() for side in range(2)}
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
        *((name, pa.int64()) for name in ("peak_memory_a", "peak_memory_b", *FAULT_COLUMNS, "retries_a", "retries_b")),
        *((name, pa.float64()) for name in ("cost_a", "cost_b")),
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
        *tally.peak_memory,
        *(tally.faults[place] for place in FAULT_COLUMNS.values()),
        *tally.retries,
        *tally.cost,
    )


def to_table(batches: Sequence[tuple[str, Batch]]) -> pa.Table:
    columns = zip(*(_row(scenario_id, batch) for scenario_id, batch in batches), strict=True)
    return pa.table([list(column) for column in columns], schema=SCHEMA)


def _lists(column: pa.ChunkedArray) -> list[Counts]:
    array = column.combine_chunks()
    return np.split(array.values.to_numpy(), array.offsets.to_numpy()[1:-1])


def _game(plain: dict[str, Any]) -> Game:
    plain["moves"] = tuple(plain["moves"])
    return Game(**upgraded_example(plain))


def from_table(table: pa.Table, boards: Mapping[str, Board]) -> Iterator[tuple[str, Batch]]:
    if not len(table):
        return
    rows = table.drop_columns(["ends", "pairs"]).to_pylist()
    for row, stored_ends, pairs in zip(rows, _lists(table["ends"]), _lists(table["pairs"]), strict=True):
        ends = np.zeros(6 * (boards[row["scenario_id"]].size + 1), np.int64)
        ends[: len(stored_ends)] = stored_ends
        faults = np.zeros((2, FAULT_SLOTS), np.int64)
        for name, place in FAULT_COLUMNS.items() if row["forfeits_a"] or row["forfeits_b"] else ():
            faults[place] = row[name]
        tally = Tally(
            ends.reshape(-1, 2, 3),
            (row["forfeits_a"], row["forfeits_b"]),
            pairs.reshape(3, 3),
            (row["seconds_a"], row["seconds_b"]),
            tuple(row["fingerprints"]),
            tuple(map(_game, json.loads(row["examples"]))),
            (row["overruns_a"], row["overruns_b"]),
            faults,
            (row["peak_memory_a"], row["peak_memory_b"]),
            (row["retries_a"], row["retries_b"]),
            (row["cost_a"], row["cost_b"]),
        )
        yield row["scenario_id"], Batch(row["start"], row["stop"], tally)
