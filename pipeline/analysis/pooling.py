"""Several runs read as one: their scenarios side by side, pooled over seeds, or compared."""

import copy
import functools
import json
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mnk.support.errors import InputError
from pipeline.analysis.results import Results, ScenarioResult, read_whole
from pipeline.stats.scores import difference


def read_runs(paths: Sequence[Path], place: Path = Path()) -> Results:
    """`place` is where their report would go. A run is named by its folder, as it was given."""
    if not paths:
        raise InputError("there is no run to read; give a list of run folders")
    distinct = {path.resolve(): path for path in paths}.values()
    runs = [read_whole(path, run_name=path.as_posix()) for path in distinct]
    return Results(
        place, [row for run in runs for row in run.rows], [job for run in runs for job in run.jobs], False, []
    )


def _has_users_agent(row: ScenarioResult, name: str) -> bool:
    return "kind" not in row.job.manifest.agents[name]


def experiment_of(row: ScenarioResult) -> str:
    """All that decides a scenario's games, but for the seed. Unlike its id, it covers data files and limits."""
    stored, config = row.job.manifest, row.config
    facts: list[object] = [
        str(row.board),
        stored.stream_version,
        row.entry.opening_moves,
        bool(row.entry.distinct_openings),
    ]
    facts += [None if row.is_paired else config.first, config.openings, stored.opening_lengths]
    for name in (row.a, row.b):
        facts += [name, stored.agents[name]]
        if _has_users_agent(row, name):
            files = stored.files[name].named | stored.files[name].read if name in stored.files else {}
            facts += [files, config.move_timeout, config.memory_limit, stored.environment]
    return json.dumps(facts, sort_keys=True)


def _dice_of(row: ScenarioResult) -> int | None:
    """Scenarios of one experiment that share this begin with the same games. A book is the same for any seed."""
    has_chance = not all(_has_users_agent(row, name) for name in (row.a, row.b))
    return None if row.job.manifest.opening_lengths and not has_chance else row.config.seed


def _pooled(rows: list[ScenarioResult]) -> ScenarioResult:
    longest = list({_dice_of(row): row for row in sorted(rows, key=lambda row: row.games)}.values())
    if len(longest) == 1:
        return longest[0]
    ledger = copy.copy(longest[-1].ledger)
    ledger.tally = functools.reduce(operator.add, (row.tally for row in longest))
    ledger.games, ledger.checkpoints, ledger.rule = ledger.tally.games, [], replace(ledger.rule, sprt=None)
    has_failed = all(row.stop_reason == "failed" for row in longest)
    return replace(longest[-1], ledger=ledger, stop_reason="failed" if has_failed else "pooled")


def pooled(rows: Sequence[ScenarioResult]) -> list[tuple[ScenarioResult, list[ScenarioResult]]]:
    """A row for each experiment, in which every game counts once, with the rows that it was made from."""
    groups: dict[str, list[ScenarioResult]] = {}
    for row in rows:
        groups.setdefault(experiment_of(row), []).append(row)
    return [(_pooled(group), group) for group in groups.values()]


@dataclass(frozen=True)
class Comparison:
    earlier: ScenarioResult
    later: ScenarioResult

    @property
    def shares_games(self) -> bool:
        """Then the two are not independent, and nothing sets them apart."""
        same_experiment = experiment_of(self.earlier) == experiment_of(self.later)
        return same_experiment and _dice_of(self.earlier) == _dice_of(self.later)

    @property
    def difference(self) -> tuple[float, float, float]:
        """The difference in A's score, with its interval."""
        assert self.earlier.score and self.later.score
        return difference(self.later.score, self.earlier.score)


def comparisons(results: Results) -> list[Comparison]:
    """Each scenario against the first run that has one with the same board, names and sweep."""
    firsts: dict[object, ScenarioResult] = {}
    found = []
    for name in results.run_names:
        for row, _ in pooled([row for row in results.rows if row.job.run_name == name and row.has_estimates]):
            sweep = re.sub(r"(^| )seed=\S+", "", row.job.overrides).strip()
            if (first := firsts.setdefault((row.board, row.a, row.b, sweep), row)).job.run_name != name:
                found.append(Comparison(first, row))
    return found
