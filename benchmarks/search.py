"""How far the solver and the exact odds reach, each on one core and without compile time. Takes some minutes."""

import functools
import resource
import time

import mnk
from benchmarks.tools import print_table, seconds_of
from mnk.rules.board import as_board
from mnk.solver.solving import Solver

SOLVED = ("3x3x3", "4x3x3", "4x4x3", "4x4x4", "5x5x4", "6x5x4", "6x6x5", "7x7x5", "8x4x4", "9x4x4")
COMPUTED = (("4x4x4", "ai2"), ("4x4x4", "perfect"), ("5x5x4-gravity", "ai2"), ("5x4x4", "ai2"), ("7x3x3", "ai0"))
TIME_LIMIT = 120
VALUES = {1: "win", 0: "draw", -1: "loss", None: "unknown"}


def main() -> None:
    mnk.exact_odds("3x3x3", "perfect", "ai0")
    rows = []
    for name, agent in COMPUTED:  # by rising size, because the peak only ever rises
        seconds = seconds_of(functools.partial(mnk.exact_odds, name, agent, "ai1", first="a"))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        rows.append([name, f"{agent}-vs-ai1", f"{seconds:.2f} s", f"{peak:,.0f} MB"])
    print_table(["board", "matchup", "time for one order", "the process's peak memory"], rows)

    Solver(as_board("7x7x5")).solve(as_board("7x7x5").start(), TIME_LIMIT)  # compiles every search
    rows = []
    for board in map(as_board, SOLVED):
        began = time.perf_counter()
        solution = Solver(board).solve(board.start(), TIME_LIMIT)
        rows.append([str(board), VALUES[solution.value], f"{time.perf_counter() - began:.3f} s", f"{solution.nodes:,}"])
    print_table(["board", "value", "time", "positions searched"], rows)


if __name__ == "__main__":
    main()
