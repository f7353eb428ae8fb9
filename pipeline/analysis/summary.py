"""The summary, the ratings and the standings as tables."""

import contextlib
import math
from pathlib import Path

import pandas as pd
import pyarrow as pa

from mnk.support.errors import RunError
from mnk.support.sharing import without_paths
from mnk.support.text import spreadsheet_text
from pipeline.analysis.results import JobResult, Results, ScenarioResult, read_whole
from pipeline.analysis.standings import standings
from pipeline.stats.ratings import Rating
from pipeline.store import manifest
from pipeline.store.batches import FAULT_COLUMNS
from pipeline.store.parts import parquet_bytes

OUTCOMES = ("a", "b", "draw")
SCORES = ("score_a", "score_a_low", "score_a_high")
RATING = ("elo", "elo_low", "elo_high")
USERS_TEXT = ("agent", "agent_a", "agent_b", "cause", "overrides")
# Given types, because a column that happens to be all null would have none.
NULLABLE = dict.fromkeys(
    [
        *SCORES,
        "mean_moves",
        "exact_mean_moves",
        "llr",
        "move_seconds_a",
        "move_seconds_b",
        "peak_memory_a",
        "peak_memory_b",
        *(f"exact_{o}" for o in OUTCOMES),
    ],
    "float64",
) | {"verdict": "string"}


def in_megabytes(size: int) -> float | None:
    return round(size / 1e6, 1) or None


def _job_columns(job: JobResult) -> dict[str, object]:
    return {} if job.number is None else {"job": job.number, "overrides": job.overrides}


def _columns(row: ScenarioResult) -> dict[str, object]:
    tally, (low, high) = row.tally, row.intervals
    columns: dict[str, object] = {
        "scenario_id": row.scenario_id,
        "board": str(row.board),
        "rows": row.board.rows,
        "cols": row.board.cols,
        "k": row.board.k,
        "agent_a": row.a,
        "agent_b": row.b,
        "first": "paired" if row.is_paired else row.config.first,
        "seed": row.config.seed,
        "opening_moves": row.entry.opening_moves,
        "games": row.games,
        **dict(zip(("wins_a", "wins_b", "draws"), tally.outcomes.tolist(), strict=True)),
        **dict(zip(("forfeits_a", "forfeits_b"), tally.forfeits, strict=True)),
    }
    for index, name in enumerate(OUTCOMES):
        columns |= {f"p_{name}": row.estimates[index], f"p_{name}_low": low[index], f"p_{name}_high": high[index]}
    return {
        **columns,
        "mean_moves": tally.mean_moves,
        "stop_reason": row.stop_reason,
        **{f"exact_{name}": None if row.exact is None else row.exact[index] for index, name in enumerate(OUTCOMES)},
        "exact_mean_moves": row.exact_mean_moves,
        "suspect": row.is_suspect,
        "repeats": row.repeats,
        "verdict": row.verdict,
        "llr": row.ratio,
        **dict(zip(("move_seconds_a", "move_seconds_b"), row.seconds_per_move, strict=True)),
        "rule": row.board.rule,
        **dict(zip(("overruns_a", "overruns_b"), tally.overruns, strict=True)),
        **dict(zip(SCORES, (s.mean, s.low, s.high) if (s := row.score) else [None] * 3, strict=True)),
        **{name: int(tally.faults[place]) for name, place in FAULT_COLUMNS.items()},
        **dict(zip(("peak_memory_a", "peak_memory_b"), map(in_megabytes, tally.peak_memory), strict=True)),
        **_job_columns(row.job),
    }


def summary_frame(results: Results) -> pd.DataFrame:
    return pd.DataFrame([_columns(row) for row in results.rows]).astype(NULLABLE)


def _rating_columns(rating: Rating | None) -> dict[str, object]:
    """An end of the interval is empty where the games set no bound."""
    figures = (rating.elo, rating.low, rating.high) if rating else [math.nan] * 3
    return {name: own if math.isfinite(own) else math.nan for name, own in zip(RATING, figures, strict=True)}


def ratings_frame(results: Results) -> pd.DataFrame:
    return pd.DataFrame(
        {"board": str(group.rows[0].board), "agent": name} | _rating_columns(rating) | _job_columns(group.job)
        for group in results.ratings
        for name, rating in group.ratings.items()
    )


def standings_frame(results: Results) -> pd.DataFrame:
    lines = [
        {"board": str(group.rows[0].board), "agent": line.agent}
        | {name: getattr(line, name) for name in ("games", "wins", "draws", "losses", "forfeits", "points", "rank")}
        | _rating_columns(line.rating)
        | {"cause": line.cause, "peak_memory": in_megabytes(line.peak_memory)}
        | _job_columns(group.job)
        for group in results.ratings
        for line in standings(group)
    ]
    return pd.DataFrame(lines).astype({"rank": "Int64"})


def _csv(frame: pd.DataFrame) -> str:
    texts = {name: frame[name].map(without_paths).map(spreadsheet_text) for name in USERS_TEXT if name in frame}
    return frame.assign(**texts).to_csv(index=False, lineterminator="\n")


def summary_files(results: Results) -> dict[str, bytes | str]:
    """Each file's name and content."""
    summary = summary_frame(results)
    frames = {"summary.parquet": summary, "ratings.parquet": ratings_frame(results)}
    tables = {name: parquet_bytes(pa.Table.from_pandas(frame, preserve_index=False)) for name, frame in frames.items()}
    return {**tables, "summary.csv": _csv(summary), "standings.csv": _csv(standings_frame(results))}


def load_summary(path: Path) -> pd.DataFrame:
    top, frame = manifest.read(path), None
    # A job may have been extended after its multirun was summed up, and an earlier format lacks columns.
    if top.complete and isinstance(top, manifest.RunManifest):
        with contextlib.suppress(OSError, pa.ArrowException):
            frame = pd.read_parquet(path / "summary.parquet")
    if frame is not None and "peak_memory_a" not in frame:
        with contextlib.suppress(RunError):
            frame = summary_frame(read_whole(path))
    if frame is None:
        frame = summary_frame(read_whole(path))
    frame.attrs["folder"] = str(path)
    return frame
