"""Whether the tactics pass every right search, and catch the wrong ones. The mutants need the extra `peers`.

A mutant counts if it gives up a forced result in the tactics or in a random sample that is ten times as large.
"""

import functools
import random
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.tools import print_table
from mnk.analysis.fixed_sets import cached
from mnk.analysis.tactics.labels import Labeller, Tactic
from mnk.analysis.tactics.sets import positions_of_a_game, tactics_for
from mnk.rules.board import Board, as_board

SEARCHES = sorted(Path(__file__).with_name("searches").glob("[a-z]*.py"))
BOARDS = {"3x3x3": 4, "connect4": 4, "9x9x5": 2}  # with the depth
SEEDS, MUTANTS, SAMPLE_TIMES = 5, 50, 10
MOST_GAMES = 20_000
SLOWEST = 4  # times the right program's time, past which a mutant is left out
BY_HAND = {
    "minimax": [
        ("(1, 1), (-1, 1))", "(1, 1))"),
        ("count >= k", "count == k"),
        ("0 <= r <", "0 < r <"),
        ("c < len(board[0]) and", "c < len(board[0]) - 1 and"),
        ("for sign in (1, -1)", "for sign in (1,)"),
        ("for col in range(cols) if", "for col in range(cols - 1) if"),
        ("search(board, DEPTH,", "search(board, DEPTH - 1,"),
        ("if score < value:", "if score > value:"),
    ],
    "negamax": [
        ("upright, falling, rising", "upright, rising"),
        ("-beta, -alpha", "-alpha, -beta"),
        ("value = -negamax", "value = negamax"),
        ("upright = [board[r][col] for r in range(rows)]", "upright = [board[r][col] for r in range(1, rows)]"),
    ],
    "windows": [
        (
            "for c in range(cols - k + 1):\n            windows.append([cell[r, ",
            "for c in range(cols - k):\n            windows.append([cell[r, ",
        ),
        ("for r in range(rows):", "for r in range(1, rows):"),
        ("return -1e6\n", "return -5\n"),
        ("board.copy()", "board"),
    ],
}


class TooSlow(BaseException):
    pass


def _stop(*_: object) -> None:
    raise TooSlow


def verdict(source: str, depth: int, tactics: Iterable[Tactic]) -> str:
    """ "right", "wrong", or "fails" for one that raises an error or moves illegally first."""
    random.seed(0)
    try:
        exec(source, program := dict[str, Any]())
        program["DEPTH"] += depth - 4
        for tactic in tactics:
            state, board = tactic.state, tactic.board
            grid = [
                [{"X": 1, "O": 2}.get(state[row, col] or "", 0) for col in range(board.cols)]
                for row in range(board.rows)
            ]
            move = program["get_move"](grid, 1 + state.ply % 2, board.k, board.variant.has_gravity)
            if move not in tactic.right:
                return "wrong" if move in tactic.wrong else "fails"
    except Exception:
        return "fails"
    return "right"


def _verdict_within(seconds: float, source: str, depth: int, tactics: Iterable[Tactic]) -> str:
    signal.signal(signal.SIGALRM, _stop)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return verdict(source, depth, tactics)
    except TooSlow:
        return "slow"
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _random_sample(board: Board, depth: int, size: int) -> list[Tactic]:
    def make() -> list[Any]:
        labeller, dice, seen, counts = Labeller(board, depth), random.Random(1000), {}, Counter[int]()
        for _ in range(MOST_GAMES):
            for line, state in positions_of_a_game(labeller, dice):
                sketch = state.marks not in seen and labeller.sketch(line, state)
                if sketch and counts[sketch.depth] < 1.5 * size / depth and (tactic := labeller.confirm(sketch)):
                    seen[state.marks] = [line, tactic.depth, sorted(tactic.wrong)]
                    counts[tactic.depth] += 1
            if len(seen) >= size:
                break
        return sorted(seen.values(), key=lambda row: row[1])

    rows = cached(f"{board}-sample-{depth}-{size}", make)
    return [Tactic(board, tuple(line), moves, frozenset(map(tuple, wrong)), ()) for line, moves, wrong in rows]


def by_hand(path: Path) -> list[str]:
    source = path.read_text()
    assert all(old in source for old, _ in BY_HAND[path.stem])
    return [source.replace(old, new) for old, new in BY_HAND[path.stem]]


@functools.cache
def _by_tool(path: Path) -> list[str]:
    """Cosmic Ray's, without those that bring in operators which no student would type by mistake."""
    from cosmic_ray.mutating import mutate_code
    from cosmic_ray.plugins import get_operator, operator_names

    source, found = path.read_text(), []
    for name in sorted(operator_names()):
        if not any(word in name for word in ("Variable", "Shift", "Bit", "Pow", "_Is", "Invert", "Mod", "Div")):
            occurrence = 0
            while mutant := mutate_code(source, get_operator(name)(), occurrence):
                found.append(mutant)
                occurrence += 1
    return found


def _row(path: Path, board: Board, depth: int, sample: Sequence[Tactic]) -> list[str]:
    began = time.monotonic()
    right = [verdict(path.read_text(), depth, tactics_for(board, depth, seed)) for seed in range(SEEDS)]
    seconds = (time.monotonic() - began) / SEEDS
    found = Counter[str]()
    for number, mutant in enumerate([*by_hand(path), *random.Random(str(board)).sample(_by_tool(path), MUTANTS)]):
        limit = SLOWEST * seconds + 1
        result = _verdict_within(limit, mutant, depth, tactics_for(board, depth, number % SEEDS))
        if result == "right" and _verdict_within(SAMPLE_TIMES * limit, mutant, depth, sample) in ("wrong", "fails"):
            result = "missed"
            print("missed:", board, set(mutant.splitlines()) - set(path.read_text().splitlines()), file=sys.stderr)
        found[result] += 1
    counts = [str(found[result]) for result in ("fails", "wrong", "missed", "right", "slow")]
    return [f"{path.stem} on {board}, depth {depth}", f"{right.count('right')} of {SEEDS}", *counts]


def main() -> None:
    rows = []
    for name, depth in BOARDS.items():
        board = as_board(name)
        for seed in range(SEEDS):
            size = SAMPLE_TIMES * len(tactics_for(board, depth, seed))
        sample = _random_sample(board, depth, size)
        print(f"{board}: {size // SAMPLE_TIMES} tactics, and a sample of {len(sample)}", file=sys.stderr)
        rows += [_row(path, board, depth, sample) for path in SEARCHES]
    heads = ["search", "seeds passed", "caught failing", "caught in a wrong move", "missed", "harmless", "too slow"]
    print_table(heads, rows)


if __name__ == "__main__":
    main()
