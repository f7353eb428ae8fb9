"""Times the solver beside BitBully on positions of Connect Four. Each keeps its table from one to the next."""

import argparse
import json
import time
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.tools import print_table
from mnk.rules.board import State, as_board
from mnk.solver.solving import Solver

BOARD = as_board("connect4")
PLIES, POSITIONS_EACH = (8, 12, 18, 26), 20


def _state(columns: str) -> State:
    state = BOARD.start()
    for column in map(int, columns):
        state = state.play(next(move for move in state.legal_moves if move[1] == column))
    return state


def _quiet_game(plies: int, rng: np.random.Generator) -> str:
    """Random columns, after none of which the next move can win."""
    columns = ""
    while len(columns) < plies:
        longer = columns + str(rng.choice([col for _, col in _state(columns).legal_moves]))
        columns = longer[: -3 if (state := _state(longer)).winning_moves(state.to_move) else None]
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.connect4", description=__doc__)
    parser.add_argument("--positions", type=Path, metavar="FILE", help='lines such as {"columns": "3342"}')
    path, rng = parser.parse_args().positions, np.random.default_rng(0)
    games = [_quiet_game(plies, rng) for plies in PLIES for _ in range(POSITIONS_EACH)]
    games = [json.loads(line)["columns"] for line in path.read_text().splitlines()] if path else games
    Solver(BOARD).solve(_state(games[-1]), np.inf)
    rows = []
    for name, own in ((f"{len(games)} positions", games), ("the empty board", [""])):
        began, solver = time.perf_counter(), Solver(BOARD)
        values = [solver.solve(_state(columns), np.inf).value for columns in own]
        between = time.perf_counter()
        if values != peers.bitbully_values(own):
            raise SystemExit("the two solvers disagree")
        ours, theirs = between - began, time.perf_counter() - between
        rows.append([name, f"{ours:.1f} s", f"{theirs:.1f} s ({theirs / ours:.1f}×)"])
    print_table(["win, draw or loss", "mnk", "BitBully"], rows)


if __name__ == "__main__":
    main()
