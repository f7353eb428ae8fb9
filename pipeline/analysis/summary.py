"""The summary, the ratings and the standings as tables."""

import contextlib
import json
import math
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from mnk.rules.games import A, B
from mnk.support.errors import RunError
from mnk.support.scores import Score
from mnk.support.sharing import without_paths
from mnk.support.tables import csv_text
from mnk.support.text import spreadsheet_text
from pipeline.analysis.pooling import pooled
from pipeline.analysis.results import JobResult, Results, ScenarioResult, read_whole
from pipeline.analysis.standings import standings
from pipeline.config.keys import DECLARED, as_plain, flat_keys
from pipeline.stats.ratings import Rating
from pipeline.store import manifest
from pipeline.store.batches import FAULT_COLUMNS
from pipeline.store.parts import parquet_bytes

OUTCOMES = ("a", "b", "draw")
SCORES = ("score_a", "score_a_low", "score_a_high")
FIRST_SCORES = ("score_first", "score_first_low", "score_first_high")
COUNTS = ("wins_a", "wins_b", "draws")
# These are columns already, or make no difference to the games.
NO_COLUMN = (
    "boards",
    "matchups",
    "players",
    "entrants",
    "agents",
    "vars",
    "seed",
    "first",
    "opening_moves",
    "games",
    "engine",
)
RATING = ("elo", "elo_low", "elo_high")
# These are NaN where they are unknown, because a column that happens to be all null would have no type.
NUMBERS = [*SCORES, *FIRST_SCORES, "mean_moves", "exact_mean_moves", "llr", *(f"exact_{name}" for name in OUTCOMES)]
NUMBERS += ["move_seconds_a", "move_seconds_b", "peak_memory_a", "peak_memory_b"]


def in_megabytes(size: int) -> float | None:
    return round(size / 1e6, 1) or None


def _job_columns(job: JobResult) -> dict[str, object]:
    run: dict[str, object] = {"run": job.run_name} if job.run_name else {}
    return run | ({} if job.number is None else {"job": job.number, "overrides": job.overrides})


def _score_columns(names: Sequence[str], score: Score | None) -> dict[str, object]:
    return dict(zip(names, (score.mean, score.low, score.high) if score else [None] * 3, strict=True))


def _first_mover_columns(row: ScenarioResult) -> dict[str, object]:
    a_first, b_first = row.tally.by_first.tolist()
    return {
        "first_wins": a_first[A] + b_first[B],
        "second_wins": a_first[B] + b_first[A],
        **_score_columns(FIRST_SCORES, row.first_movers_score),
        **{f"a_first_{name}": count for name, count in zip(COUNTS, a_first, strict=True)},
        **{f"b_first_{name}": count for name, count in zip(COUNTS, b_first, strict=True)},
    }


def _typed(values: list[object]) -> pd.Series:
    """Numbers and switches stay what they are, also with gaps. Anything else, or a mixture, is text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds in ({int}, {bool}) and all(abs(value) < 2**63 for value in values if isinstance(value, int)):
        with_gaps = "Int64" if kinds == {int} else "boolean"
        return pd.Series(values, dtype=with_gaps if None in values else None)
    if kinds <= {int, float}:
        return pd.Series(values, dtype="float64")
    return pd.Series(
        [value if isinstance(value, str | None) else json.dumps(value) for value in values], dtype="string"
    )


def _settings_frame(rows: Sequence[ScenarioResult]) -> pd.DataFrame:
    """Each side's settings, the user's own keys, and any other key in which the jobs differ."""
    configs = {id(row.job): flat_keys(as_plain(row.config)) for row in rows}
    first, keys = next(iter(configs.values())), [key for key in DECLARED if key.partition(".")[0] not in NO_COLUMN]
    varying = [key for key in keys if any(config[key] != first[key] for config in configs.values())]
    lines = [
        flat_keys(row.job.settings_of(row.a), "a.")
        | flat_keys(row.job.settings_of(row.b), "b.")
        | flat_keys(row.config.vars, "vars.")
        | {key: configs[id(row.job)][key] for key in varying}
        for row in rows
    ]
    names = sorted({name for line in lines for name in line})
    return pd.DataFrame({name: _typed([line.get(name) for line in lines]) for name in names})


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
        **dict(zip(COUNTS, tally.outcomes.tolist(), strict=True)),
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
        **_score_columns(SCORES, row.score),
        **{name: int(tally.faults[place]) for name, place in FAULT_COLUMNS.items()},
        **dict(zip(("peak_memory_a", "peak_memory_b"), map(in_megabytes, tally.peak_memory), strict=True)),
        **_first_mover_columns(row),
        **dict(zip(("retries_a", "retries_b", "cost_a", "cost_b"), (*tally.retries, *tally.cost), strict=True)),
        **_job_columns(row.job),
    }


def summary_frame(rows: Sequence[ScenarioResult]) -> pd.DataFrame:
    lines = [line | {name: math.nan for name in NUMBERS if line[name] is None} for line in map(_columns, rows)]
    frame = pd.DataFrame(lines)
    frame["verdict"] = frame["verdict"].astype("string")
    return frame if (settings := _settings_frame(rows)).empty else pd.concat([frame, settings], axis=1)


def pooled_frame(rows: Sequence[ScenarioResult]) -> pd.DataFrame:
    """What the pooled rows do not share is left empty, and `run` names all their runs."""
    groups = pooled(rows)
    frame = summary_frame([row for row, _ in groups]).drop(columns=["job", "overrides"], errors="ignore")
    is_pooled = frame["stop_reason"] == "pooled"
    frame["seed"], frame["scenario_id"] = (
        frame["seed"].astype("Int64").mask(is_pooled),
        frame["scenario_id"].mask(is_pooled),
    )
    frame["run"] = [", ".join(dict.fromkeys(part.job.run.as_posix() for part in parts)) for _, parts in groups]
    return frame


def _rating_columns(rating: Rating | None) -> dict[str, object]:
    """An end of the interval is empty where the games set no bound."""
    figures = (rating.elo, rating.low, rating.high) if rating else [math.nan] * 3
    return {name: figure if math.isfinite(figure) else math.nan for name, figure in zip(RATING, figures, strict=True)}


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
    return pd.DataFrame(lines, columns=None if lines else ["board", "agent", "rank"]).astype({"rank": "Int64"})


def _csv(frame: pd.DataFrame) -> str:
    def cell(value: object) -> object:
        if isinstance(value, str):
            return spreadsheet_text(without_paths(value))
        return "" if pd.isna(value) else value

    rows = [dict(zip(frame, map(cell, row), strict=True)) for row in frame.to_numpy(object)]
    return csv_text(rows, frame)


def summary_files(results: Results) -> dict[str, bytes | str]:
    """Each file's name and content."""
    summary = summary_frame(results.rows)
    frames = {"summary.parquet": summary, "ratings.parquet": ratings_frame(results)}
    tables = {name: parquet_bytes(pa.Table.from_pandas(frame, preserve_index=False)) for name, frame in frames.items()}
    return {**tables, "summary.csv": _csv(summary), "standings.csv": _csv(standings_frame(results))}


def load_summary(path: Path) -> pd.DataFrame:
    top, frame = manifest.read(path), None
    # A job may have been extended after its multirun was summed up, and an earlier format lacks columns.
    if top.complete and isinstance(top, manifest.RunManifest):
        with contextlib.suppress(OSError, pa.ArrowException):
            frame = pd.read_parquet(path / "summary.parquet")
    if frame is not None and "score_first" not in frame:
        with contextlib.suppress(RunError):
            frame = summary_frame(read_whole(path).rows)
    if frame is None:
        frame = summary_frame(read_whole(path).rows)
    frame.attrs["folder"] = str(path)
    return frame
