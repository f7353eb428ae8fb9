"""The summary and the ratings as tables."""

import contextlib
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from mnk.support.errors import RunError
from pipeline.analysis.results import Results, ScenarioResult, read_results
from pipeline.report.words import resume_command
from pipeline.store import manifest
from pipeline.store.files import parquet_bytes, write_whole

OUTCOMES = ("a", "b", "draw")
# Given types, because a column that happens to be all null would have none.
NULLABLE = dict.fromkeys(
    ["mean_moves", "exact_mean_moves", "llr", "move_seconds_a", "move_seconds_b", *(f"exact_{o}" for o in OUTCOMES)],
    "float64",
) | {"verdict": "string"}


def _job_columns(row: ScenarioResult) -> dict[str, Any]:
    return {} if row.job is None else {"job": row.job, "overrides": row.overrides}


def _columns(row: ScenarioResult) -> dict[str, Any]:
    tally, (low, high) = row.tally, row.intervals
    columns = {
        "scenario_id": row.scenario_id,
        "board": str(row.board),
        "rows": row.board.rows,
        "cols": row.board.cols,
        "k": row.board.k,
        "agent_a": row.a,
        "agent_b": row.b,
        "first": "paired" if row.is_paired else row.config["first"],
        "seed": row.config["seed"],
        "opening_moves": row.config["opening_moves"],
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
        "repeats": tally.repeats,
        "verdict": row.verdict,
        "llr": row.ratio,
        **dict(zip(("move_seconds_a", "move_seconds_b"), row.seconds_per_move, strict=True)),
        **_job_columns(row),
    }


def summary_frame(results: Results) -> pd.DataFrame:
    return pd.DataFrame([_columns(row) for row in results.rows]).astype(NULLABLE)


def ratings_frame(results: Results) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "board": str(group.rows[0].board),
            "agent": name,
            "elo": rating.elo,
            "elo_low": rating.low,
            "elo_high": rating.high,
        }
        | _job_columns(group.rows[0])
        for group in results.ratings
        for name, rating in group.ratings.items()
    )


def write_summary(results: Results) -> None:
    summary = summary_frame(results)
    for name, frame in (("summary", summary), ("ratings", ratings_frame(results))):
        write_whole(results.path / f"{name}.parquet", parquet_bytes(pa.Table.from_pandas(frame, preserve_index=False)))
    write_whole(results.path / "summary.csv", summary.to_csv(index=False))


def read_whole(path: Path) -> Results:
    """The results, or RunError if games that were stored are gone."""
    results = read_results(path)
    is_short = all(stored["complete"] for stored in results.manifests) and not results.is_complete
    if results.damaged or is_short:
        what = f'"{results.damaged[0]}" is damaged' if results.damaged else f'batch files of "{path}" are missing'
        raise RunError(f"{what}; to play those games again: {resume_command(path)}")
    return results


def load_summary(path: Path) -> pd.DataFrame:
    top, frame = manifest.read(path), None
    if top["complete"] and "jobs" not in top:  # a job may have been extended after its multirun was summed up
        with contextlib.suppress(OSError, pa.ArrowException):
            frame = pd.read_parquet(path / "summary.parquet")
    if frame is None:
        frame = summary_frame(read_whole(path))
    frame.attrs["folder"] = str(path)
    return frame
