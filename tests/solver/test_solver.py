import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mnk
from mnk import Board
from mnk.rules.board import as_board
from mnk.search import shapes, threats
from mnk.solver import tablebase
from mnk.solver.negamax import Negamax
from mnk.solver.sharing import Threads
from mnk.solver.solving import Solver
from pipeline.commands.solve import main
from tests.helpers import boards, move_value, states
from tests.oracle import best_score, move_scores, sign
from tests.reference import CONNECT4

PUBLISHED = {"3x3x3": 0, "4x3x3": 1, "4x4x3": 1, "4x4x4": 0, "5x5x4": 0, "6x5x4": 1, "5x6x4": 1, "6x6x5": 0, "7x7x5": 0}


@pytest.mark.parametrize(("board", "value"), PUBLISHED.items())
def test_published_values(board, value):
    solution = mnk.solve(board, time_limit=None)
    assert solution.value == value
    if as_board(board).size < 49:
        assert mnk.solve(as_board(board).start().play(solution.move), time_limit=None).value == -value


@pytest.mark.parametrize(
    ("board", "value"),
    [("1x1x1", 1), ("1x2x2", 0), ("1x64x3", 0), ("2x40x3", 0), ("12x12x12", 0), ("9x9x70", 0), ("40x40x3", 1)],
)
def test_odd_and_large_boards(board, value):
    assert mnk.solve(board).value == value


@settings(max_examples=150)
@given(states(boards(10), most_free=8).filter(lambda state: len(state.legal_moves) <= 8))
def test_endings_on_any_board_match_plain_minimax(state):
    solution = mnk.solve(state)
    assert solution.value == sign(best_score(state)) == sign(move_scores(state)[solution.move])


@functools.cache
def cramped_solver(board):
    return Solver(board, megabytes=0.02)


@settings(max_examples=300)
@given(states(st.sampled_from([Board(4, 4, 3), Board(4, 4, 4), Board(3, 5, 3), Board(2, 8, 3), Board(3, 5, 4)])))
def test_a_small_shared_table_never_changes_a_value(state):
    solution = cramped_solver(state.board).solve(state, np.inf)
    scores = tablebase.move_scores(state)
    assert solution.value == sign(max(scores.values())) == sign(scores[solution.move])


@pytest.mark.parametrize("board", ["5x5x4", "6x5x4", "6x6x5"])
def test_a_value_is_the_best_of_its_moves(board):
    solver, rng = Solver(as_board(board)), np.random.default_rng(1)
    for _ in range(3):
        state = as_board(board).start()
        while not state.is_over:
            solution = solver.solve(state, np.inf)
            values = {move: move_value(solver, state, move) for move in state.legal_moves} if any(state.sides) else {}
            assert not values or solution.value == max(values.values()) == values[solution.move]
            state = state.play(state.legal_moves[rng.integers(len(state.legal_moves))])


@pytest.mark.parametrize("board", ["4x4x3-gravity", "3x5x4-gravity", "5x3x3-gravity", "4x4x3-exactly", "2x8x3-exactly"])
@settings(max_examples=60)
@given(data=st.data())
def test_whole_games_under_other_rules_match_the_table(board, data):
    state = data.draw(states(st.just(as_board(board))))
    solution, scores = mnk.solve(state, None, memory=1), tablebase.move_scores(state)
    assert solution.value == sign(max(scores.values())) == sign(scores[solution.move])


def test_connect_four_has_the_values_that_another_solver_gives():
    solver = Solver(as_board("connect4"))
    for columns, value in CONNECT4.items():
        state = as_board("connect4").start()
        for column in columns:
            state = state.play(next(move for move in state.legal_moves if move[1] == int(column)))
        solution = solver.solve(state, np.inf)
        assert solution.value == value == move_value(solver, state, solution.move)


@pytest.mark.parametrize("board", ["5x5x4", "5x5x4-exactly", "6x6x5-renju"])
def test_a_win_by_threats_is_one_that_a_full_search_confirms(board):
    board, rng, wins = as_board(board), np.random.default_rng(2), 0
    record, full = shapes.new_shapes(board), Negamax(board, 16, Threads(1))
    for _ in range(150):
        state = board.start()
        while not state.is_over and board.size - state.ply > 16:
            state = state.play(state.legal_moves[rng.integers(len(state.legal_moves))])
        for attacker in (0, 1) if not state.is_over else ():
            shapes.load(record, state)
            if threats.prove(record, np.zeros(4096, threats.PROOF), (state.ply + attacker) % 2, 5000)[0] > 0:
                wins += 1
                assert full.reaches(state, 1 - attacker, 10**9)[0] == (not attacker)
    assert wins > 20


def test_a_short_win_is_found_on_a_gomoku_board():
    state = functools.reduce(
        mnk.State.play, [(7, 6), (0, 0), (7, 7), (0, 14), (5, 8), (14, 0), (6, 8), (14, 14)], Board(15, 15, 5).start()
    )
    solution = mnk.solve(state)
    assert solution.value == 1
    assert mnk.solve(state.play(solution.move)).value == -1


def test_out_of_reach_is_unknown(capsys):
    assert mnk.solve("15x15x5", time_limit=0.1).value is None
    assert main(["15x15x5", "--time-limit", "0.1", "--all-moves"]) == 1
    assert "15x15x5: unknown" in capsys.readouterr().out


def test_a_long_search_tells_how_far_it_has_got():
    told = []
    Solver(Board(7, 7, 5)).solve(Board(7, 7, 5).start(), np.inf, progress=lambda *facts: told.append(facts))
    assert told[-1] > told[0]
    assert told[-1][1][0][0] < told[-1][1][0][1] == 49


def test_of_all_moves_the_best_is_one_that_wins_at_once(capsys):
    assert main(["4x4x3", "--position", "...O/..../.XX./O...", "--all-moves"]) == 0
    assert "Best move: a3" in capsys.readouterr().out


def test_the_command_prints_the_value_the_move_and_every_move(capsys):
    assert main(["3X3x3", "--position", "xo./.../...", "--all-moves"]) == 0
    out = capsys.readouterr().out
    assert "win for X" in out
    assert any(f"Best move: {move}" in out for move in ("a2", "b2", "a3"))  # each wins in five moves
    values = dict(line.split() for line in out.splitlines()[-7:])
    assert values == dict.fromkeys(["a2", "a3", "b2"], "win") | dict.fromkeys(["b3", "c1", "c2", "c3"], "draw")


@pytest.mark.parametrize("words", [["3x3"], ["3x3x3", "--position", "XX./.../..."], ["3x3x3", "--memory", "0"], []])
def test_the_command_refuses_bad_input(words, capsys):
    assert main(words) == 2
    assert capsys.readouterr().err.startswith("error: ")
