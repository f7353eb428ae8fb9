"""Steps without state, against the plain rules."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnk import Env
from mnk.env import after, states_of, view_of
from tests.helpers import any_boards, states


@given(states(any_boards()), st.sampled_from([np.int8, np.float32, np.bool_]))
def test_every_move_leads_where_the_rules_say(state, dtype):
    board, children = state.board, [state.play(move) for move in state.legal_moves]
    parents = view_of(board, [str(state)] * len(children))
    cells = np.flatnonzero(parents.legal[0])
    assert [board.cells[cell] for cell in cells] == list(state.legal_moves)
    view, reward, done = after(board, parents.observation.astype(dtype), cells)
    assert (reward.tolist(), done.tolist()) == ([bool(c.winner) for c in children], [c.is_over for c in children])
    assert [(own, own.winner) for own in states_of(board, view.observation)] == [(c, c.winner) for c in children]
    for legal in (view.legal, view_of(board, children).legal):
        assert [tuple(board.cells[cell] for cell in np.flatnonzero(row)) for row in legal] == [
            child.legal_moves for child in children
        ]


@pytest.mark.parametrize(
    ("mine", "theirs", "reason"),
    [
        ([8], [8], "one stone on a cell"),
        ([8], [], "as many stones"),
        ([], [0], "free cell under it"),
        ([6, 7, 8], [3, 4, 1], "play went on"),
    ],
)
def test_an_impossible_position_is_refused_with_its_index(mine, theirs, reason):
    stones = np.zeros((3, 2, 9))
    stones[2, 0, mine] = stones[2, 1, theirs] = 1
    with pytest.raises(ValueError, match=f"position 2 .*{reason}"):
        view_of("3x3x3-gravity", stones.reshape(3, 2, 3, 3))
    with pytest.raises(ValueError, match=f"position 2 .*{reason}"):
        after("3x3x3-gravity", stones.reshape(3, 2, 3, 3), [6, 6, 2 if mine else 6])


@pytest.mark.parametrize(("position", "cell"), [("X../.../...", 0), ("X../.../...", 9), ("XXX/OO./...", 5)])
def test_an_illegal_move_is_refused_with_its_index(position, cell):
    with pytest.raises(ValueError, match="illegal move on board 1"):
        after("3x3x3", view_of("3x3x3", [".../.../...", position]).observation, [4, cell])


@pytest.mark.parametrize("board", ["3x3x3", "connect4", "8x8x8", "8x8x5-gravity", "64x1x7", "1x63x3", "2x2x1", "2x3x4"])
def test_small_boards_give_what_the_general_code_gives(board, monkeypatch):
    def play():
        env, seen = Env(board, 19, seed=3), []
        view = env.reset()
        for _ in range(70):
            counts = view.legal.cumsum(axis=1)
            cells = (counts > (view.random * counts[:, -1])[:, None]).argmax(axis=1)
            seen.append(after(board, view.observation, cells))
            view, *outcome = env.step(cells)
            seen.append((view, *outcome, env.final_observation))
        return seen

    small = play()
    monkeypatch.setattr("mnk.kernels.small_boards.rules_of", lambda board: None)
    np.testing.assert_equal(small, play())
