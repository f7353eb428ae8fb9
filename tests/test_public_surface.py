"""Every name that docs/python.md lists, used as it says. A program like this must work in every later release."""

import inspect

import pytest

import mnk
import pipeline


def test_the_rules():
    board = mnk.Board(rows=3, cols=3, k=3)
    assert (board.rows, board.cols, board.k, board.rule, len(board.lines)) == (3, 3, 3, "free", 8)
    state = board.parse("XX./O../...").play((1, 1))
    assert isinstance(state, mnk.State)
    assert {state: 1}[board.parse(str(state))]
    assert (state.board, state.to_move, state.last_move, board.start().last_move) == (board, "X", (1, 1), None)
    assert (state[0, 0], state[2, 2], state.winner, state.is_over) == ("X", None, None, False)
    assert (state.legal_moves[0], state.winning_moves("X"), state.winning_moves("O")) == ((0, 2), ((0, 2),), ((1, 2),))
    assert state.to_numpy().tolist() == [[1, 1, 0], [-1, -1, 0], [0, 0, 0]]
    with pytest.raises(ValueError, match="taken"):
        state.play((0, 0))


def test_boards_by_name():
    names = {"TicTacToe": (3, 3, 3), "gomoku": (15, 15, 5), "renju": (15, 15, 5, "renju"), "4x5x3": (4, 5, 3)}
    assert [mnk.Board(name) for name in names] == [mnk.Board(*parts) for parts in names.values()]
    assert mnk.Board("connect4").parse("4453") == mnk.Board(6, 7, 4, rule="gravity").parse("d1 d2 e1 c1")


def test_distances_and_many_positions():
    solution = mnk.solve(mnk.Board(3, 3, 3).parse("a1 b1"), distance=True, all_moves=True)
    assert (solution.distance, solution.within, len(solution.line), solution.moves[0, 2].value) == (5, 5, 5, 0)
    view = mnk.env.view_of(board="3x3x3", positions=["XO./.../..."])
    values = mnk.solve_many(board="3x3x3", observation=view.observation, time_limit=None, memory=16)
    assert values[0, 2:].tolist() == [0, 1, 1, 0, 1, 0, 0]
    view, reward, done = mnk.env.after(board="3x3x3", observation=view.observation, cells=[4])
    assert (str(*mnk.env.states_of("3x3x3", view.observation)), reward[0], done[0]) == ("XO./.X./...", 0, False)


def test_measuring_and_solving():
    tally = mnk.simulate(board="3x3x3", a="perfect", b="ai0", games=100, seed=1, first="a")
    assert (tally.games, tally.wins_a + tally.draws, tally.wins_b, 5 < tally.mean_moves < 9) == (100, 100, 0, True)
    odds = mnk.exact_odds(board=mnk.Board(3, 3, 3), a="perfect", b="perfect", first="random")
    assert (odds.a, odds.b, odds.draw, odds.mean_moves) == pytest.approx((0, 0, 1, 9))
    solution = mnk.solve(position="4x3x3", time_limit=60, memory=16)
    assert (solution.value, len(solution.move), solution.nodes > 0) == (1, 2, True)
    found = mnk.audit(agent="ai0", board="2x3x2", positions=9, seed=0, move_timeout=30, time_limit=10)
    assert (found.passed, 0 < found.mistake_rate < 1, "as " in found.first_fault, "FAIL" in found.feedback) == (
        False,
        True,
        True,
        True,
    )


def test_runs():
    summary = pipeline.run(overrides=["boards=3x3x3", "games=10", "engine=inline", "record=all"])
    assert list(pipeline.load(folder=summary.attrs["folder"]).games) == [10] * 3
    moves = pipeline.load_games(folder=summary.attrs["folder"], board="3x3x3", matchup="ai2-vs-ai1", start=2, stop=4)
    assert (set(moves.game), moves.observation.shape[1:], moves.is_opening.any()) == ({2, 3}, (2, 3, 3), False)


@pytest.mark.parametrize(
    ("function", "defaults"),
    [
        (mnk.simulate, {"games": 100_000, "seed": 0, "first": "random"}),
        (mnk.exact_odds, {"first": "random"}),
        (mnk.solve, {"time_limit": 60, "memory": 512}),
        (mnk.Env, {"size": 1024, "seed": 0, "opponent": None, "first": "random"}),
    ],
)
def test_the_defaults_and_their_order(function, defaults):
    parameters = [own for own in inspect.signature(function).parameters.values() if own.default is not own.empty]
    assert [(own.name, own.default) for own in parameters][: len(defaults)] == list(defaults.items())
