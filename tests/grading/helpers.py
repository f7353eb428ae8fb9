import csv
import io
import zipfile
from pathlib import Path

from pipeline.commands.grade import main

ASSIGNMENT = """
board: 3x4x3-gravity
call: get_move(board, player)
move_timeout: 5
opponents: [ai0, ai2]
games: 10
points: {score_ai0: 30, score_ai2: 50, accuracy: 20}
"""
RANDOM = """import random
def get_move(board, player):
    return random.choice([column for column in range(4) if not board[0][column]])
"""
LEFTMOST = "def get_move(board, player):\n    return board[0].index(0)\n"


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, own in files.items():
            archive.writestr(name, own)
    return content.getvalue()


def rows_of(out):
    with Path(out, "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row.pop("student"): row for row in csv.DictReader(file)}


def hand_in(files, assignment=ASSIGNMENT):
    Path("assignment.yaml").write_text(assignment, encoding="utf-8")
    Path("export.zip").write_bytes(zipped(files))


def grade(files, *words, assignment=ASSIGNMENT, out="grades"):
    """The rows of grades.csv, by student."""
    hand_in(files, assignment)
    assert main(["assignment.yaml", "export.zip", "--out", out, *words]) == 0
    return rows_of(out)
