"""A stored run or multirun, read for the summary and the report."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mnk.arena.tally import Tally
from mnk.rules.board import Board
from pipeline.config.settings import stored_rule
from pipeline.stats.intervals import intervals, is_beyond_chance
from pipeline.stats.ratings import Pairing, Rating, rate
from pipeline.stats.stopping import StoppingRule, evidence
from pipeline.store import manifest
from pipeline.store.ledger import Ledger
from pipeline.store.run import RunStore


def _job_suffix(job: int | None) -> str:
    return "" if job is None else f" (job {job})"


@dataclass(frozen=True)
class ScenarioResult:
    """One scenario's results."""

    scenario_id: str
    board: Board
    a: str
    b: str
    config: dict[str, Any]
    ledger: Ledger
    stop_reason: str
    exact: np.ndarray | None
    exact_mean_moves: float | None
    job: int | None  # in a multirun
    overrides: str

    @property
    def tally(self) -> Tally:
        return self.ledger.tally

    @property
    def games(self) -> int:
        return self.ledger.games

    @property
    def rule(self) -> StoppingRule:
        return self.ledger.rule

    @property
    def matchup(self) -> str:
        return f"{self.a}-vs-{self.b}"

    @property
    def label(self) -> str:
        return f"{self.board} {self.matchup}{_job_suffix(self.job)}"

    @property
    def is_paired(self) -> bool:
        return self.config["opening_moves"] > 0

    @cached_property
    def evidence(self) -> np.ndarray:
        return evidence(self.tally)

    @cached_property
    def estimates(self) -> np.ndarray:
        """NaN if no game was played."""
        return self.tally.outcomes / self.games if self.games else np.full(3, np.nan)

    @cached_property
    def intervals(self) -> tuple[np.ndarray, np.ndarray]:
        return intervals(self.evidence, self.rule.precision.confidence)

    @cached_property
    def ratio(self) -> float | None:
        return self.rule.ratio(self.tally)

    @property
    def verdict(self) -> str | None:
        is_decided = self.stop_reason == "decided" and self.ratio is not None
        return self.rule.sprt.verdict(self.ratio or 0) if self.rule.sprt and is_decided else None

    @cached_property
    def is_suspect(self) -> bool:
        return self.exact is not None and not self.tally.repeats and is_beyond_chance(self.evidence, self.exact)

    @property
    def seconds_per_move(self) -> list[float | None]:
        moves = self.tally.moves(self.config["opening_moves"])
        return [seconds / made if made else None for seconds, made in zip(self.tally.seconds, moves, strict=True)]

    @property
    def pairing(self) -> Pairing:
        """For the ratings, in which a repeated game counts once."""
        tally = self.tally
        if tally.repeats:
            return Pairing(self.a, self.b, np.minimum(tally.by_first, 1), np.minimum(tally.pairs, 1))
        return Pairing(self.a, self.b, tally.by_first, tally.pairs)


@dataclass(frozen=True)
class BoardRatings:
    rows: list[ScenarioResult]
    anchor: str
    ratings: dict[str, Rating]
    advantage: Rating

    @property
    def label(self) -> str:
        return f"{self.rows[0].board}{_job_suffix(self.rows[0].job)}"


@dataclass(frozen=True)
class Results:
    path: Path
    rows: list[ScenarioResult]
    manifests: list[manifest.Manifest]  # one for each job
    is_multirun: bool
    damaged: list[Path]

    @property
    def is_complete(self) -> bool:
        return all(row.ledger.stop_reason for row in self.rows)

    @cached_property
    def ratings(self) -> list[BoardRatings]:
        """For each board of each job."""
        groups: dict[tuple[int | None, Board], list[ScenarioResult]] = {}
        for row in self.rows:
            groups.setdefault((row.job, row.board), []).append(row)
        found = []
        for rows in groups.values():
            anchor, confidence = rows[0].config["anchor"] or rows[0].b, rows[0].rule.precision.confidence
            found.append(BoardRatings(rows, anchor, *rate([row.pairing for row in rows], anchor, confidence)))
        return found

    @property
    def shown_ratings(self) -> list[BoardRatings]:
        """Those of the jobs that have an anchor. The rest are only stored."""
        return [group for group in self.ratings if group.rows[0].config["anchor"]]


def _read_run(
    path: Path, stored: manifest.Manifest, job: int | None, overrides: str
) -> tuple[list[ScenarioResult], list[Path]]:
    boards = manifest.boards_of(stored)
    store = RunStore(path, boards)
    ledgers = store.read(stored_rule(stored["config"]))
    rows = []
    for entry in stored["scenarios"]:
        scenario_id, exact = entry["scenario_id"], entry["exact"]
        rows.append(
            ScenarioResult(
                scenario_id,
                boards[scenario_id],
                entry["agent_a"],
                entry["agent_b"],
                stored["config"],
                ledgers[scenario_id],
                ledgers[scenario_id].stop_reason or stored["unfinished_reason"] or "interrupted",
                np.clip([exact["a"], exact["b"], exact["draw"]], 0, 1) if exact else None,
                exact["mean_moves"] if exact else None,
                job,
                overrides,
            )
        )
    return rows, store.damaged


def read_results(path: Path) -> Results:
    top = manifest.read(path)
    if "jobs" not in top:
        rows, damaged = _read_run(path, top, None, "")
        return Results(path, rows, [top], False, damaged)
    results = Results(path, [], [], True, [])
    for number, job in enumerate(top["jobs"]):
        results.manifests.append(manifest.read(path / job["folder"]))
        rows, damaged = _read_run(path / job["folder"], results.manifests[-1], number, job["overrides"])
        results.rows.extend(rows)
        results.damaged.extend(damaged)
    return results
