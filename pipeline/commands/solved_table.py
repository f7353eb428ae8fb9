"""Many boards solved side by side, as a CSV file and as grids."""

import itertools
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from pathlib import Path

from mnk.rules.board import Board, State, show_move
from mnk.solver.solution import Solution
from mnk.support.errors import InputError
from mnk.support.files import write_whole
from mnk.support.tables import Row, csv_text, read_rows
from mnk.support.text import read_text

COLUMNS = ("board", "value", "distance", "move", "seconds")
MAX_BYTES = 1 << 26
WINNERS = {1: "first", 0: "draw", -1: "second", None: "?"}
Solved = dict[Board, tuple[Solution, float]]  # with the seconds that each took


def _earlier_rows(path: Path) -> list[Row]:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f'cannot write "{path}"; give --out a file in a folder that exists')
    text = read_text(path, MAX_BYTES) if path.exists() else ""
    if text.strip() and not all(column in text.partition("\n")[0] for column in COLUMNS):
        raise InputError(f'"{path}" holds something else, which would be lost; choose another --out')
    return read_rows(text)


def _add_to_table(path: Path, boards: list[Board], solved: Solved) -> None:
    """The table only grows: its other rows and columns stay, and so does all that it had proved."""
    rows = _earlier_rows(path)
    by_board = {row.get("board"): row for row in rows}
    for board in boards:
        if not (row := by_board.get(str(board))):
            rows.append(row := {"board": str(board)})
        if board in solved:
            solution, seconds = solved[board]
            move = solution.move and show_move(board, solution.move)
            cells = {"value": solution.value, "distance": solution.distance, "move": move, "seconds": round(seconds, 3)}
            if all(cells[column] is not None or not row.get(column) for column in ("value", "distance")):
                row |= {column: "" if cell is None else str(cell) for column, cell in cells.items()}
    write_whole(path, csv_text(rows, COLUMNS))


def _cell(solution: Solution) -> str:
    length = f" {'' if solution.distance else '<='}{solution.within}" if solution.within else ""
    return WINNERS[solution.value] + length


def _grid(solutions: dict[tuple[int, int], Solution]) -> str:
    rows, cols = (sorted(set(sizes)) for sizes in zip(*solutions, strict=True))
    lines = [["rows", *(f"{count} columns" for count in cols)]]
    lines += [
        [str(row), *(_cell(solution) if (solution := solutions.get((row, col))) else "" for col in cols)]
        for row in rows
    ]
    widths = [max(map(len, column)) + 3 for column in zip(*lines, strict=True)]
    return "\n".join("".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _show(solved: Solved) -> None:
    def kind(board: Board) -> tuple[str, int]:
        return board.rule, board.k

    for (rule, k), boards in itertools.groupby(sorted(solved, key=kind), kind):
        print(f"K = {k}, {rule}\n{_grid({(board.rows, board.cols): solved[board][0] for board in boards})}\n")
    print('Each cell says which player wins, and with --distance by which move. "?" needs a longer --time-limit.')


def tabulate(
    boards: list[Board], solve: Callable[[State, Callable[..., None]], Solution], workers: int, out: Path | None
) -> bool:
    """Returns whether every value was found. `solve` must call its second argument often, which may stop it."""
    if out:
        _earlier_rows(out)
    solved: Solved = {}
    is_stopped = threading.Event()

    def check(*_: object) -> None:
        if is_stopped.is_set():
            raise CancelledError

    def timed(board: Board) -> tuple[Solution, float]:
        check()
        began = time.monotonic()
        return solve(board.start(), check), time.monotonic() - began

    with ThreadPoolExecutor(workers) as threads:
        try:
            futures = {threads.submit(timed, board): board for board in sorted(boards, key=lambda board: board.size)}
            for future in as_completed(futures):
                board = futures[future]
                solved[board] = solution, seconds = future.result()
                if seconds > 1:
                    print(f"{len(solved)} of {len(boards)}: {board}: {_cell(solution)}", file=sys.stderr)
                    if out:
                        _add_to_table(out, boards, solved)
        finally:
            is_stopped.set()
            if out and solved:
                _add_to_table(out, boards, solved)
    _show(solved)
    return all(solution.value is not None for solution, _ in solved.values())
