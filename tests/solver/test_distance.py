"""Distances, lines, many positions at once, tables and checkpoints."""

import csv
import functools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import mnk
from mnk.rules.board import as_board
from mnk.solver import tablebase
from mnk.solver.answers import answer
from mnk.solver.checkpoints import Checkpoint
from mnk.solver.solving import Solver
from pipeline.commands.solve import main
from tests.helpers import any_boards, move_value, states
from tests.oracle import move_scores, sign

SMALL = ["4x4x3", "3x5x3", "4x4x4", "4x4x3-gravity", "5x3x3-gravity", "2x8x3-gravity", "4x4x3-exactly", "3x5x2-exactly"]
# Columns from 1, with the value and the distance from the test sets of ChristopheSteininger/c4.
CONNECT4 = {
    "54212234444632567373": (1, 5),
    "5265241244434754575522": (1, 3),
    "4351173431662212533161": (1, 3),
    "134616246614617724": (-1, 4),
    "3521652224746227137556": (-1, 4),
    "7167437311411213333": (-1, 4),
    "2142465453452554": (0, None),
}


@functools.cache
def shared_solver(board):
    return Solver(board, 1)


def assert_is_true(state, scores):
    """A score here is one more than the cells that are free at the end."""
    solution, free = answer(shared_solver(state.board), state, np.inf, True, True), state.board.size - state.ply
    expected = {move: (sign(score), free + 1 - abs(score) if score else None) for move, score in scores.items()}
    assert {move: (own.value, own.distance) for move, own in solution.moves.items()} == expected
    alone = answer(shared_solver(state.board), state, np.inf, True, False)
    for found in (solution, alone):
        assert scores[found.move] == max(scores.values())
        assert (found.value, found.distance) == expected[found.move]
        end = functools.reduce(mnk.State.play, found.line, state)
        assert len(found.line) == (found.distance or 0)
        assert end.winner == {1: state.to_move, 0: None, -1: state.waiting}[found.value]


@settings(max_examples=120)
@given(states(st.sampled_from(SMALL).map(as_board)))
def test_distances_and_lines_match_the_table(state):
    assert_is_true(state, tablebase.move_scores(state))


@settings(max_examples=120)
@given(states(any_boards(9), most_free=7).filter(lambda state: state.board.size - state.ply <= 7))
def test_distances_under_any_rule_match_plain_minimax(state):
    assert_is_true(state, move_scores(state))


@pytest.mark.parametrize("board", ["3x12x3-gravity", "4x11x4-gravity", "6x8x5-gravity", "1x30x3-gravity"])
@settings(max_examples=15)
@given(data=st.data())
def test_distances_on_boards_with_many_columns_match_plain_minimax(board, data):
    state = data.draw(states(st.just(as_board(board)), most_free=7))
    assume(state.board.size - state.ply <= 9)
    assert_is_true(state, move_scores(state))


@pytest.mark.parametrize(("columns", "expected"), CONNECT4.items())
def test_connect_four_has_the_published_distances(columns, expected):
    state = as_board("connect4").start()
    for column in columns:
        state = state.play(next(move for move in state.legal_moves if move[1] + 1 == int(column)))
    solution = mnk.solve(state, distance=True)
    assert (solution.value, solution.distance) == expected


def test_without_enough_search_a_distance_is_a_bound():
    state = as_board("6x5x4").start()
    solver = Solver(state.board)
    won = solver.solve(state, np.inf)
    bound, exact = solver.with_distance(state, won, np.inf, 100), solver.with_distance(state, won, np.inf)
    assert (bound.distance, bound.line) == (None, ())
    assert bound.within > exact.within == exact.distance == len(exact.line)


@pytest.mark.parametrize("board", ["connect4", "3x4x3", "5x4x4", "4x5x3-exactly", "8x9x6-gravity"])
@settings(max_examples=5)
@given(data=st.data())
def test_many_positions_get_the_values_of_one_at_a_time(board, data):
    board = as_board(board)
    positions = data.draw(st.lists(states(st.just(board), most_free=10), min_size=1, max_size=8))
    positions = [state for state in positions if board.size - state.ply <= 18]
    positions += [state.play(move) for state in positions for move in state.winning_moves(state.to_move)[:1]]
    expected = np.full((len(positions), board.size), np.nan, np.float32)
    for row, state in enumerate(positions):
        for move in state.legal_moves:
            expected[row, board.numbers[move]] = move_value(shared_solver(board), state, move)
    np.testing.assert_array_equal(
        mnk.solve_many(board, mnk.env.view_of(board, positions).observation), expected, strict=True
    )


@pytest.mark.parametrize("board", ["7x8x4-gravity", "15x15x5"])
def test_what_the_time_does_not_reach_is_nan(board):
    assert np.isnan(mnk.solve_many(board, mnk.Env(board, 3).reset().observation, time_limit=0.2)).all()


def test_a_table_has_the_published_results_with_gravity(capsys):
    assert main(["4-5x5-6x4-gravity", "--distance", "--out", "table.csv"]) == 0
    rows = list(csv.reader(Path("table.csv").read_text().splitlines()))
    assert [row[1:3] for row in rows] == [["value", "distance"], ["0", ""], ["-1", "24"], ["0", ""], ["0", ""]]
    assert "4      draw        second 24" in capsys.readouterr().out


def test_a_table_never_replaces_another_file():
    Path("table.csv").write_text("mine")
    assert main(["3-4x3x3", "--out", "table.csv"]) == 2
    assert Path("table.csv").read_text() == "mine"


@pytest.mark.parametrize("board", ["5x6x4-gravity", "6x4x4"])
def test_a_search_goes_on_from_its_checkpoint(board):
    board, nodes = as_board(board), []
    for _ in range(2):
        checkpoint = Checkpoint(Path("kept"), board, solver := Solver(board))
        nodes.append(solver.solve(board.start(), np.inf).nodes)
        checkpoint.save()
    assert nodes[1] < nodes[0] / 4
    (path,) = Path("kept").iterdir()
    path.write_bytes(path.read_bytes()[:-100])
    assert main([str(board), "--checkpoint", "kept"]) == 2
