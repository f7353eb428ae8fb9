"""Experiments on m,n,k games: configure, play on Ray, store, summarise and report."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from pipeline.analysis.arrays import Moves

__all__ = ["load", "load_games", "run"]

# Imports wait until use, because every Ray worker loads this package and needs none of the rest.


def run(overrides: Sequence[str] = ()) -> pd.DataFrame:
    """Do what `mnk-sweep` does with these arguments, and return the summary. `attrs["folder"]` is the run folder."""
    from pipeline.config.arguments import parse_arguments
    from pipeline.sweep import sweep

    return load(sweep(parse_arguments([overrides] if isinstance(overrides, str) else overrides)).path)


def load(folder: str | PathLike[str]) -> pd.DataFrame:
    """The summary of a stored run or multirun. It changes nothing in the folder."""
    from pipeline.analysis.summary import load_summary

    return load_summary(Path(folder).expanduser())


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
