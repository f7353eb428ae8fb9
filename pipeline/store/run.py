"""The games of one run on disk: `batches/` and `games/`, kept in step with each other and with the ledgers."""

import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa

from mnk.arena.batch import Batch
from mnk.arena.kept_answers import FOLDER, KeptAnswers
from mnk.arena.scenario import Scenario
from mnk.rules.board import Board
from mnk.rules.games import Game
from mnk.support.arrays import Flags
from mnk.support.errors import InputError
from pipeline.stats.stopping import StoppingRule
from pipeline.store import batches, games
from pipeline.store.ledger import Ledger
from pipeline.store.parts import Parts

FLUSH_SECONDS = 1.5  # the most play that a kill can cost, beside the tasks under way
FLUSH_BYTES = 16 << 20


def answers_path(folder: Path, scenario_id: str, side: int) -> Path:
    return folder / FOLDER / f"{scenario_id}-{'ab'[side]}.jsonl"


class RunStore:
    def __init__(self, folder: Path, boards: Mapping[str, Board]) -> None:
        self._folder, self._boards = folder, boards
        self._batches, self._games = Parts(folder / "batches", batches.SCHEMA), Parts(folder / "games", games.SCHEMA)
        self._unwritten: list[tuple[str, Batch]] = []
        self._unwritten_bytes, self._flushed_at = 0, time.monotonic()
        self._taken: list[list[bool]] = []  # for each file that was read, which of its rows a ledger took
        self._kept: dict[str, dict[int, KeptAnswers]] = {}

    def kept_answers(self, scenario: Scenario) -> dict[int, KeptAnswers]:
        """The stored answers of a scenario's agents that wait, by side."""
        if scenario.id not in self._kept:
            sides = [side for side, agent in enumerate(scenario.agents) if agent.concurrency]
            self._kept[scenario.id] = {
                side: KeptAnswers(answers_path(self._folder, scenario.id, side)) for side in sides
            }
        return self._kept[scenario.id]

    @property
    def damaged(self) -> list[Path]:
        return self._batches.damaged + self._games.damaged

    def read(self, rules: Mapping[str, StoppingRule], records: Mapping[str, int] | None = None) -> dict[str, Ledger]:
        """Each scenario's ledger. With `records`, a batch counts only if its games below that number are stored."""
        recorded = games.count_by_batch(self._games.scan()) if records is not None else {}
        ledgers = {scenario_id: Ledger(board, rules[scenario_id]) for scenario_id, board in self._boards.items()}
        self._taken = []
        for table in self._batches.scan():
            self._taken.append([])
            if not set(table["scenario_id"].unique().to_pylist()) <= ledgers.keys():
                raise InputError(f'"{self._folder / "batches"}" holds a file of another run; move that file away')
            for scenario_id, batch in batches.from_table(table, self._boards):
                record = records.get(scenario_id, 0) if records else 0
                is_whole = recorded.get((scenario_id, batch.start), 0) >= min(batch.stop, record) - batch.start
                self._taken[-1].append(is_whole and ledgers[scenario_id].add(batch))
        return ledgers

    def prepare(self) -> None:
        """After `read`, drop what the ledgers did not take, so that playing it again stores nothing twice."""
        self._batches.tidy()
        self._games.tidy()
        masks = iter(self._taken)
        self._retain(lambda table: next(masks))

    def settle(self, ledgers: Mapping[str, Ledger]) -> None:
        """Write what is waiting, and drop the batches that do not count."""
        self.flush()
        self._retain(lambda table: [ledgers[name].holds(start, stop) for name, start, stop in _ranges(table)])

    def _retain(self, keep: Callable[[pa.Table], list[bool]]) -> None:
        kept: set[tuple[str, int]] = set()

        def keep_batches(table: pa.Table) -> list[bool]:
            mask = keep(table)
            kept.update(
                (name, start) for (name, start, _), is_kept in zip(_ranges(table), mask, strict=True) if is_kept
            )
            return mask

        def keep_games(table: pa.Table) -> Flags:
            runs = games.batch_runs(table)
            return np.repeat([(name, start) in kept for name, start, _ in runs], [rows for *_, rows in runs])

        self._batches.retain(keep_batches)
        self._games.retain(keep_games)

    def add(self, scenario_id: str, batch: Batch) -> None:
        self._unwritten.append((scenario_id, batch))
        self._unwritten_bytes += batch.tally.ends.nbytes + (0 if batch.log is None else batch.log.nbytes)

    def flush_if_due(self) -> None:
        if self._unwritten_bytes > FLUSH_BYTES or time.monotonic() - self._flushed_at > FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        # Games first: games without their batch are dropped on resume, and nothing else is lost.
        if recorded := [games.to_table(name, batch) for name, batch in self._unwritten if batch.log is not None]:
            self._games.append(pa.concat_tables(recorded))
        if self._unwritten:
            self._batches.append(batches.to_table(self._unwritten))
        self._unwritten, self._unwritten_bytes, self._flushed_at = [], 0, time.monotonic()

    def find_games(self, scenario_id: str, numbers: range, outcome: int | None, most: int) -> tuple[list[Game], int]:
        return games.find_games(self._games.scan() if numbers else (), scenario_id, numbers, outcome, most)

    def game_tables(self) -> Iterator[pa.Table]:
        return self._games.scan()

    def recorded_games(self) -> int:
        return sum(len(table) for table in self._games.scan())


def _ranges(table: pa.Table) -> list[tuple[str, int, int]]:
    return list(zip(*(table[name].to_pylist() for name in ("scenario_id", "start", "stop")), strict=True))
