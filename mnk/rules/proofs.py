"""Checks a proof that is a list of steps, by the plain rules alone. docs/proofs.md describes the file."""

import json
import operator
from collections.abc import Callable, Iterable
from typing import Any

from mnk.rules.board import Board, State, as_board
from mnk.rules.grid import Move
from mnk.rules.symmetry import distinct_symmetries
from mnk.rules.win_trees import Refuted
from mnk.support.errors import InputError

Step = dict[str, Any]  # a line of the file
Zone = set[Move]


class Images:
    """Mirror images and turns of a position have the same value, so the one whose text sorts first stands for all."""

    def __init__(self, board: Board) -> None:
        self._board, self._orders = board, distinct_symmetries(board).tolist()

    def first(self, state: State) -> tuple[str, list[int]]:
        """The first image's text, and for each of its cells the number of the cell of `state` that it shows."""
        cells, cols = str(state).replace("/", ""), self._board.cols
        text, order = min(("".join([cells[cell] for cell in order]), order) for order in self._orders)
        return "/".join(text[start : start + cols] for start in range(0, len(text), cols)), order

    def turned(self, state: State, order: list[int]) -> State:
        """The image of an unfinished game whose cells are in this `order`."""
        x, o = (sum(1 << place for place, cell in enumerate(order) if marks >> cell & 1) for marks in state.marks)
        return self._board.position(x, o)


def goals(state: State, value: int) -> dict[str, bool]:
    """The sides that need a strategy, and whether it must win or only not lose."""
    return {1: {state.to_move: True}, -1: {state.waiting: True}, 0: {"X": False, "O": False}}[value]


def obvious_move(state: State) -> Move | None:
    """A strategy need not say that it takes a win, or else blocks one."""
    urgent = state.winning_moves(state.to_move) or state.winning_moves(state.waiting)
    return urgent[0] if urgent else None


def _move(cell: Any) -> Move:
    row, col = map(operator.index, cell)
    return row, col


class Strategy:
    """One side's steps, which `follow` plays against every reply.

    Where the side must only not lose under the free rule, a position has a zone: the side would still not lose if the
    other had stones on all the free cells outside it. Elsewhere the zone is the whole board, which says nothing.
    """

    def __init__(self, board: Board, side: str, must_win: bool, step_for: Callable[[State], Step]) -> None:
        self._board, self._side, self._must_win, self._step_for = board, side, must_win, step_for
        self._images, self._lines = Images(board), [board.bits(line) for line in board.lines]
        self._has_zones = board.is_free and not must_win
        self._zones: dict[str, int] = {}  # of the positions that were followed to their end, as bit sets

    def follow(self, state: State) -> Zone:
        """Returns the position's zone, or raises Refuted."""
        board = self._board
        if state.is_over:
            if state.winner != self._side and (self._must_win or state.winner):
                raise Refuted(f"{self._side}'s strategy can end in {state}")
            return set(board.cells)
        if state.to_move == self._side and (move := obvious_move(state)):
            return self.follow(state.play(move)) | {move}
        text, order = self._images.first(state)
        if text not in self._zones:
            zone = self._take_step(self._images.turned(state, order))
            self._zones[text] = board.bits(zone) if self._has_zones else board.everywhere
        return {board.cells[cell] for place, cell in enumerate(order) if self._zones[text] >> place & 1}

    def _take_step(self, state: State) -> Zone:
        step = self._step_for(state)
        if state.to_move == self._side:
            if "move" not in step:
                raise Refuted(f"{self._side} has no move for {state}")
            move = _move(step["move"])
            return self.follow(state.play(move)) | {move}
        if "pairs" in step and not self._must_win:
            return self._check_pairs(state, [(_move(one), _move(other)) for one, other in step["pairs"]])
        return self._answer_every_move(state)

    def _answer_every_move(self, state: State) -> Zone:
        """A move outside the zone of an answer to another move is answered too, since a stone never hurts its owner."""
        zone, unanswered = set[Move](), set(state.legal_moves)
        for move in state.legal_moves:
            if move in unanswered:
                own_zone = self.follow(state.play(move))
                zone |= own_zone
                unanswered &= own_zone - {move}
        return zone

    def _check_pairs(self, state: State, pairs: list[tuple[Move, Move]]) -> Zone:
        """The side to move never fills a line if the other answers one cell of each pair with its partner."""
        board, cells = self._board, {cell for pair in pairs for cell in pair}
        if pairs and (board.variant.has_gravity or board.variant.has_forbidden_cells):
            raise Refuted("pairs prove nothing where the partner's cell may be illegal")
        if len(cells) < 2 * len(pairs) or not cells <= set(state.legal_moves):
            raise Refuted(f"in {state}, the pairs are not on different free cells")
        both_cells, own_stones = [board.bits(pair) for pair in pairs], state.sides[1]
        for line in self._lines:
            if not line & own_stones and not any(line & both == both for both in both_cells):
                raise Refuted(f"in {state}, the line through {board.moves(line)} holds no pair")
        return cells


def _check_side(start: State, side: str, must_win: bool, steps: list[Step]) -> None:
    listed = {step["position"]: step for step in steps if step["side"] == side}
    Strategy(start.board, side, must_win, lambda state: listed.get(str(state), {})).follow(start)


def _records(lines: Iterable[str]) -> list[Step]:
    records = []
    for number, line in enumerate(lines, 1):
        try:
            records += [json.loads(line)] if line.strip() else []
        except (ValueError, RecursionError):
            raise InputError(f"line {number} is cut short, or is no part of a proof; write the proof again") from None
    if not records:
        raise InputError("line 1 is missing, since the file is empty; write the proof again")
    return records


def check_proof(lines: Iterable[str]) -> tuple[State, int]:
    """The position and its value, if the proof holds. Else Refuted, or InputError if it cannot be read."""
    claim, *steps = _records(lines)
    try:
        start, value = as_board(claim["board"]).parse(claim["position"]), claim["value"]
        for side, must_win in goals(start, value).items():
            _check_side(start, side, must_win, steps)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise Refuted(f"it has an illegal move or a malformed line ({type(error).__name__}: {error})") from None
    return start, value
