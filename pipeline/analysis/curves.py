"""Strength against a value: of a setting that a multirun sweeps, or of the number in the names of checkpoints."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mnk.agents.entrants import NUMBER, checkpoint_numbers, names_a_model, varying_numbers
from mnk.support.arrays import Numbers
from mnk.support.scores import score_of
from pipeline.analysis.results import BoardRatings, Results, ScenarioResult, rounded
from pipeline.stats.scores import rivals_of_best


@dataclass(frozen=True)
class Point:
    label: str
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    title: str
    setting: str
    is_rating: bool  # or else a score
    points: list[Point]
    places: list[float] | None  # the number that each point stands for, if all have one
    best: int
    rivals: list[int]  # those that cannot be told from the best
    is_confirmed: bool = False  # the best is a sweeper's, and its figure is from new games
    is_self_play: bool = False  # then it is of the first mover's score, of which none is the best


def _numbers_in(label: str) -> list[float]:
    return [float(part) for part in label.split(", ") if re.fullmatch(f"-?{NUMBER}", part)]


def _curve(
    title: str, setting: str, is_rating: bool, points: list[Point], covariance: Numbers, confidence: float
) -> Curve:
    places = varying_numbers([point.label for point in points])
    keys = [[place] for place in places] if places else [_numbers_in(point.label) for point in points]
    order = sorted(range(len(points)), key=keys.__getitem__)
    points, covariance = [points[index] for index in order], covariance[np.ix_(order, order)]
    best, rivals = rivals_of_best([point.value for point in points], covariance, confidence)
    return Curve(title, setting, is_rating, points, places and sorted(places), best, rivals)


def _confirmed(curve: Curve, label: str, counts: Numbers, confidence: float) -> Curve:
    score = score_of(counts, confidence)
    points = [
        Point(label, score.mean, score.low, score.high) if point.label == label else point for point in curve.points
    ]
    best = next((index for index, point in enumerate(points) if point.label == label), curve.best)
    rivals = sorted({curve.best, *curve.rivals} - {best})
    return replace(curve, points=points, best=best, rivals=rivals, is_confirmed=True)


class _Entry(NamedTuple):
    title: str  # of a curve
    label: str  # of a point on it
    row: ScenarioResult
    side: int  # that is scored

    @property
    def counts(self) -> Numbers:
        """Its trials by their score, lowest first, on the scale of pairs."""
        rule, tally = self.row.rule, self.row.tally
        counts = rule.first_movers_scores(tally) if self.row.a == self.row.b else rule.scores(tally)
        if not tally.pairs.any():
            counts = np.insert(counts, [1, 2], 0)
        return counts[::-1] if self.side else counts


def _score_curves(setting: str, entries: list[_Entry]) -> Iterator[Curve]:
    """A curve for each title that has several points. Seeds are pooled."""
    curves: dict[str, dict[str, dict[str, Numbers]]] = {}
    confirmations: dict[str, tuple[str, Numbers]] = {}  # by title
    for entry in entries:
        title, label, row, _ = entry
        if not (row.has_estimates or (row.games and row.config.anchor)):
            continue
        if row.job.is_confirmation:
            confirmations[title] = label, entry.counts
        else:
            curves.setdefault(title, {}).setdefault(label, {})[row.scenario_id] = entry.counts
    for title, by_label in curves.items():
        confidence = entries[0].row.rule.precision.confidence
        scores = {label: score_of(np.sum([*pooled.values()], axis=0), confidence) for label, pooled in by_label.items()}
        if len(scores) > 1:
            points = [Point(label, score.mean, score.low, score.high) for label, score in scores.items()]
            curve = _curve(title, setting, False, points, np.diag([s.variance for s in scores.values()]), confidence)
            yield _confirmed(curve, *confirmations[title], confidence) if title in confirmations else curve


def _swept(results: Results, name: str) -> tuple[str, dict[int | None, str]]:
    """What differs in an agent from job to job, and how it is in each job. That is its settings, or else its code."""
    jobs = [job for job in results.jobs if name in job.manifest.agents]
    settings = [job.settings_of(name) for job in jobs]
    keys = [
        key
        for key in dict.fromkeys(itertools.chain(*settings))
        if len({str(of_job.get(key)) for of_job in settings}) > 1
    ]
    labels = [rounded(", ".join(str(of_job.get(key, "default")) for key in keys)) for of_job in settings]
    versions = {json.dumps(job.manifest.agents[name]) for job in jobs}
    if len(set(labels)) < len(versions):
        keys, labels = [name], [re.sub(r"(^| )seed=\S+", "", job.tag).strip() for job in jobs]
    return ", ".join(keys), {job.number: label for job, label in zip(jobs, labels, strict=True) if keys}


def _over_jobs(results: Results) -> Iterator[Curve]:
    swept = {name: _swept(results, name) for name in {name for row in results.rows for name in (row.a, row.b)}}
    entries: dict[tuple[str, bool], list[_Entry]] = {}
    starts_vary = len({job.manifest.keys.first for job in results.jobs}) > 1
    for row in results.rows:
        names = row.a, row.b
        if not (sides := [side for side in range(2) if swept[names[side]][1]]):
            continue
        side, owners = sides[0], dict.fromkeys(names[side] for side in sides)
        setting = ", ".join(swept[name][0] for name in owners)
        label = ", ".join(swept[name][1][row.job.number] for name in owners)
        who = f"{row.a} against itself" if row.a == row.b else f"{names[side]} against {names[1 - side]}"
        title = f"{who} on {row.board}" + (f", first={row.config.first}" if starts_vary else "")
        entries.setdefault((setting, row.a == row.b), []).append(_Entry(title, label, row, side))
    for (setting, is_self_play), found in entries.items():
        yield from (replace(curve, is_self_play=is_self_play) for curve in _score_curves(setting, found))


def _over_entrants(group: BoardRatings) -> Iterator[Curve]:
    names = [name for name in group.job.manifest.entrants.keys if name in group.ratings]
    patterns = group.rows[0].config.entrants or ()
    if len(names) < 2 or not (any(map(names_a_model, patterns)) or checkpoint_numbers(names, patterns)):
        return
    entrants = group.job.manifest.entrants.keys
    yardsticks = [
        _Entry(f"Against {opponent} on {group.label}", name, row, side)
        for row in group.rows
        for side, (name, opponent) in enumerate([(row.a, row.b), (row.b, row.a)])
        if name in entrants and opponent not in entrants
    ]
    yield from _score_curves("checkpoint", yardsticks)
    if len(yardsticks) < len(group.rows):
        ratings = [group.ratings[name] for name in names]
        points = [Point(name, rating.elo, rating.low, rating.high) for name, rating in zip(names, ratings, strict=True)]
        covariance = np.array([[rating.covariances.get(name, 0.0) for name in names] for rating in ratings])
        confidence = group.rows[0].rule.precision.confidence
        yield _curve(f"Rating on {group.label}", "checkpoint", True, points, covariance, confidence)


def curves(results: Results) -> list[Curve]:
    over_jobs = _over_jobs(results) if results.is_multirun else ()
    return [*over_jobs, *(curve for group in results.tournaments for curve in _over_entrants(group))]
