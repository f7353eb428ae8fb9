"""Checks of a CS50 file's functions against the course's rules, which also say why its minimax goes wrong."""

import contextlib
from collections.abc import Callable
from typing import Any

from mnk.agents.faults import fault_of
from mnk.rules.board import Board
from mnk.rules.grid import Move
from mnk.rules.memo import every_position

OFF_THE_BOARD = ((-1, 2), (2, -1), (3, 0), (0, 3))
FINISHED_BOARDS = ("XXX/OO./...", "XX./OOO/X..", "XOX/XOO/OXX")
Facts = tuple[str, tuple[Move, ...], str | None]  # of a position: the mark to move, the legal moves and the winner
Function = Callable[..., Any]


def _all_facts() -> dict[str, Facts]:
    """What is true of each position, by the position's text."""
    return {str(state): (state.to_move, state.legal_moves, state.winner) for state in every_position(Board(3, 3, 3))}


class _Checks:
    """Each public method is given the file's function of that name and a position, and returns what is wrong."""

    def __init__(self, marks: dict[str | None, Any], facts: dict[str, Facts]) -> None:
        self._marks, self._facts = marks, facts
        self._boards = {
            text: [[marks.get(char, marks[None]) for char in row] for row in text.split("/")] for text in facts
        }

    def _fresh(self, text: str) -> list[list[Any]]:
        top, middle, bottom = self._boards[text]
        return [top[:], middle[:], bottom[:]]

    def _compare(self, name: str, function: Function, text: str, expected: object, read: Function) -> str | None:
        returned = function(board := self._fresh(text))
        if board != self._boards[text]:
            return f"{name}(board) changes its argument on {text}; it should only read it."
        return (
            None
            if read(returned) == expected
            else f"{name}(board) returns {returned!r} on {text}; it should be {expected!r}."
        )

    def player(self, function: Function, text: str) -> str | None:
        mark, moves, _ = self._facts[text]
        return self._compare("player", function, text, self._marks[mark], lambda mark: mark) if moves else None

    def actions(self, function: Function, text: str) -> str | None:
        moves = set(self._facts[text][1])
        return self._compare("actions", function, text, moves, lambda found: set(map(tuple, found))) if moves else None

    def winner(self, function: Function, text: str) -> str | None:
        winner, empty = self._facts[text][2], self._marks[None]
        problem = self._compare(
            "winner", function, text, winner and self._marks[winner], lambda answer: None if answer == empty else answer
        )
        if problem and winner and ("..." in text or any(text[col::4] == "..." for col in range(3))):
            problem += (
                " An empty row or column hides the win: three EMPTY cells are equal too, so check for a mark first."
            )
        return problem

    def terminal(self, function: Function, text: str) -> str | None:
        return self._compare("terminal", function, text, not self._facts[text][1], bool)

    def utility(self, function: Function, text: str) -> str | None:
        _, moves, winner = self._facts[text]
        return (
            None
            if moves
            else self._compare("utility", function, text, {"X": 1, "O": -1, None: 0}[winner], lambda answer: answer)
        )

    def result(self, function: Function, text: str) -> str | None:
        mark, moves, _ = self._facts[text]
        for move in moves:
            after, place = function(board := self._fresh(text), move), 4 * move[0] + move[1]
            if board != self._boards[text]:
                return (
                    f"result(board, {move}) changes its argument on {text}. The search then sees moves that were only "
                    "tried. Work on copy.deepcopy(board): board.copy() and list(board) still share the rows."
                )
            if list(map(list, after)) != self._boards[expected := text[:place] + mark + text[place + 1 :]]:
                return f"result(board, {move}) on {text} returns {after!r}; it should be {expected}."
        return self._accepts_illegal(function, text) if text == "X../.O./..." else None

    def _accepts_illegal(self, result: Function, text: str) -> str | None:
        for move in ((0, 0), (1, 1), *OFF_THE_BOARD):
            with contextlib.suppress(Exception):
                result(self._fresh(text), move)
                what = "is off the board" if move in OFF_THE_BOARD else "is taken"
                why = " Python takes a negative index to count from the end." if min(move) < 0 else ""
                return f"result(board, {move}) on {text} should raise an exception, since that cell {what}.{why}"
        return None

    def minimax(self, function: Function, text: str) -> str | None:
        return self._compare("minimax", function, text, None, lambda move: move) if text in FINISHED_BOARDS else None

    def initial_state(self, function: Function, text: str) -> str | None:
        if text == ".../.../..." and list(map(list, board := function())) != self._boards[text]:
            return f"initial_state() returns {board!r}; it should be three rows of three EMPTY."
        return None


def _first_problem(check: Function, function: Function, facts: dict[str, Facts]) -> str | None:
    for text in facts:
        try:
            if problem := check(function, text):
                return problem
        except (Exception, SystemExit) as error:
            return f"{check.__name__}() fails on {text}: {fault_of(error)}."
    return None


def helper_problems(module: object, marks: dict[str | None, Any]) -> list[str]:
    """The first fault of each function that the file has."""
    checks = _Checks(marks, facts := _all_facts())
    names = ("initial_state", "player", "actions", "result", "winner", "terminal", "utility", "minimax")
    problems = {
        name: _first_problem(getattr(checks, name), getattr(module, name), facts)
        for name in names
        if hasattr(module, name)
    }
    if problems.get("winner"):  # these then go wrong through no fault of their own
        problems["terminal"] = problems["utility"] = problems["minimax"] = None
    return [problem for problem in problems.values() if problem]
