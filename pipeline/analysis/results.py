"""A stored run or multirun, read for the summary and the report."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from mnk.agents.registry import KINDS
from mnk.arena.kept_answers import KeptAnswer, answers_in
from mnk.arena.openings import balanced_length
from mnk.arena.tally import Tally
from mnk.rules.board import Board
from mnk.rules.games import Game
from mnk.support.arrays import Floats
from mnk.support.errors import RunError
from mnk.support.scores import Score, score_of
from pipeline.config.keys import Config, Plain, flat_keys
from pipeline.stats.intervals import intervals, is_beyond_chance
from pipeline.stats.ratings import Pairing, Rating, rate
from pipeline.stats.scale import level_ratings
from pipeline.stats.stopping import StoppingRule
from pipeline.store import manifest
from pipeline.store.folder import resume_command
from pipeline.store.ledger import Ledger
from pipeline.store.manifest import RunManifest, ScenarioEntry
from pipeline.store.run import RunStore, answers_path

NO_SETTINGS = ("kind", "cs50", "command", "protocol", "log", "outputs", "files", "cpus", "gpus")


def rounded(text: str) -> str:
    """The text with four digits for each of the long fractions that a sweeper draws."""
    return re.sub(r"(?<![\w.])\d+\.\d{9,}(e-?\d+)?", lambda number: f"{float(number[0]):.4g}", text)


@dataclass(frozen=True)
class JobResult:
    number: int | None  # in a multirun
    overrides: str
    manifest: RunManifest
    folder: str  # within a multirun's
    is_confirmation: bool
    run: Path  # the folder of its run or multirun
    run_name: str  # empty unless several runs are read together

    @cached_property
    def tag(self) -> str:
        """What sets it apart, in short: agents.deep.settings.depth=3 as depth=3."""
        short = re.sub(r"(^| )agents\.[^.=]+\.(settings\.)?", r"\1", rounded(self.overrides))
        job = "" if self.number is None else short or f"job {self.number}"
        return " ".join(filter(None, [self.run_name, job]))

    def settings_of(self, name: str) -> Plain:
        """The settings of one of the job's agents."""
        keys = self.manifest.config["agents"].get(name) or self.manifest.entrants.keys.get(name, {})
        if "python" in keys:
            return flat_keys(keys.get("settings", {}))
        return flat_keys({key: value for key, value in keys.items() if key not in NO_SETTINGS})

    def named(self, text: str) -> str:
        return f"{text} ({self.tag})" if self.tag else text


@dataclass(frozen=True)
class ScenarioResult:
    entry: ScenarioEntry
    board: Board
    job: JobResult
    ledger: Ledger
    stop_reason: str

    @property
    def fixed_ratings(self) -> dict[str, float]:
        """The levels' published ones, in a run that rates agents."""
        revisions = {name: identity.get("revision", 1) for name, identity in self.job.manifest.agents.items()}
        return level_ratings(self.board, revisions) if self.config.rating else {}

    def answers(self, side: int) -> Iterator[KeptAnswer]:
        return answers_in(answers_path(self.job.run / self.job.folder, self.scenario_id, side))

    @cached_property
    def _notes(self) -> dict[tuple[int | None, str], str]:
        return {(kept.game, kept.position): kept.note for side in (0, 1) for kept in self.answers(side) if kept.note}

    def notes_on(self, game: Game) -> dict[str, str]:
        """What the agents said of their moves, by each move's index. One past the last belongs to an illegal answer."""
        states = game.states(self.board) if self._notes else ()
        return {
            str(ply): note for ply, state in enumerate(states) if (note := self._notes.get((game.number, str(state))))
        }

    @property
    def scenario_id(self) -> str:
        return self.entry.scenario_id

    @property
    def a(self) -> str:
        return self.entry.agent_a

    @property
    def b(self) -> str:
        return self.entry.agent_b

    @cached_property
    def exact(self) -> Floats | None:
        odds = self.entry.exact
        return np.clip([odds[name] for name in ("a", "b", "draw")], 0, 1) if odds else None

    @property
    def exact_mean_moves(self) -> float | None:
        return self.entry.exact["mean_moves"] if self.entry.exact else None

    @property
    def recorded(self) -> int:
        """How many of its first games are kept."""
        return min(self.games, self.entry.record)

    @property
    def repeats(self) -> bool:
        return self.rule.repeats(self.tally)

    @property
    def has_estimates(self) -> bool:
        """Games that were all forfeited say nothing of how the agents play."""
        return bool(self.games) and self.stop_reason != "failed"

    @property
    def config(self) -> Config:
        return self.job.manifest.keys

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
        return self.job.named(f"{self.board} {self.matchup}")

    @property
    def is_paired(self) -> bool:
        return bool(self.entry.opening_moves or self.config.openings)

    @property
    def is_compiled(self) -> bool:
        kinds = (self.job.manifest.agents[name].get("kind") for name in (self.a, self.b))
        return all(kind in KINDS and KINDS[kind].level is not None for kind in kinds)

    @cached_property
    def opening_lengths(self) -> Sequence[int]:
        """The opening's length for one pair of games after another, starting again at the end."""
        if lengths := self.job.manifest.opening_lengths:
            return lengths
        moves = self.entry.opening_moves
        return [balanced_length(self.board, moves) if self.config.openings else moves]

    def opening_length(self, game: int) -> int:
        return self.opening_lengths[game // 2 % len(self.opening_lengths)]

    @cached_property
    def evidence(self) -> Floats:
        return self.rule.evidence(self.tally)

    @cached_property
    def estimates(self) -> Floats:
        return self.tally.outcomes / self.games if self.has_estimates else np.full(3, np.nan)

    @cached_property
    def intervals(self) -> tuple[Floats, Floats]:
        if self.stop_reason == "failed":
            return self.estimates, self.estimates
        return intervals(self.evidence, self.rule.precision.confidence)

    @cached_property
    def score(self) -> Score | None:
        """A's."""
        return score_of(self.rule.scores(self.tally), self.rule.precision.confidence) if self.has_estimates else None

    @cached_property
    def first_movers_score(self) -> Score | None:
        trials = self.rule.first_movers_scores(self.tally)
        return score_of(trials, self.rule.precision.confidence) if self.has_estimates else None

    @cached_property
    def ratio(self) -> float | None:
        return self.rule.ratio(self.tally) if self.has_estimates else None

    @property
    def verdict(self) -> str | None:
        is_decided = self.stop_reason == "decided" and self.ratio is not None
        return self.rule.sprt.verdict(self.ratio or 0) if self.rule.sprt and is_decided else None

    @cached_property
    def is_suspect(self) -> bool:
        return self.exact is not None and is_beyond_chance(self.evidence, self.exact)

    @property
    def seconds_per_move(self) -> list[float | None]:
        opening = np.mean([self.opening_length(game) for game in range(0, min(self.games, 200), 2)] or [0])
        moves = self.tally.moves(round(opening))
        return [seconds / made if made > 0 else None for seconds, made in zip(self.tally.seconds, moves, strict=True)]

    @property
    def pairing(self) -> Pairing:
        """The scenario as the ratings take it, with a repeated game counted once."""
        return Pairing(self.a, self.b, self.rule.counted(self.tally), self.rule.weight(self.tally) * self.tally.pairs)


@dataclass(frozen=True)
class BoardRatings:
    """The ratings on one board in one job."""

    rows: list[ScenarioResult]
    anchor: str
    ratings: dict[str, Rating]
    advantage: Rating

    @property
    def job(self) -> JobResult:
        return self.rows[0].job

    @property
    def label(self) -> str:
        return self.job.named(str(self.rows[0].board))

    @property
    def is_tournament(self) -> bool:
        """The others' ratings and standings are stored, but not shown."""
        return self.rows[0].config.anchor is not None


@dataclass(frozen=True)
class Results:
    path: Path
    rows: list[ScenarioResult]
    jobs: list[JobResult]
    is_multirun: bool
    damaged: list[Path]
    lost_records: int = 0  # games that should be in games/ and are not, if that was looked into

    @property
    def run_names(self) -> list[str]:
        """The names of the runs, if there are several."""
        return list(dict.fromkeys(job.run_name for job in self.jobs if job.run_name))

    @property
    def is_complete(self) -> bool:
        return all(row.ledger.stop_reason for row in self.rows)

    @property
    def has_failed(self) -> bool:
        """Whether a scenario has no result, through no entrant's fault: the standings are an entrant's result."""
        return any(
            row.tally.forfeits[side] and name not in row.job.manifest.entrants.keys
            for row in self.rows
            if row.stop_reason == "failed"
            for side, name in enumerate((row.a, row.b))
        )

    @property
    def score(self) -> float:
        """A's mean score over the scenarios, which is what a sweeper maximises."""
        scores = [(row.tally.wins_a + row.tally.draws / 2) / row.games for row in self.rows if row.games]
        return float(np.mean(scores)) if scores else 0.0

    @cached_property
    def ratings(self) -> list[BoardRatings]:
        groups: dict[tuple[str, int | None, Board], list[ScenarioResult]] = {}
        for row in self.rows:
            groups.setdefault((row.job.run_name, row.job.number, row.board), []).append(row)
        found = []
        for rows in groups.values():
            anchor, confidence = rows[0].config.anchor or rows[0].b, rows[0].rule.precision.confidence
            pairings = [row.pairing for row in rows if row.has_estimates or row.config.anchor]
            found.append(BoardRatings(rows, anchor, *rate(pairings, anchor, confidence, rows[0].fixed_ratings)))
        return found

    @property
    def tournaments(self) -> list[BoardRatings]:
        return [group for group in self.ratings if group.is_tournament]


def _rows_of(job: JobResult, store: RunStore) -> list[ScenarioResult]:
    stored, boards = job.manifest, job.manifest.boards
    ledgers = store.read(stored.rules)
    return [
        ScenarioResult(
            entry,
            boards[entry.scenario_id],
            job,
            ledgers[entry.scenario_id],
            ledgers[entry.scenario_id].stop_reason or stored.unfinished_reason or "interrupted",
        )
        for entry in stored.scenarios
    ]


def read_results(path: Path, counts_records: bool = False, run_name: str = "") -> Results:
    entries = manifest.read_jobs(path)
    results = Results(path, [], [], bool(entries[0][0].folder), [])
    for number, (entry, stored) in enumerate(entries):
        job = JobResult(
            number if results.is_multirun else None,
            entry.overrides,
            stored,
            entry.folder,
            entry.is_confirmation,
            path,
            run_name,
        )
        store = RunStore(path / entry.folder, stored.boards)
        results.jobs.append(job)
        results.rows.extend(rows := _rows_of(job, store))
        results.damaged.extend(store.damaged)
        if counts_records:
            lost = sum(row.recorded for row in rows) - store.recorded_games()
            results = replace(results, lost_records=results.lost_records + max(lost, 0))
    return results


def read_whole(path: Path, counts_records: bool = False, run_name: str = "") -> Results:
    """The results, or RunError if games that were counted are gone."""
    results = read_results(path, counts_records, run_name)
    is_short = any(row.job.manifest.complete and not row.ledger.stop_reason for row in results.rows)
    if results.damaged or is_short:
        what = f'"{results.damaged[0]}" is damaged' if results.damaged else f'batch files of "{path}" are missing'
        raise RunError(f"{what}; to play those games again: {resume_command(path)}")
    return results
