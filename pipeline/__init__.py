"""Experiments on m,n,k games: configure, play on Ray, store, summarise and report."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["load", "run"]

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
