"""A run's recorded games as arrays to learn from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mnk.rules.board import Board
from mnk.support import values
from mnk.support.arrays import Counts, Flags, Planes
from mnk.support.errors import InputError, RunError
from mnk.support.machine import memory
from mnk.support.text import megabytes
from pipeline.analysis import finding
from pipeline.analysis.results import ScenarioResult, read_whole
from pipeline.store.games import SCHEMA
from pipeline.store.run import RunStore

GAMES_AT_ONCE = 2048  # so that their positions stay in the cache
BYTES_A_MOVE = 50  # beside its observation, with what is needed on the way


@dataclass(frozen=True, eq=False)
class Moves:
    """A row for each move, game after game."""

    observation: Planes  # before the move, as in mnk.env.View
    cell: Counts
    outcome: NDArray[np.float32]  # of the game, for the side that moves: 1, 0 or -1
    is_opening: Flags  # whether the move was given, and not chosen by an agent
    is_forfeited: Flags  # whether the game ended by a fault
    game: Counts  # from 0, through one scenario after another

    def __len__(self) -> int:
        return len(self.cell)


def _read(path: Path, rows: list[ScenarioResult], start: int, stop: int) -> pa.Table:
    """The games, numbered through all of `rows`, with the length of each one's opening."""
    firsts, found = np.cumsum([0, *(row.recorded for row in rows)]), []
    for folder in dict.fromkeys(row.job.folder for row in rows):
        for table in RunStore(path / folder, {}).game_tables():
            for row, first, last in zip(rows, firsts, firsts[1:], strict=False):
                if row.job.folder != folder or first >= stop or last <= start:
                    continue
                number = pc.field("game") + int(first)
                games = table.filter(
                    (pc.field("scenario_id") == row.scenario_id) & (number >= start) & (number < int(min(last, stop)))
                )
                pairs = games["game"].to_numpy() // 2
                openings = pa.array(np.take(row.opening_lengths, pairs % len(row.opening_lengths)), pa.int64())
                games = games.set_column(SCHEMA.get_field_index("game"), "game", pc.add(games["game"], int(first)))
                found.append(games.append_column("opening", openings))
    wanted = max(min(stop, firsts[-1]) - start, 0)
    if sum(map(len, found)) != wanted:
        raise RunError(f'a part of games/ is missing in "{path}"; restore it, or for built-in agents resume the run')
    return pa.concat_tables(found or [SCHEMA.append(pa.field("opening", pa.int64())).empty_table()]).sort_by("game")


def _observations(board: Board, cells: Counts, lengths: Counts) -> Planes:
    """The position before each move. Each is the one before it with the sides swapped, and that move added."""
    stones = np.zeros((len(cells), 2, board.rows, board.cols), np.int8)
    flat = stones.reshape(-1)
    planes = flat.view(f"V{board.size}")  # NumPy copies a plane soonest as one item
    starts = np.cumsum(lengths) - lengths
    for first in range(0, len(starts), GAMES_AT_ONCE):
        rows, left = starts[first : first + GAMES_AT_ONCE], lengths[first : first + GAMES_AT_ONCE]
        for ply in range(1, left.max()):
            rows, left = rows[left > ply] + 1, left[left > ply]
            planes[2 * rows], planes[2 * rows + 1] = planes[2 * rows - 1], planes[2 * rows - 2]
            flat[(2 * rows + 1) * board.size + cells[rows - 1]] = 1
    return stones


def _as_moves(board: Board, games: pa.Table) -> Moves:
    lengths = pc.list_value_length(games["moves"]).to_numpy().astype(np.int64)
    needed, free = int(lengths.sum()) * (2 * board.size + BYTES_A_MOVE), memory().free
    if needed > free:
        raise InputError(
            f"these games take {megabytes(needed)}, and {megabytes(free)} are free; "
            f"read them in pieces, as in start=0, stop={len(games) * free // needed // 4 + 1}"
        )
    cells = pc.list_flatten(games["moves"]).to_numpy().astype(np.int64)
    plies = np.arange(len(cells)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    has_x_won, is_drawn = (pc.equal(games["outcome"], other).to_numpy() for other in (games["first"], "draw"))
    for_x = np.repeat(np.select([has_x_won, is_drawn], [1, 0], -1).astype(np.int8), lengths)
    return Moves(
        observation=_observations(board, cells, lengths),
        cell=cells,
        outcome=np.where(plies & 1, -for_x, for_x).astype(np.float32),
        is_opening=plies < np.repeat(games["opening"].to_numpy(), lengths),
        is_forfeited=np.repeat(games["forfeited"].to_numpy(), lengths),
        game=np.repeat(games["game"].to_numpy(), lengths),
    )


def load_moves(path: Path, board: str | None, matchup: str | None, start: int, stop: int | None) -> Moves:
    results = read_whole(path)
    rows = finding.scenarios(results, board, matchup)
    if len(boards := dict.fromkeys(str(row.board) for row in rows)) > 1:
        raise InputError(f'the run has several boards; choose one, as in board="{next(iter(boards))}"')
    total = sum(row.recorded for row in rows)
    if not total:
        raise InputError(f'"{path}" has no recorded games; play them with record=all')
    start = values.whole("start", start, 0, 2**62)
    stop = total if stop is None else values.whole("stop", stop, 0, 2**62)
    return _as_moves(rows[0].board, _read(path, rows, start, stop))
