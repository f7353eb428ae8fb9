"""Times the solver beside BitBully on positions of Connect Four. Each keeps its table from one to the next."""

import argparse
import json
import time
from pathlib import Path

import numpy as np

import mnk
from benchmarks import peers
from benchmarks.tools import print_table, seconds_of, short
from mnk.rules.board import State, as_board
from mnk.solver.solving import Solver

BOARD = as_board("connect4")
PLIES, POSITIONS_EACH = (8, 12, 18, 26), 20
MANY = {range(18, 27): 5000, range(12, 16): 500, range(8, 12): 60}  # positions for solve_many, by their stones


def _state(columns: str) -> State:
    """Counted from 0, as BitBully counts them."""
    return BOARD.parse("".join(str(int(column) + 1) for column in columns)) if columns else BOARD.start()


def _quiet_game(plies: int, rng: np.random.Generator) -> str:
    """Random columns, after none of which the next move can win."""
    columns = ""
    while len(columns) < plies:
        longer = columns + str(rng.choice([col for _, col in _state(columns).legal_moves]))
        columns = longer[: -3 if (state := _state(longer)).winning_moves(state.to_move) else None]
    return columns


def _beside_bitbully(name: str, games: list[str], with_distance: bool) -> list[str]:
    began, solver, found = time.perf_counter(), Solver(BOARD), []
    for state in map(_state, games):
        solution = solver.solve(state, np.inf)
        found.append(solver.with_distance(state, solution, np.inf).distance if with_distance else solution.value)
    between = time.perf_counter()
    if found != (peers.bitbully_distances if with_distance else peers.bitbully_values)(games):
        raise SystemExit("the two solvers disagree")
    ours, theirs = between - began, time.perf_counter() - between
    question = "distance and line" if with_distance else "win, draw or loss"
    return [f"{name}: {question}", f"{ours:.1f} s", f"{theirs:.1f} s ({theirs / ours:.1f}×)"]


def _many(plies: range, count: int, rng: np.random.Generator) -> list[str]:
    view = mnk.env.view_of(BOARD, [_state(_quiet_game(rng.choice(plies), rng)) for _ in range(count)])
    mnk.solve_many(BOARD, view.observation[:0])
    seconds = seconds_of(lambda: mnk.solve_many(BOARD, view.observation))
    return [f"{plies[0]} to {plies[-1]}", f"{count:,}", short(count / seconds)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.connect4", description=__doc__)
    parser.add_argument("--positions", type=Path, metavar="FILE", help='lines such as {"columns": "3342"}')
    parser.add_argument("--empty", action="store_true", help="also solve the empty board, which takes minutes")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    games = [_quiet_game(plies, rng) for plies in PLIES for _ in range(POSITIONS_EACH)]
    if options.positions:
        games = [json.loads(line)["columns"] for line in options.positions.read_text().splitlines()]
    Solver(BOARD).solve(_state(games[-1]), np.inf)
    sets = {f"{len(games)} positions": games} | ({"the empty board": [""]} if options.empty else {})
    rows = [
        _beside_bitbully(name, positions, distance) for name, positions in sets.items() for distance in (False, True)
    ]
    print_table(["on one core", "mnk", "BitBully"], rows)
    print_table(["stones", "positions", "a second"], [_many(plies, count, rng) for plies, count in MANY.items()])


if __name__ == "__main__":
    main()
