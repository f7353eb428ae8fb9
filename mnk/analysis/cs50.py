"""Checks of a CS50 file's helper functions against the rules, which say why its minimax goes wrong."""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from mnk.agents.external.cs50 import Cs50, as_lists, marks_of
from mnk.agents.faults import fault_of
from mnk.analysis.exam import every_position
from mnk.rules.board import Board, State

Marks = Mapping[str | None, Any]


def _result_problem(function: Callable[..., Any], state: State, marks: Marks) -> str | None:
    for move in state.legal_moves:
        board = as_lists(state, marks)
        after = function(board, move)
        if board != as_lists(state, marks):
            return (
                f"result(board, {move}) changes its argument on {state}. The search then sees moves that were only "
                "tried. Work on copy.deepcopy(board): board.copy() and list(board) still share the rows."
            )
        if [list(row) for row in after] != as_lists(state.play(move), marks):
            return f"result(board, {move}) on {state} returns {after!r}; it should be {state.play(move)}."
    return None


def _winner_advice(state: State) -> str:
    if state.winner and any(all(state[cell] is None for cell in line) for line in state.board.lines):
        return " An empty row or column hides the win: three EMPTY cells are equal too, so check for a mark first."
    return ""


def _problem(name: str, function: Callable[..., Any], state: State, marks: Marks) -> str | None:
    if name == "result":
        return _result_problem(function, state, marks)
    if state.is_over if name in ("player", "actions") else name == "utility" and not state.is_over:
        return None  # the course leaves these open
    expected = {
        "player": marks[state.to_move],
        "actions": set(state.legal_moves),
        "winner": state.winner and marks[state.winner],
        "terminal": state.is_over,
        "utility": {"X": 1, "O": -1, None: 0}[state.winner],
    }[name]
    board = as_lists(state, marks)
    returned = function(board)
    if board != as_lists(state, marks):
        return f"{name}(board) changes its argument on {state}; it should only read it."
    found = set(map(tuple, returned)) if name == "actions" else bool(returned) if name == "terminal" else returned
    if found != expected and not (name == "winner" and expected is None and found == marks[None]):
        advice = _winner_advice(state) if name == "winner" else ""
        return f"{name}(board) returns {returned!r} on {state}; it should be {expected!r}.{advice}"
    return None


def _first_problem(module: ModuleType, name: str, positions: list[State]) -> str | None:
    marks = marks_of(module)
    for state in positions:
        try:
            if problem := _problem(name, getattr(module, name), state, marks):
                return problem
        except (Exception, SystemExit) as error:
            return f"{name}() fails on {state}: {fault_of(error)}."
    return None


def helper_problems(agent: Cs50) -> list[str]:
    """The first fault of each helper that the file has. This runs in the supervised process."""
    module, positions = agent.module(), every_position(Board(3, 3, 3))
    names = [name for name in ("player", "actions", "result", "winner", "terminal", "utility") if hasattr(module, name)]
    problems = {name: _first_problem(module, name, positions) for name in names}
    if problems.get("winner"):  # these two then go wrong through no fault of their own
        problems["terminal"] = problems["utility"] = None
    return [problem for problem in problems.values() if problem]
