"""Times mnk beside its peers on one core, in one run. The peers come with `pip install -e ".[peers]"`."""

import argparse
import contextlib
import functools
import itertools
import os
import random
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import mnk
from benchmarks import peers, trivial
from benchmarks.tools import print_table, rate_of, short
from mnk.agents.registry import parse_agent
from mnk.rules.board import Board, as_board
from mnk.search.mcts import search

BOARDS = ("3x3x3", "4x4x4", "7x7x5", "9x9x5", "15x15x5", "3x64x3", "21x21x21")
PROGRAMS_PAGE = Path(__file__).parents[1] / "docs" / "programs.md"
TRIVIAL = Path(__file__).with_name("trivial.py")


def _plain_rules(board: Board) -> float:
    players, rng = [parse_agent(name).chooser(board) for name in ("ai2", "ai1")], np.random.default_rng(0)

    def play(games: int) -> None:
        for _ in range(games):
            state, side = board.start(), random.getrandbits(1)
            while not state.is_over:
                state, side = state.play(players[side](state, rng)), side ^ 1

    return rate_of(play)


def _yardstick(program: Path, board: Board) -> float:
    arguments = [str(program.absolute()), *str(board).split("x"), "2", "1", str(int(3e8 / board.size**1.3))]
    return max(float(subprocess.check_output(arguments).split()[-1]) for _ in range(3))


def _simulate(board: Board | str, a: object, b: object) -> float:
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


def _steps(board: Board | str) -> tuple[float, float]:
    """Of `Env` and of `after`. Like Pgx, they replay moves that were chosen beforehand."""
    env, turns = mnk.Env(board, peers.BOARDS_A_STEP), []
    view = env.reset(0)
    for _ in range(peers.STEPS):
        turns.append((view.observation, trivial.choose_many(view)))
        view = env.step(turns[-1][1])[0]

    def replay(times: int) -> None:
        for _ in range(times):
            env.reset(0)
            for _, cells in turns:
                env.step(cells)

    def expand(times: int) -> None:
        for observation, cells in turns * times:
            mnk.env.after(board, observation, cells)

    steps = peers.BOARDS_A_STEP * peers.STEPS
    return steps * rate_of(replay), steps * rate_of(expand)


def _kernels(options: argparse.Namespace) -> None:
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


def _rules(_: argparse.Namespace) -> None:
    rows = []
    for board in map(as_board, ("connect4", "15x15x5-exactly", "15x15x5-renju")):
        ours, free = _simulate(board, "ai2", "ai1"), Board(board.rows, board.cols, board.k)
        rivals = functools.partial(_simulate, free, "ai2", "ai1"), functools.partial(_plain_rules, board)
        rows.append([str(board), short(ours), *(_against(ours, rival) for rival in rivals)])
    print_table(["games a second", "mnk", "the free rule", "plain rules"], rows)


def _agents(_: argparse.Namespace) -> None:
    tiny, small, large = Board(3, 3, 3), Board(7, 7, 5), Board(15, 15, 5)
    matchups = [(board, "choose", "ai2") for board in (tiny, small, large)]
    matchups += [(tiny, name, "ai2") for name in ("choose_by_integers", "choose_by_numpy", "choose_many")]
    matchups += [(tiny, "choose", "choose")]
    rows = []
    for board, *names in matchups:
        rate = _simulate(board, *(name if name == "ai2" else f"{TRIVIAL}:{name}" for name in names))
        peer = _against(rate, functools.partial(peers.openspiel_python_loop, board))
        rows.append([f"games of `{names[0]}` against `{names[1]}` on {board}", short(rate), peer])
    rate = _simulate(tiny, trivial.choose, "ai2")
    peer = _against(rate, functools.partial(peers.openspiel_python_loop, tiny))
    rows.append([f"games of a live `choose` against `ai2` on {tiny}", short(rate), peer])
    for board in (small, large):
        rate = _mcts(board)
        rows.append(
            [
                f"`mcts` simulations on {board}",
                short(rate),
                _against(rate, functools.partial(peers.openspiel_mcts, board)),
            ]
        )
    rows.append(["games of `perfect` against `ai2` on 4x4x4", short(_simulate("4x4x4", "perfect", "ai2")), "–"])
    print_table(["a second", "mnk", "OpenSpiel"], rows)


def _referee(_: argparse.Namespace) -> None:
    """The agents' own time is taken from the same games with the function live, where no other process is asked."""
    rows = []
    for board, is_duel in itertools.product(("3x3x3", "connect4"), (False, True)):
        live = mnk.simulate(board, trivial.choose, trivial.choose if is_duel else "ai2", 10_000)
        rate = _simulate(board, f"{TRIVIAL}:choose", f"{TRIVIAL}:choose" if is_duel else "ai2")
        asked = sum(live.moves()) if is_duel else live.moves()[0]
        overhead = (live.games / rate - sum(live.seconds)) / asked
        rows.append([f"`choose` against `{'choose' if is_duel else 'ai2'}` on {board}", f"{1e6 * overhead:.0f} µs"])
    with tempfile.TemporaryDirectory() as folder:
        source = re.findall('```c title="bot.c"\n(.*?)```', PROGRAMS_PAGE.read_text(encoding="utf-8"), re.DOTALL)[0]
        subprocess.run(["cc", "-O2", "-o", f"{folder}/bot", "-x", "c", "-"], input=source.encode(), check=True)
        for board in ("3x3x3", "connect4"):
            moves = mnk.simulate(board, "ai0", "ai0").mean_moves or 0
            rate = _simulate(board, *[f"{folder}/bot:protocol=line"] * 2)
            rows.append([f"the C bot against itself on {board}, its own time included", f"{1e6 / rate / moves:.0f} µs"])
    print_table(["matchup", "for each move of a user's agent"], rows)


def _environment(_: argparse.Namespace) -> None:
    rows = []
    for board, name in (("3x3x3", "tic_tac_toe"), ("connect4", "connect_four")):
        theirs = functools.cache(functools.partial(peers.pgx_steps, name))
        for label, ours in zip(("`Env`", "`after`"), _steps(board), strict=True):
            rows.append([f"{label} on {board}", short(ours), _against(ours, theirs)])
    print_table(["steps a second", "mnk", "Pgx"], rows)


TABLES = {"kernels": _kernels, "rules": _rules, "agents": _agents, "referee": _referee, "environment": _environment}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    help_text = "a program to time too: ROWS COLS K FIRST_LEVEL SECOND_LEVEL GAMES prints games a second last"
    parser.add_argument("--yardstick", type=Path, metavar="PROGRAM", help=help_text)
    parser.add_argument("--boards", nargs="+", default=BOARDS)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    options = parser.parse_args()
    with contextlib.suppress(AttributeError):  # JAX would otherwise take every core
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    for name in options.tables:
        TABLES[name](options)


if __name__ == "__main__":
    main()
