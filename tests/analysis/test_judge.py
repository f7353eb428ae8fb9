"""The judge on boards that it must search, against plain minimax."""

import math

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mnk.analysis.judge import FRONTIER, Judge
from mnk.analysis.verdicts import Mistake, Verdict, forks, surviving_moves
from mnk.rules.board import as_board, played
from tests.helpers import states
from tests.oracle import best_score, move_scores, sign

ENDINGS = states(st.sampled_from(["4x5x4", "5x4x3", "4x5x3-gravity", "5x5x4-gravity"]).map(as_board), most_free=7)


@settings(max_examples=60)
@given(ENDINGS)
def test_a_move_is_a_mistake_exactly_if_it_gives_up_value_and_a_judge_that_learns_agrees(state):
    assume(state.board.size - state.ply <= 8)
    values = {move: sign(score) for move, score in move_scores(state).items()}
    value, searching, told = max(values.values()), Judge(state.board), Judge(state.board)
    told.learn(state, value, values)
    assert values[told.analyser.known(state).move] == value
    for move, after in values.items():
        for verdict in (searching.verdict(state, move, math.inf), told.verdict(state, move, 0)):
            assert (verdict.before, verdict.after) == (value, after)
            assert (bool(verdict.mistake), verdict.is_sound) == (after < value, after == value)
            assert all(values[better] == value for better in verdict.better) and bool(verdict.better) == (after < value)


@settings(max_examples=60)
@given(ENDINGS)
def test_a_line_wins_as_soon_as_can_be_and_forks_and_surviving_moves_are_as_defined(state):
    assume(state.board.size - state.ply <= 8)
    scores, free = move_scores(state), state.board.size - state.ply
    best = max(scores, key=scores.get)
    end = played(state, Judge(state.board).line(state, best, math.inf))[-1]
    assert end.is_over and abs(best_score(end)) == abs(scores[best])
    if not state.winning_moves(state.to_move):
        assert set(surviving_moves(state)) == {move for move in scores if free < 2 or scores[move] != 1 - free}
        threatening = {move for move in scores if state.play(move).winning_moves(state.to_move)}
        assert set(forks(state)) == {move for move in threatening if scores[move] == free - 2}


def test_without_a_proof_only_a_loss_at_once_is_a_mistake():
    board = as_board("gomoku")
    state, judge = board.parse("h8 a1 i8 a2 m13 a3 c12 a4"), Judge(board)
    block = state.winning_moves("O")[0]
    missed = judge.verdict(state, (7, 9), 0)
    assert (missed.mistake, missed.better) == (Mistake.MISSED_BLOCK, (block,))
    assert judge.verdict(state, block, 0).is_sound
    unknown = judge.verdict(board.parse("h8 i9"), (0, 0), 0)
    assert not unknown.mistake and not unknown.is_sound
    assert Verdict(state, (7, 9), before=-1).is_sound and not Verdict(state, (7, 9), before=1).is_sound


def test_a_game_is_proved_backwards_from_its_end():
    board = as_board("gomoku")
    game, judge = board.game("h8 a1 i8 a3 j8 a5 k8 g8 l8"), Judge(board)
    list(judge.prove_game(game, judge.nodes_in(0.05)))
    assert [judge.value(state, 0) for state in game[6:]] == [1, -1, 1, -1]
    assert judge.value(game[0], 0) is None


@given(states(st.just(as_board("3x3x3"))))
def test_on_a_small_board_the_best_moves_win_soonest_or_lose_latest(state):
    scores = move_scores(state)
    assert set(Judge(state.board).best_moves(state)) == {move for move in scores if scores[move] == best_score(state)}


def test_all_moves_that_are_known_to_keep_the_value_are_best_unless_one_wins_at_once():
    board = as_board("gomoku")
    three, four, judge = board.parse("h8 a1 i8 a3 j8 a5"), board.parse("h8 a1 i8 a3 j8 a5 k8 g8"), Judge(board)
    judge.learn(three, 1, {(7, 6): 1, (7, 10): 1, (0, 0): -1})
    judge.learn(four, 1, {(0, 0): 1})
    assert judge.best_moves(three) == ((7, 6), (7, 10))
    assert judge.best_moves(four) == four.winning_moves("X")


def test_only_the_first_round_tries_positions_that_lie_far_before_a_known_one(monkeypatch):
    board = as_board("gomoku")
    game, judge, rounds = board.game("h8 i9 j10 i7 i8"), Judge(board), []

    def deepen(worth_a_try, first, last):
        rounds.extend(list(worth_a_try(limit)) for limit in (first, last))
        return []

    monkeypatch.setattr(judge.analyser, "deepen", deepen)
    list(judge.prove_game(game, judge.nodes_in(1)))
    backwards = list(reversed(game))
    assert rounds == [backwards, backwards[:FRONTIER]]


def test_where_no_distance_is_known_a_line_follows_the_proved_move():
    board = as_board("gomoku")
    state, judge = board.parse("h8"), Judge(board)
    judge.learn(state.play((0, 0)), 1, {(3, 3): 1})
    assert judge.line(state, (0, 0), 0)[:2] == ((0, 0), (3, 3))
