"""Brings what earlier formats of a run stored into the present form, as it is read. No other module knows them.

Each step says in the present keys how the earlier release played, so that a run goes on as it began.
"""

from collections.abc import Callable

import pyarrow as pa

from mnk.rules.games import FaultKind
from pipeline.config.keys import Plain, read_keys


def _from_format_1(manifest: Plain) -> Plain:
    return {"looks_often": False} | manifest


def _from_format_2(manifest: Plain) -> Plain:
    return manifest | {"config": {"sandbox": False} | manifest["config"], "plays_forfeited_pairings": False}


def _from_format_3(manifest: Plain) -> Plain:
    keys = read_keys(manifest["config"])
    shared = {"opening_moves": keys.opening_moves, "record": keys.record, "varies": None}
    return manifest | {
        "scenarios": [shared | entry for entry in manifest["scenarios"]],
        "entrants": {"counts_by_pairing": False} | manifest.get("entrants", {}),
    }


STEPS: list[Callable[[Plain], Plain]] = [_from_format_1, _from_format_2, _from_format_3]
FORMAT_VERSION = len(STEPS) + 1


def upgraded_manifest(manifest: Plain) -> Plain:
    for step in STEPS[manifest["format_version"] - 1 :]:
        manifest = step(manifest)
    return manifest


def upgraded_table(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """A count that a later format added is zero in the files of an earlier one."""
    for name in schema.names[table.num_columns :]:
        table = table.append_column(name, pa.repeat(0, len(table)))
    return table.cast(schema)


def upgraded_example(game: Plain) -> Plain:
    """Format 2 kept only the words of a fault."""
    if "fault" not in game and game["cause"].startswith("withdrawn"):
        return game | {"fault": FaultKind.WITHDRAWN}
    return game
