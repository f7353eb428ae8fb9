"""Proofs of wins on 15x15x5, on one core: in `expert`'s own games, or with --replies after each reply to the centre."""

import argparse
import functools
import gzip
import itertools
import statistics
import time
from collections.abc import Iterator
from unittest import mock

import numpy as np

from benchmarks.tools import print_table, seconds_of, short
from mnk.kernels import win_trees
from mnk.rules import win_trees as plain
from mnk.rules.board import State, as_board, show_move
from mnk.search.expert import Expert
from mnk.solver import quiet_wins
from mnk.solver.solving import Solver
from mnk.solver.strategies import ProofWriter
from mnk.solver.wins import Replies

BOARD = as_board("15x15x5")
GAME_NODES, PLIES_BEFORE_THE_END, SEARCH_SECONDS = 20_000, 15, 1.0


def decisive_games() -> Iterator[list[State]]:
    """From four random stones near the centre."""
    expert, rng = Expert(BOARD, GAME_NODES), np.random.default_rng(0)
    near = list(itertools.product(range(4, 11), repeat=2))
    while True:
        states = [BOARD.start()]
        for index in rng.choice(len(near), 4, replace=False):
            states.append(states[-1].play(near[index]))
        while not states[-1].is_over:
            states.append(states[-1].play(expert.choose(states[-1], rng)))
        if states[-1].winner and len(states) > PLIES_BEFORE_THE_END + 4:
            yield states


def written_and_checked(solver: Solver, state: State, value: int) -> tuple[bytes, np.ndarray]:
    proof = ProofWriter(solver, lambda *_: None).proof(state, value)
    words = np.frombuffer(gzip.decompress(proof).partition(b"\n")[2], plain.WORD)
    win_trees.check_tree(state, value == 1, [words])
    return proof, words


def _proved_plies(solver: Solver, game: list[State], known: int) -> int:
    """How far before the end the winner's positions are proved without a gap, going on from `known` plies."""
    while known + 3 <= len(game) and solver.solve(game[-known - 3], SEARCH_SECONDS).value == 1:
        known += 2
    return known


def real_positions(games: int) -> None:
    seconds, before, after = [], [], []
    for game in itertools.islice(decisive_games(), games):
        solver, state = Solver(BOARD), game[-1 - PLIES_BEFORE_THE_END]
        if value := solver.solve(state, SEARCH_SECONDS).value:
            seconds.append(seconds_of(functools.partial(written_and_checked, solver, state, value)))
        with mock.patch.object(quiet_wins, "suits", return_value=False):
            before.append(_proved_plies(Solver(BOARD), game, 1))
        after.append(_proved_plies(solver, game, before[-1]))
    rows = [
        [f"settled {PLIES_BEFORE_THE_END} moves before the end", f"{len(seconds)} of {games}"],
        ["their proofs, written and checked", f"{statistics.median(seconds):.2f} s, at most {max(seconds):.1f} s"],
        ["moves before the end that are proved by threats", f"{statistics.mean(before):.1f}"],
        ["and with quiet moves", f"{statistics.mean(after):.1f}"],
        ["games in which that is earlier", str(np.count_nonzero(np.less(before, after)))],
    ]
    print_table([f"with {SEARCH_SECONDS:g} s a position", ""], rows)


def checkers() -> None:
    solver, state = Solver(BOARD), BOARD.parse("h8 a1 i9 g7")
    solver.solve(state, np.inf)
    words = written_and_checked(solver, state, 1)[1]
    positions = np.count_nonzero(words != plain.END)
    compiled, in_python = (
        positions / seconds_of(functools.partial(checker.check_tree, state, True, [words]))
        for checker in (win_trees, plain)
    )
    print_table(["positions a second", "the plain checker"], [[short(compiled), short(in_python)]])


def replies(seconds: float) -> None:
    """The furthest come first. The time is the process's own, so other work may go on beside it."""
    centre = BOARD.parse("h8")
    moves = [BOARD.cells[cell] for cell in Replies(centre).distinct(range(BOARD.size))]
    print("| reply | seconds | bytes of its proof |\n| --- | --- | --- |")
    for move in sorted(moves, key=lambda move: -abs(complex(*move) - (7 + 7j))):
        solver, state, began = Solver(BOARD), centre.play(move), time.process_time()
        value = solver.reaches(state, True, lambda: time.process_time() - began < seconds)[0]  # noqa: B023
        taken = time.process_time() - began
        size = f"{len(written_and_checked(solver, state, 1)[0]):,}" if value else "not proved"
        print(f"| {show_move(BOARD, move)} | {taken:.0f} | {size} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gomoku", description=__doc__)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--replies", type=float, metavar="SECONDS", help="for each reply")
    options = parser.parse_args()
    checkers()
    if options.replies:
        replies(options.replies)
    else:
        real_positions(options.games)
