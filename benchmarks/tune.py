"""Fits the weights of `expert` to its own games, and writes them to mnk/search/weights.json.

A position's worth is fitted to a blend of the game's result and the search's verdict, and the eagerness of moves to
the search's choices. Run it a few times, check the result with a sequential test, and raise the agent's revision.
"""

import argparse
import json
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from mnk.rules.board import Board, as_board
from mnk.search import weights
from mnk.search.expert import DECIDED, Expert
from mnk.search.patterns import FORK, LIVELY, MAKES_THREE, THREATS, WINS
from mnk.search.shapes import load
from mnk.search.weights import BIT, CENTRE, CLOSENESS, FINE, LOGIT, TERMS, Weights, code_terms
from mnk.support.arrays import Floats, Indices

RESULT_SHARE = 0.5  # of a position's target; the rest is the search's verdict
STRAYING = 0.1  # the share of random moves early in a game: a search mostly judges positions that good play avoids
MOVE_SAMPLES = 40_000
PULL = 0.3  # towards the present weights, which keeps those of rare terms in place


class Sample(NamedTuple):
    position: Floats  # how often each weight of a position applies
    target: float
    moves: Indices  # [move]: the weights that apply to it, the chosen move first


def _sample(expert: Expert, cells: list[int], lasts: list[int], worth: int) -> Sample | None:
    shapes = expert.record[0]
    side, size = int(shapes["side"]), int(shapes["size"])
    codes = [(shapes["codes"][:size] >> (16 * (side ^ role))) & 0xFFFF for role in (0, 1)]
    threats = [shapes["threat"][side ^ role][codes[role]] for role in (0, 1)]
    if not shapes["has_gravity"]:
        if threats[0].max() >= FORK or threats[1].max() == WINS:
            return None
        cells = [cells[0], *(cell for cell in cells[1:] if max(threats[0][cell], threats[1][cell]) >= LIVELY)]
    terms = [np.bincount(code_terms()[own[own > 0]].ravel(), minlength=TERMS) for own in codes]
    present = [np.isin(np.arange(THREATS), own[(own >= MAKES_THREE) & (own < WINS)]) for own in threats]
    columns = [code_terms()[own[cells]] + role * TERMS for role, own in enumerate(codes)]
    for role, last in enumerate(lasts):
        closeness = shapes["closeness"][CENTRE + shapes["spot"][cells] - shapes["spot"][last]].astype(int)
        columns.append(2 * TERMS + role * CLOSENESS + closeness[:, None])
    target = special.expit(worth / LOGIT)
    return Sample(np.concatenate([*terms, *present]).astype(np.float32), target, np.hstack(columns).astype(np.int16))


def _play(board: Board, nodes: int, seconds: float, seed: int) -> list[Sample]:
    expert, rng, samples, deadline = Expert(board, nodes), np.random.default_rng(seed), [], time.monotonic() + seconds
    while time.monotonic() < deadline:
        state, lasts, noted, worth = board.start(), [0, 0], list[tuple[int, Sample]](), 0
        centre = rng.integers([board.rows // 4, board.cols // 4], [board.rows * 3 // 4, board.cols * 3 // 4])
        opening = rng.integers(2, 9)
        while not state.is_over and abs(worth) < DECIDED and state.ply < 90:
            if state.ply < opening or (state.ply < 20 and rng.random() < STRAYING):
                move = min(state.legal_moves, key=lambda move: np.abs(move - centre).max() + 6 * rng.random())
                noted = []
            else:
                move, worth = expert.think(state, int(rng.integers(8)))
                load(expert.record, state)
                cells = [board.numbers[other] for other in (move, *(m for m in state.legal_moves if m != move))]
                if sample := _sample(expert, cells, lasts, worth):
                    noted.append((state.ply, sample if worth > -DECIDED else sample._replace(moves=sample.moves[:1])))
            state, lasts = state.play(move), [lasts[1], board.numbers[move]]
        result = 0.5 + 0.5 * np.sign(worth) * (abs(worth) >= DECIDED)  # for the side that moved last
        for ply, sample in noted:
            own = result if (state.ply - ply) % 2 else 1 - result
            samples.append(sample._replace(target=RESULT_SHARE * own + (1 - RESULT_SHARE) * sample.target))
    return samples


def _fit(loss: Callable[[Floats], tuple[float, Floats]], present: Floats, scale: Floats) -> Floats:
    def pulled(step: Floats) -> tuple[float, Floats]:
        value, slope = loss(present + step * scale)
        return value + PULL * 50 * ((step * scale) ** 2).sum(), (slope + PULL * 100 * step * scale) * scale

    found = optimize.minimize(pulled, np.zeros(len(present)), jac=True, method="L-BFGS-B", options={"maxiter": 150})
    print(f"loss {loss(present)[0]:,.0f} -> {found.fun:,.0f}", flush=True)
    return present + found.x * scale


def _fit_positions(samples: list[Sample], present: Floats) -> Floats:
    """Logistic regression by Newton's method."""
    rows, targets = np.array([sample.position for sample in samples], float), np.array([s.target for s in samples])
    fitted, pull = present.copy(), 1000 * PULL
    for _ in range(12):
        chances = special.expit(rows @ fitted)
        curvature = rows.T @ (rows * (chances * (1 - chances) + 0.02)[:, None]) + pull * np.eye(len(present))
        fitted += np.linalg.solve(curvature, rows.T @ (targets - chances) - pull * (fitted - present))
    print("squared error", *(f"{np.mean((special.expit(rows @ w) - targets) ** 2):.4f}" for w in (present, fitted)))
    return fitted


def _fit_moves(samples: list[Sample], present: Floats) -> Floats:
    """A softmax over each position's moves."""
    columns, sizes = np.concatenate([sample.moves for sample in samples]), [len(sample.moves) for sample in samples]
    starts, steps = np.cumsum([0, *sizes[:-1]]), np.arange(0, columns.size + 1, columns.shape[1])
    rows = sparse.csr_array((np.ones(columns.size, np.float32), columns.ravel(), steps), (len(columns), len(present)))
    rows.sum_duplicates()

    def loss(fitted: Floats) -> tuple[float, Floats]:
        logits = rows @ fitted.astype(np.float32)
        powers = np.exp(logits - np.repeat(np.maximum.reduceat(logits, starts), sizes))
        chances = powers / np.repeat(np.add.reduceat(powers, starts), sizes)
        value = -np.log(chances[starts] + 1e-30, dtype=float).sum()
        chances[starts] -= 1
        return value, (rows.T @ chances).astype(float)

    return _fit(loss, present, 1 / np.sqrt(rows[starts].sum(axis=0).astype(float) + 100 * PULL))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tune", description=__doc__)
    parser.add_argument("--board", type=as_board, default="15x15x5")
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=300, help="of play on each core")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.cores) as pool:
        seeds = range(options.seed * options.cores, (options.seed + 1) * options.cores)
        jobs = [pool.submit(_play, options.board, options.nodes, options.seconds, seed) for seed in seeds]
        samples = [sample for job in jobs for sample in job.result()]
    print(f"{len(samples):,} positions", flush=True)
    old, move_unit = weights.weights_for(options.board), BIT / np.log(2)
    worth = FINE * LOGIT * _fit_positions(samples, np.append(old.worth, old.threats) / LOGIT / FINE)
    moves = move_unit * _fit_moves(samples[-MOVE_SAMPLES:], np.append(old.eagerness, old.nearness) / move_unit)
    new = Weights(
        *(part.round().astype(int).reshape(2, -1) for w in (worth, moves) for part in np.split(w, [2 * TERMS]))
    )
    stored = json.loads(weights.FILE.read_bytes())
    stored[weights.family(options.board)] = {name: rows.tolist() for name, rows in new._asdict().items()}
    weights.FILE.write_text(json.dumps(stored).replace("], ", "],\n") + "\n")


if __name__ == "__main__":
    main()
