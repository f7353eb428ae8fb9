import copy
import functools
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from mnk import Board
from mnk import tictactoe as ttt
from tests.oracle import best_score, move_scores


def lists(text):
    return [[None if mark == "." else mark for mark in row] for row in text.split("/")]


def text_of(board):
    return "/".join("".join(mark or "." for mark in row) for row in board)


@functools.cache
def children(text):
    board = lists(text)
    return [] if ttt.terminal(board) else [text_of(ttt.result(board, action)) for action in ttt.actions(board)]


def positions():
    found = [text_of(ttt.initial_state())]
    seen = set(found)
    for text in found:
        found += [child for child in children(text) if child not in seen]
        seen.update(children(text))
    return found


def test_the_counts_of_positions_and_games():
    @functools.cache
    def games(text):
        return sum(map(games, children(text)), Counter()) or Counter([ttt.utility(lists(text))])

    finals = Counter(ttt.winner(lists(text)) for text in positions() if not children(text))
    assert len(positions()) == 5478
    assert finals == {"X": 626, "O": 316, None: 16}
    assert games(".../.../...") == {1: 131_184, -1: 77_904, 0: 46_080}


def test_minimax_wins_soonest_and_loses_latest_everywhere():
    for text in positions():
        state, board = Board(3, 3, 3).parse(text), lists(text)
        move = ttt.minimax(board)
        assert move is None if state.is_over else move_scores(state)[move] == best_score(state)
        assert board == lists(text)


@pytest.mark.parametrize("mark", "XO")
def test_no_line_of_play_beats_it(mark):
    def winners(text):
        board = lists(text)
        if ttt.terminal(board):
            return {ttt.winner(board)}
        after = [text_of(ttt.result(board, ttt.minimax(board)))] if ttt.player(board) == mark else children(text)
        return set().union(*map(winners, after))

    assert winners(".../.../...") == {mark, None}


def test_cases_that_others_got_wrong():
    assert ttt.minimax(lists(".XO/.X./...")) == (2, 1)
    assert ttt.minimax(lists(".X./.O./OXX")) == (0, 2)
    assert ttt.player(lists("XXX/OO./...")) in "XO"
    assert ttt.winner(lists(".../XXX/...")) == "X"
    assert len({id(row) for row in ttt.initial_state()}) == 3


@pytest.mark.parametrize("action", [(0, 0), (-1, 0), (0, 3), (1,), (1, 1, 1), None, "11", (1.0, 1), (None, 1), 5])
def test_a_bad_action_is_a_value_error(action):
    board = lists("X../.../...")
    before = copy.deepcopy(board)
    with pytest.raises(ValueError, match=r"taken|off the board|pair"):
        ttt.result(board, action)
    assert board == before


def test_it_works_alone_with_the_standard_library():
    shutil.copy(ttt.__file__, "tictactoe.py")
    code = "import tictactoe as t; print(t.minimax(t.result(t.initial_state(), (0, 0))))"
    assert subprocess.check_output([sys.executable, "-S", "-E", "-c", code], text=True) == "(1, 1)\n"
