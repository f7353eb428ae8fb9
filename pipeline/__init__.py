"""Experiments on m,n,k games: configure, play on Ray, store, summarise and report."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from pipeline.analysis.arrays import Moves

__all__ = ["load", "load_answers", "load_games", "run"]

# Imports wait until use, because every Ray worker loads this package and needs none of the rest.


def run(overrides: Sequence[str] = ()) -> pd.DataFrame:
    """Do what `mnk-sweep` does with these arguments, and return the summary. `attrs["folder"]` is the run folder."""
    from pipeline.config.arguments import parse_arguments
    from pipeline.sweep import sweep

    return load(sweep(parse_arguments([overrides] if isinstance(overrides, str) else overrides)).path)


def load(folder: str | PathLike[str] | Iterable[str | PathLike[str]], pool: bool = False) -> pd.DataFrame:
    """The summary of a stored run or multirun, or of several with a column `run`. It changes nothing in the folders.

    With `pool`, each experiment has one row whatever its seeds, in which every game counts once.
    """
    from pipeline.analysis.pooling import read_runs
    from pipeline.analysis.summary import load_summary, pooled_frame, summary_frame

    if isinstance(folder, str | PathLike) and not pool:
        return load_summary(Path(folder).expanduser())
    paths = [Path(name).expanduser() for name in ([folder] if isinstance(folder, str | PathLike) else folder)]
    return (pooled_frame if pool else summary_frame)(read_runs(paths).rows)


def load_answers(folder: str | PathLike[str]) -> pd.DataFrame:
    """A row for each answer that a sweep or an audit kept."""
    from pipeline.analysis.answers import answers_frame

    return answers_frame(Path(folder).expanduser())


def load_games(
    folder: str | PathLike[str],
    board: str | None = None,
    matchup: str | None = None,
    start: int = 0,
    stop: int | None = None,
) -> Moves:
    """The recorded games of a run as arrays, with a row for each move. `start` and `stop` choose a piece of them."""
    from pipeline.analysis.arrays import load_moves

    return load_moves(Path(folder).expanduser(), board, matchup, start, stop)
