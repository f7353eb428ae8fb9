"""Times mnk beside its peers on one core, in one run. The peers come with `pip install -e ".[peers]"`."""

import argparse
import contextlib
import functools
import os
import random
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np

import mnk
from benchmarks import peers
from benchmarks.tools import print_table, rate_of, short
from mnk.agents.registry import parse_agent
from mnk.rules.board import Board, as_board
from mnk.search.mcts import search

BOARDS = ("3x3x3", "4x4x4", "7x7x5", "9x9x5", "15x15x5")


def _plain_rules(board: Board) -> float:
    players, rng = [parse_agent(name).player(board) for name in ("ai2", "ai1")], np.random.default_rng(0)

    def play(games: int) -> None:
        for _ in range(games):
            state, side = board.start(), random.getrandbits(1)
            while not state.is_over:
                state, side = state.play(players[side](state, rng)), side ^ 1

    return rate_of(play)


def _yardstick(program: Path, board: Board) -> float:
    arguments = [str(program.absolute()), *str(board).split("x"), "2", "1", str(int(3e8 / board.size**1.3))]
    return max(float(subprocess.check_output(arguments).split()[-1]) for _ in range(3))


def _simulate(board: Board | str, a: str, b: str) -> float:
    return rate_of(lambda games: mnk.simulate(board, a, b, games))


def _mcts(board: Board) -> float:
    """From the empty board, where nothing is proved and every simulation ends in a playout."""
    rng = np.random.default_rng(0)
    simulations = search(board.start(), 30_000, rng).simulations
    return simulations * rate_of(lambda count: [search(board.start(), simulations, rng) for _ in range(count)])


def _against(ours: float, peer: Callable[[], float | None]) -> str:
    try:
        theirs = peer()
    except ImportError:
        return "not installed"
    return f"{short(theirs)} ({ours / theirs:,.{1 if ours < 100 * theirs else 0}f}×)" if theirs else "–"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    help_text = "a program to time too: ROWS COLS K FIRST_LEVEL SECOND_LEVEL GAMES prints games a second last"
    parser.add_argument("--yardstick", type=Path, metavar="PROGRAM", help=help_text)
    parser.add_argument("--boards", nargs="+", default=BOARDS)
    options = parser.parse_args()
    with contextlib.suppress(AttributeError):  # JAX would otherwise take every core
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    rivals: dict[str, Callable[[Board], float | None]] = {
        **({"tuned C": functools.partial(_yardstick, options.yardstick)} if options.yardstick else {}),
        "Pgx": peers.pgx_games,
        "OpenSpiel": peers.openspiel_rollouts,
        "plain rules": _plain_rules,
    }
    rows = []
    for board in map(as_board, options.boards):
        ours = _simulate(board, "ai2", "ai1")
        rows.append([str(board), short(ours), *(_against(ours, functools.partial(r, board)) for r in rivals.values())])
    print_table(["games a second", "mnk", *rivals], rows)

    small, large = Board(7, 7, 5), Board(15, 15, 5)
    others: list[tuple[str, float, Callable[[], float | None]]] = [
        ("`mcts` simulations on 7x7x5", _mcts(small), lambda: peers.openspiel_mcts(small)),
        ("`mcts` simulations on 15x15x5", _mcts(large), lambda: peers.openspiel_mcts(large)),
        *(
            (
                f"games of a Python agent that draws with `{draw}`, against `ai2` on 3x3x3",
                _simulate("3x3x3", f"{Path(__file__).with_name('trivial.py')}:{function}", "ai2"),
                lambda: peers.openspiel_python_loop(Board(3, 3, 3)),
            )
            for draw, function in (("rng.random", "choose"), ("rng.integers", "choose_by_integers"))
        ),
        ("games of `perfect` against `ai2` on 4x4x4", _simulate("4x4x4", "perfect", "ai2"), lambda: None),
    ]
    print_table(
        ["a second", "mnk", "OpenSpiel"], [[name, short(rate), _against(rate, peer)] for name, rate, peer in others]
    )


if __name__ == "__main__":
    main()
