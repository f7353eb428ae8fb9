"""What a class of 100 quick submissions costs, as whole commands on all cores."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import psutil

from benchmarks.tools import print_table
from mnk import tictactoe

STUDENTS = 100
BOT = """
def choose(state, rng):
    wins = state.winning_moves(state.to_move)
    moves = wins if wins and rng.random() < {skill} else state.legal_moves
    return moves[rng.integers(len(moves))]
"""
CONNECT_FOUR_BOT = """
import random

def get_move(board, player):
    columns = [column for column in range(7) if board[0][column] == 0]
    return random.choices(columns, [1 + {skill} * (3 - abs(column - 3)) for column in columns])[0]
"""
ASSIGNMENT = """
board: connect4
call: get_move(board, player)
move_timeout: 1
opponents: [ai2, heuristic]
games: 20
tournament_games: 2
"""


def timed(name: str, folder: Path, command: str, *words: str) -> list[str]:
    """The memory is that of all its processes, with what they share counted once."""
    program, began, peak = Path(sys.executable).with_name(command), time.perf_counter(), 0
    process = psutil.Popen([program, *words], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(
                peak, sum(member.memory_full_info().pss for member in [process, *process.children(recursive=True)])
            )
        time.sleep(1)
    if process.returncode > (command == "mnk-audit"):  # for which 1 is a finding
        raise SystemExit(f"{command} {' '.join(words)} failed")
    return [name, f"{time.perf_counter() - began:.0f} s", f"{peak / 1e9:.1f} GB"]


def _grading(folder: Path) -> list[list[str]]:
    (folder / "assignment.yaml").write_text(ASSIGNMENT)
    rows, handed_in = [], 0
    for name, students in (("grading on Connect Four", STUDENTS), ("then one late submission", STUDENTS + 1)):
        with zipfile.ZipFile(folder / "export.zip", "a") as export:
            for number in range(handed_in, students):
                export.writestr(f"student{number}_{number}_{number}_bot.py", CONNECT_FOUR_BOT.format(skill=number))
        handed_in = students
        rows.append(timed(name, folder, "mnk-grade", "assignment.yaml", "export.zip"))
    return rows


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "cs50").mkdir()
        for number in range(STUDENTS):
            shutil.copy(tictactoe.__file__, folder / f"cs50/s{number}.py")
            (folder / f"subs/s{number}").mkdir(parents=True)
            (folder / f"subs/s{number}/bot.py").write_text(BOT.format(skill=number / STUDENTS))
        tournament = ("entrants=subs/*/bot.py:choose", "boards=3x3x3", "first=alternate", "games=2")
        rows = [
            *_grading(folder),
            timed("a round robin of 4,950 pairings on 3x3x3", folder, "mnk-sweep", *tournament),
            timed("the audit of right CS50 files", folder, "mnk-audit", "cs50/*.py", "--out", "sheet"),
        ]
    print_table([f"for {STUDENTS} submissions", "time", "peak memory"], rows)


if __name__ == "__main__":
    main()
