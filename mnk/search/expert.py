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
    TIMED,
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
WIDENING = 3  # of the window, each time that the worth falls outside it
VARIED_PLIES = 6  # by the clock, later moves all see the board one way, and so can share the table


class Choice(NamedTuple):
    move: Move
    worth: int  # to the side to move, in the units of mnk.search.weights.LOGIT; beyond DECIDED if a win is seen


def _usual_style(board: Board, is_timed: bool) -> Style:
    if not network.suits(board):
        return Style()
    return TIMED if is_timed else LEARNED


class Expert:
    """A player with a budget of `nodes`, whose tables are salted afresh for each move so that its moves repeat.

    One that `is_timed` stops only by the clock, and keeps its table and history. `nodes` then sizes the table.
    """

    def __init__(self, board: Board, nodes: int, style: Style | None = None, is_timed: bool = False) -> None:
        self._is_timed, self._salts = is_timed, itertools.count(int(GAMMA), int(GAMMA))
        self._board, self._nodes, self._images = board, nodes, symmetries(board)
        self._style = style or _usual_style(board, is_timed)
        self._record, self._network = new_shapes(board), network.new_network()
        self._search = np.zeros(1, SEARCH)
        self._search[list(Style._fields)] = self._style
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

    def _rounds(self, worth: int) -> Iterator[tuple[int, int]]:
        """The worth and the best cell of ever deeper searches, until the nodes run out or the game is decided."""
        shapes, step = self._record[0], self._style.deepening
        for depth in range(2 * step, MAX_PLY * BIT, step):
            if abs(worth) > DECIDED:
                return
            window = self._style.window
            alpha, beta = worth - window, worth + window
            while True:
                if shapes["nodes"] >= shapes["limit"]:
                    return
                worth, cell = self._round(depth, alpha, beta)
                if cell < 0:
                    return
                window *= WIDENING
                if worth <= alpha:  # every move is worse than was thought, so the cell means nothing
                    alpha = worth - window
                    continue
                yield worth, cell
                if worth < beta:
                    break
                beta = worth + window

    def _round(self, depth: int, alpha: int = -WIN, beta: int = WIN) -> tuple[int, int]:
        parts = self._record, self._search, self._network, self._table
        return search_round(*parts, depth, max(alpha, -WIN), min(beta, WIN))

    def _deepen(self, deadline: float) -> tuple[int, int]:
        shapes = self._record[0]
        shapes["limit"] = NO_LIMIT  # the first round always ends
        worth, cell = self._round(self._style.deepening)
        if cell < 0:
            return worth, last_resistance(self._record)
        shapes["limit"] = NO_LIMIT if self._is_timed else self._nodes
        with self._stopping_at(deadline):
            return [(worth, cell), *self._rounds(worth)][-1]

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
