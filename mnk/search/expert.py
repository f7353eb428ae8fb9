"""How `expert` finds a move: it looks for a win by threats, and then searches deeper and deeper within its budget."""

import contextlib
import functools
import itertools
import math
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mnk.kernels.stream import GAMMA
from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.rules.symmetry import SYMMETRIES, symmetries
from mnk.search import network, threats
from mnk.search.deepening import (
    CELL_BITS,
    DECIDED,
    ENTRY,
    LEARNED,
    MAX_PLY,
    SEARCH,
    WIN,
    Style,
    last_resistance,
    rate_candidates,
    search_round,
)
from mnk.search.shapes import load, new_shapes
from mnk.search.weights import BIT

NODES_A_SECOND = 2_000_000  # about; it only sizes the parts of a search by the clock
NO_LIMIT = 1 << 62  # of nodes
VARIED_PLIES = 6  # by the clock, later moves all see the board one way, and so can share the table


class Choice(NamedTuple):
    move: Move
    worth: int  # to the side to move, in the units of mnk.search.weights.LOGIT; beyond DECIDED if a win is seen


class Expert:
    """A player with a budget of `nodes`, whose tables are salted afresh for each move so that its moves repeat.

    One that `is_timed` stops only by the clock, and keeps its table. `nodes` then only sizes that.
    """

    def __init__(self, board: Board, nodes: int, style: Style | None = None, is_timed: bool = False) -> None:
        self._is_timed, self._salts = is_timed, itertools.count(int(GAMMA), int(GAMMA))
        self._board, self._nodes, self._images = board, nodes, symmetries(board)
        self._style = style or (LEARNED if network.suits(board) else Style())
        self._record, self._network = new_shapes(board), network.new_network()
        self._search = np.array([tuple(self._style)], SEARCH)
        entries = 1 << min(max(nodes.bit_length(), 10), 22)
        self._table, self._proofs = np.zeros(entries, ENTRY), np.zeros(entries // 4, threats.PROOF)

    @contextlib.contextmanager
    def _stopping_at(self, deadline: float) -> Iterator[None]:
        """Compiled code reads no clock, so a timer takes its nodes away."""
        if deadline == math.inf:
            yield
            return
        timer = threading.Timer(deadline - time.monotonic(), self._record["limit"].fill, [0])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def _deepen(self, deadline: float) -> tuple[int, int]:
        shapes, step = self._record[0], self._style.deepening
        parts = self._record, self._search, self._network, self._table
        shapes["limit"] = NO_LIMIT  # the first round always ends
        worth, cell = found, found_cell = search_round(*parts, step)
        shapes["limit"] = NO_LIMIT if self._is_timed else self._nodes
        with self._stopping_at(deadline):
            for depth in range(2 * step, MAX_PLY * BIT, step):
                if shapes["nodes"] >= shapes["limit"] or found_cell < 0 or abs(found) > DECIDED:
                    break
                found, found_cell = search_round(*parts, depth)
                if found_cell >= 0:
                    worth, cell = found, found_cell
        return worth, cell if cell >= 0 else last_resistance(self._record)

    def think(self, state: State, symmetry: int = 0, seconds: float = math.inf) -> Choice:
        """`symmetry` is the one through which it sees the board, which decides between equal moves."""
        board, shapes, image, began = self._board, self._record[0], self._images[symmetry], time.monotonic()
        load(self._record, state, image)
        shapes["salt"] = next(self._salts) % 2**64
        threat_nodes = int(min(self._nodes, seconds * NODES_A_SECOND)) // self._style.threat_share + 1
        with self._stopping_at(began + seconds / 2):
            result, cell = threats.prove(self._record, self._proofs, state.ply % 2, threat_nodes)
        if self._is_timed:
            shapes["salt"] = 0
        worth, cell = (WIN - MAX_PLY, cell) if result > 0 else self._deepen(began + seconds)
        return Choice(board.cells[image[cell]] if cell >= 0 else state.legal_moves[0], worth)

    @property
    def nodes(self) -> int:
        """The nodes that the last call of `think` took."""
        return int(self._record[0]["nodes"])

    def likely_cells(self, state: State) -> list[int]:
        """The moves that do not lose at once, the most likely first."""
        load(self._record, state)
        count = rate_candidates(self._record, self._search, self._network)
        return (np.sort(self._record[0]["moves"][:count])[::-1] % (1 << CELL_BITS)).tolist()

    def choose(self, state: State, rng: np.random.Generator, seconds: float = math.inf) -> Move:
        board, symmetry = self._board, int(rng.random() * SYMMETRIES)
        if urgent := state.winning_moves(state.to_move) or state.winning_moves(state.waiting):
            return urgent[0]
        if not (state.ply or board.variant.has_gravity):
            return board.cells[self._images[symmetry, board.numbers[board.rows // 2, board.cols // 2]]]
        return self.think(state, 0 if self._is_timed and state.ply >= VARIED_PLIES else symmetry, seconds).move


@functools.lru_cache(maxsize=12)
def _expert_of_thread(board: Board, nodes: int, is_timed: bool, thread: int) -> Expert:
    return Expert(board, nodes, is_timed=is_timed)


def shared_expert(board: Board, nodes: int, is_timed: bool = False) -> Expert:
    """An expert that this thread keeps, which saves making its tables again."""
    return _expert_of_thread(board, nodes, is_timed, threading.get_ident())
