"""Checks a proof of a position's value by the plain rules alone. docs/proofs.md describes the file."""

import json
import operator
from collections.abc import Iterable
from typing import Any

from mnk.rules.board import Board, State, as_board
from mnk.rules.grid import Move
from mnk.rules.symmetry import distinct_symmetries

Step = dict[str, Any]  # a line of the file


class Refuted(Exception):
    """The proof does not hold."""


class Images:
    """Mirror images and turns of a position have the same value, so one of them stands for all."""

    def __init__(self, board: Board) -> None:
        self._orders = [operator.itemgetter(*order) for order in distinct_symmetries(board).tolist()]

    def key(self, state: State) -> str:
        cells = str(state).replace("/", "")
        return min("".join(order(cells)) for order in self._orders)


def goals(state: State, value: int) -> dict[str, bool]:
    """The sides that need a strategy, and whether it must win or only not lose."""
    return {1: {state.to_move: True}, -1: {state.waiting: True}, 0: {"X": False, "O": False}}[value]


def obvious_move(state: State) -> Move | None:
    """A strategy need not say that it takes a win, or else blocks one."""
    urgent = state.winning_moves(state.to_move) or state.winning_moves(state.waiting)
    return next((move for move in urgent if move in state.legal_moves), None)


def _check_pairs(state: State, pairs: list[tuple[Move, Move]]) -> None:
    """The side to move never fills a line if the other answers one cell of each pair with its partner."""
    board, cells = state.board, [cell for pair in pairs for cell in pair]
    if pairs and (board.variant.has_gravity or board.variant.has_forbidden_cells):
        raise Refuted("pairs prove nothing where the partner's cell may be illegal")
    if len(set(cells)) < len(cells) or not set(cells) <= set(state.legal_moves):
        raise Refuted(f"in {state}, the pairs are not on different free cells")
    both_cells = [board.bits(pair) for pair in pairs]
    for line in map(board.bits, board.lines):
        if not line & state.sides[1] and not any(line & both == both for both in both_cells):
            raise Refuted(f"in {state}, the line through {board.moves(line)} holds no pair")


def _move(cell: Any) -> Move:
    row, col = map(operator.index, cell)
    return row, col


def _check_strategy(start: State, side: str, must_win: bool, steps: list[Step]) -> None:
    """Follow the strategy against every reply. Games only grow longer, so each is followed to its end."""
    board, images = start.board, Images(start.board)
    listed = {images.key(state): (state, step) for step in steps for state in [board.parse(step["position"])]}
    waiting, seen = [start], set[str]()
    while waiting:
        state = waiting.pop()
        if state.is_over:
            if state.winner != side and (must_win or state.winner):
                raise Refuted(f"{side}'s strategy can end in {state}")
            continue
        if state.to_move == side and (move := obvious_move(state)):
            waiting.append(state.play(move))
            continue
        if (key := images.key(state)) in seen:
            continue
        seen.add(key)
        state, step = listed.get(key, (state, {}))  # from here on, the image that the proof speaks of
        if state.to_move == side:
            if "move" not in step:
                raise Refuted(f"{side} has no move for {state}")
            waiting.append(state.play(_move(step["move"])))
        elif "pairs" in step and not must_win:
            _check_pairs(state, [(_move(one), _move(other)) for one, other in step["pairs"]])
        else:
            waiting += map(state.play, state.legal_moves)


def check_proof(lines: Iterable[str]) -> tuple[State, int]:
    """The position and its value, if the proof holds. Else Refuted."""
    try:
        claim, *steps = (json.loads(line) for line in lines if line.strip())
        start, value = as_board(claim["board"]).parse(claim["position"]), claim["value"]
        for side, must_win in goals(start, value).items():
            _check_strategy(start, side, must_win, [step for step in steps if step["side"] == side])
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise Refuted(f"it has an illegal move or a malformed line ({type(error).__name__}: {error})") from None
    return start, value
