"""Logistic Elo ratings from a Bradley–Terry model with draws and a first-move term.

The first mover's expected score is 1 / (1 + 10 ** -((its rating - the other's + advantage) / 400)), and a draw is
half a point. Intervals use the sandwich variance, which takes the spread of the scores from the games themselves and
so needs no model of how often draws happen or how the two games of a pair hang together.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit, ndtri

from mnk.rules.games import DRAW, A, B
from mnk.support.arrays import Numbers

ELO = 400 / math.log(10)  # per unit of log-odds
VIRTUAL_GAMES = 0.25  # won and lost in each order of each pairing, which keeps an unbeaten player's rating finite
ADVANTAGE_SPREAD = 1000 / ELO  # a prior that matters only when one side always moved first
SCORES = np.array([[1, 0, 0.5], [0, 1, 0.5]])  # the first mover's, by [first mover, outcome]


@dataclass(frozen=True)
class Pairing:
    a: str
    b: str
    by_first: Numbers  # games by [first mover, outcome]
    pairs: Numbers  # the same games by [outcome when A started, when B started]; zeros if they were not paired
    lead: float = 0.0  # of A's rating over B's, as far as those are fixed


@dataclass(frozen=True)
class Rating:
    elo: float
    low: float
    high: float
    covariances: dict[str, float] = field(default_factory=dict, compare=False)  # with the other players' ratings


def _linked(pairings: Sequence[Pairing], anchor: str) -> list[str]:
    players = [anchor]
    for player in players:
        opponents = [p.b if p.a == player else p.a for p in pairings if player in (p.a, p.b)]
        players += [opponent for opponent in dict.fromkeys(opponents) if opponent not in players]
    return players


def _reached(scored_against: set[tuple[str, str]], start: str) -> set[str]:
    """The players at the end of a chain from `start`, in which each has taken a point or a half from the next."""
    reached, count = {start}, 0
    while count < (count := len(reached)):
        reached |= {loser for scorer, loser in scored_against if scorer in reached}
    return reached


def _unbounded(ratings: dict[str, Rating], pairings: Sequence[Pairing], anchor: str) -> dict[str, Rating]:
    """Without a chain of results from the anchor to a player, the games allow it any higher rating, and the reverse."""
    scored = {(p.a, p.b) for p in pairings if p.by_first[:, [A, DRAW]].any()}
    scored |= {(p.b, p.a) for p in pairings if p.by_first[:, [B, DRAW]].any()}
    has_ceiling, has_floor = _reached(scored, anchor), _reached({(b, a) for a, b in scored}, anchor)
    return {
        name: replace(
            rating,
            low=rating.low if name in has_floor else -math.inf,
            high=rating.high if name in has_ceiling else math.inf,
        )
        for name, rating in ratings.items()
    }


def _weighted_square(weights: Numbers, left: Numbers, right: Numbers) -> Numbers:
    width = left.shape[-1]
    return (weights[..., None] * left).reshape(-1, width).T @ right.reshape(-1, width)


def _fit(design: Numbers, known: Numbers, counts: Numbers, prior: Numbers) -> tuple[Numbers, Numbers]:
    """Newton's method. Returns the parameters and the information matrix."""
    games, points = counts.sum(axis=2), (counts * SCORES).sum(axis=2)
    parameters = np.zeros(design.shape[2])
    for _ in range(500):
        expected = expit(design @ parameters + known)
        information = _weighted_square(games * expected * (1 - expected), design, design) + prior
        step = np.linalg.solve(
            information, np.einsum("pf,pfi->i", points - games * expected, design) - prior @ parameters
        )
        parameters += step / max(1.0, np.abs(step).max())  # a full step can overshoot on lopsided scores
        if np.abs(step).max() < 1e-9:
            break
    return parameters, information


def rate(
    pairings: Sequence[Pairing], anchor: str, confidence: float, fixed: Mapping[str, float] | None = None
) -> tuple[dict[str, Rating], Rating]:
    """The ratings of all players that games link to `anchor`, which has 0, and the first move's advantage.

    Players with a `fixed` rating keep it. To the fit they are all the anchor, with a known lead or handicap.
    """
    fixed = {anchor: 0.0, **(fixed or {})}
    leads = [fixed.get(pairing.a, 0.0) - fixed.get(pairing.b, 0.0) for pairing in pairings]
    played = [
        replace(
            pairing,
            a=anchor if pairing.a in fixed else pairing.a,
            b=anchor if pairing.b in fixed else pairing.b,
            lead=lead,
        )
        for pairing, lead in zip(pairings, leads, strict=True)
        if pairing.by_first.any()
    ]
    players = _linked(played, anchor)
    played = [pairing for pairing in played if pairing.a in players]
    design = np.zeros((len(played), 2, len(players)))  # the anchor's column is free, and takes the advantage
    for rows, pairing in zip(design, played, strict=True):
        rows[:, players.index(pairing.a)] += [1, -1]
        rows[:, players.index(pairing.b)] += [-1, 1]
    design[:, :, 0] = 1
    real = np.array([pairing.by_first for pairing in played], float).reshape(-1, 2, 3)
    counts = real + VIRTUAL_GAMES * real.any(axis=2, keepdims=True) * np.array([1, 1, 0])
    prior = np.diag([ADVANTAGE_SPREAD**-2] + [0] * (len(players) - 1))
    known = np.array([[pairing.lead, -pairing.lead] for pairing in played]).reshape(-1, 2) / ELO
    parameters, information = _fit(design, known, counts, prior)

    residuals = SCORES - expit(design @ parameters + known)[:, :, None]
    pairs = np.array([pairing.pairs for pairing in played], float).reshape(-1, 3, 3)
    alone = _weighted_square((counts * residuals**2).sum(axis=2), design, design)
    within_pairs = np.einsum("pab,pa,pb->p", pairs, residuals[:, 0], residuals[:, 1])
    together = _weighted_square(within_pairs, design[:, 0], design[:, 1])
    inverse = np.linalg.inv(information)
    covariance = inverse @ (alone + together + together.T + prior) @ inverse
    margins = -ndtri((1 - confidence) / 2) * np.sqrt(np.diag(covariance))
    shared = [dict(zip(players[1:], row[1:], strict=True)) for row in (ELO**2 * covariance).tolist()]
    advantage, *others = (
        Rating(ELO * value, ELO * (value - margin), ELO * (value + margin), row)
        for value, margin, row in zip(parameters.tolist(), margins.tolist(), shared, strict=True)
    )
    ratings = dict(zip(players, [Rating(0.0, 0.0, 0.0), *others], strict=True))
    return _unbounded(ratings, played, anchor) | {name: Rating(elo, elo, elo) for name, elo in fixed.items()}, advantage
