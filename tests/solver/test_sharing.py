"""Threads and workers that share a search reach the verdict of one alone."""

import contextlib
import math

import pytest

from mnk.rules.board import as_board
from mnk.solver import sharing
from mnk.solver.answers import answer
from mnk.solver.solving import Solver
from pipeline.engine.inline import InlineEngine
from pipeline.running import solving
from tests.helpers import move_value


@pytest.mark.parametrize(
    ("board", "value", "distance"), [("4x6x4-gravity", -1, 24), ("5x5x4", 0, None), ("4x4x3-exactly", 1, 5)]
)
def test_threads_agree_with_the_published_result(board, value, distance, monkeypatch):
    monkeypatch.setattr(sharing, "NODES_ALONE", -1)
    board = as_board(board)
    solution = answer(Solver(board, 16, threads=3), board.start(), math.inf, distance=True, all_moves=False)
    assert (solution.value, solution.distance) == (value, distance)


@pytest.mark.parametrize(("board", "value"), [("3x3x3", 0), ("3x4x3", 1), ("3x3x2-gravity", 1), ("4x4x4-gravity", 0)])
def test_questions_that_are_too_hard_for_a_task_are_cut_up(board, value, monkeypatch):
    run, board = solving.Question.run, as_board(board)

    def fail_early_on(question, files):
        return run(question, files) if board.parse(question.position).ply > 1 else None

    monkeypatch.setattr(solving.Question, "run", fail_early_on)
    monkeypatch.setattr(
        Solver,
        "ask",
        lambda self, *question, ask=Solver.ask: (
            iter([]) if isinstance(self, solving.ClusterSolver) else ask(self, *question)
        ),
    )
    with contextlib.closing(InlineEngine(lambda _: None)) as engine:
        solution = (first := solving.ClusterSolver(board, 1, engine)).solve(board.start(), math.inf)
    assert solution.value == value == move_value(Solver(board, 1), board.start(), solution.move)

    second = solving.ClusterSolver(board, 1, engine=None)  # with the first one's answers, it needs no worker
    second.proved = first.proved
    assert second.solve(board.start(), math.inf) == solution
