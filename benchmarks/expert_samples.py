"""Turns the games of `benchmarks.expert_games` into the positions and targets that the network learns from."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
from scipy import special

from mnk.kernels.bits import signed
from mnk.rules.board import as_board
from mnk.search import shapes
from mnk.search.deepening import DECIDED, list_candidates, quick_win
from mnk.search.network import context_of, head_of
from mnk.search.patterns import LIVELY
from mnk.search.threats import closeness
from mnk.search.urgencies import FREE
from mnk.search.weights import LOGIT
from mnk.support.arrays import Floats, Indices, Records

FORESIGHT = 0.8  # the share of a position's target that comes from the next position's, as in TD(λ)
FACTS = np.dtype([("cells", "i8"), ("head", "i8"), ("context", "i8"), ("chosen", "i8"), ("target", "f4")])
CELL = np.dtype([("code", "u4"), ("from_mine", "u1"), ("from_theirs", "u1"), ("is_candidate", "?")], align=True)


class Samples(NamedTuple):
    facts: Records  # a position each; `chosen` is the search's move among its cells, or -1
    cells: Records  # the lively free cells of one position after another, with the mover's patterns in the low half


def _targets(played: Sequence[tuple[int, int, bool]]) -> Floats:
    """The score that each position promises to its mover. What follows a random move says nothing about it."""
    targets = special.expit(np.array([worth for _, worth, _ in played]) / LOGIT)
    for index in reversed(range(len(played) - 1)):
        if played[index][2]:
            targets[index] += FORESIGHT * (1 - targets[index + 1] - targets[index])
    return targets


@numba.njit(_nrt=False)
def _describe(record: Records, chosen: int, facts: Records, cells: Records) -> None:
    position, fact = record[0], facts[0]
    side, ply = position.side, position.ply
    fact.head, fact.context, fact.chosen = head_of(position), context_of(position), -1
    fact.cells = shapes.list_threats(position, 0, LIVELY, LIVELY)
    candidates = position.moves[fact.cells : list_candidates(position, fact.cells)]
    for index in range(fact.cells):
        cell, own = signed(position.moves[index]), cells[index]
        own.code = shapes.code_of(position, side, cell) | shapes.code_of(position, side ^ 1, cell) << 16
        own.from_mine = closeness(position, cell, position.played[ply, 0])
        own.from_theirs = closeness(position, cell, position.played[ply + 1, 0])
        own.is_candidate = False
        for candidate in candidates:
            own.is_candidate |= candidate == cell
        if own.is_candidate and cell == chosen:
            fact.chosen = index


@numba.njit(_nrt=False)
def _replay(record: Records, moves: Indices, chosen: Indices, targets: Floats, facts: Records, cells: Records) -> int:
    """Describes the positions of one game that a search would have to judge, and returns their number."""
    position, count, used, opening = record[0], 0, 0, len(moves) - len(targets)
    for ply, move in enumerate(moves):
        if ply >= opening and shapes.urgency(position)[0] == FREE and not quick_win(position):
            _describe(record, chosen[ply - opening], facts[count:], cells[used:])
            facts[count].target = targets[ply - opening]
            used += facts[count].cells
            count += facts[count].cells > 0
        shapes.play(position, move)
    for _ in moves:
        shapes.undo(position)
    return count


def read_samples(paths: Sequence[Path]) -> Samples:
    records: dict[str, Records] = {}
    facts, cells = np.zeros(200, FACTS), np.zeros(200 * shapes.CELLS, CELL)
    all_facts, all_cells = [], []
    for line in (line for path in paths for line in path.read_text(encoding="utf-8").splitlines()):
        game = json.loads(line)
        if game["board"] not in records:
            board = as_board(game["board"])
            records[game["board"]] = shapes.new_shapes(board)
            shapes.load(records[game["board"]], board.start())
        moves = np.array(game["opening"] + [cell for cell, _, _ in game["played"]])
        chosen = np.array([cell if is_best and worth > -DECIDED else -1 for cell, worth, is_best in game["played"]])
        count = _replay(records[game["board"]], moves, chosen, _targets(game["played"]), facts, cells)
        all_facts.append(facts[:count].tobytes())
        all_cells.append(cells[: facts["cells"][:count].sum()].tobytes())
    return Samples(np.frombuffer(b"".join(all_facts), FACTS), np.frombuffer(b"".join(all_cells), CELL))
