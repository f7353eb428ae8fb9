"""The kept answers of a sweep or of an audit, as one table."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from mnk.arena.kept_answers import AUDIT_INDEX, FOLDER, KeptAnswer, answers_in, records_in
from mnk.rules.board import Board, as_board
from pipeline.analysis.results import read_results

COLUMNS = ["agent", "board", "game", "position", "move", "seconds", "note", "cost"]


def _row(agent: str, board: Board, kept: KeptAnswer) -> list[object]:
    move = board.cells[kept.cell] if kept.cell >= 0 else None
    return [agent, str(board), kept.game, kept.position, move, kept.seconds, kept.note, kept.cost]


def _audit_rows(folder: Path) -> Iterator[list[object]]:
    for board_name, files in json.loads((folder / AUDIT_INDEX).read_bytes()).items():
        board = as_board(board_name)
        for agent, name in files.items():
            mistakes = {key: kind for record in records_in(folder / name) for key, kind in record.get("mistakes", ())}
            for kept in answers_in(folder / name):
                yield [*_row(agent, board, kept), mistakes.get(f"{kept.position} {kept.cell}", "")]


def answers_frame(folder: Path) -> pd.DataFrame:
    if (folder / FOLDER / AUDIT_INDEX).is_file():
        return pd.DataFrame(_audit_rows(folder / FOLDER), columns=[*COLUMNS, "mistake"])
    rows = [
        [*_row(name, row.board, kept), row.scenario_id]
        for row in read_results(folder).rows
        for side, name in enumerate((row.a, row.b))
        for kept in row.answers(side)
    ]
    return pd.DataFrame(rows, columns=[*COLUMNS, "scenario_id"]).sort_values("game", kind="stable", ignore_index=True)
