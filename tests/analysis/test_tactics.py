"""The tactics pass every right search, catch the wrong ones, and name only the bugs that the counts show."""

import functools
import hashlib
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.mutants import SEARCHES, by_hand, verdict
from mnk.analysis.tactics.marks import Attempt, Marks
from mnk.analysis.tactics.sets import missing_depths, tactics_for
from mnk.rules.board import as_board
from pipeline.commands.audit import main
from tests.helpers import write

CONNECT_FOUR = as_board("connect4")
MINIMAX = SEARCHES[0].read_text()
CALL = "bot.py:get_move(board,player,k,True)"


@pytest.mark.parametrize("path", SEARCHES, ids=lambda path: path.stem)
def test_a_right_search_passes_and_each_slip_is_caught(path):
    tactics = tactics_for(CONNECT_FOUR, 2, 0)
    assert verdict(path.read_text(), 2, tactics) == verdict(path.read_text(), 3, tactics) == "right"
    assert verdict(path.read_text(), 4, tactics_for(as_board("3x3x3"), 4, 1)) == "right"
    deeper = tactics_for(CONNECT_FOUR, 3, 0)
    assert "right" not in {verdict(mutant, 3, deeper) for mutant in by_hand(path)}


@functools.cache
def value_of(state):
    if state.is_over or state.winning_moves(state.to_move):
        return -bool(state.winner) if state.is_over else 1
    return max(-value_of(state.play(move)) for move in state.winning_moves(state.waiting) or state.legal_moves)


@pytest.mark.parametrize(("board", "depth"), [("3x3x3", 4), ("3x4x3-gravity", 4), ("3x4x3", 3)])
def test_no_move_that_keeps_the_value_and_hurries_is_marked_wrong(board, depth):
    for tactic in tactics_for(as_board(board), depth, 5):
        state = tactic.state
        values = {move: -value_of(state.play(move)) for move in state.legal_moves}
        assert tactic.wrong and all(values[move] < max(values.values()) for move in tactic.wrong)


def test_a_seed_gives_one_set_on_every_machine():
    lines = [[tactic.line for tactic in tactics_for(CONNECT_FOUR, 2, seed)] for seed in (0, 1)]
    assert hashlib.sha256(repr(lines[0]).encode()).hexdigest()[:12] == "c9599e2215cc"
    assert len(set(lines[0]) & set(lines[1])) < len(lines[0]) / 10


def test_a_depth_that_the_board_lacks_is_named():
    assert "depth 7 or 8" in missing_depths(as_board("3x3x3"), 8, 0)
    assert missing_depths(as_board("3x3x3"), 4, 0) is None


@pytest.mark.parametrize(
    ("old", "new", "sentence"),
    [
        ("(1, 1), (-1, 1))", "(1, 1))", "lines that rise to the right"),
        ("for col in range(cols) if", "for col in range(cols - 1) if", "It ignores column 6"),
        ("DEPTH = 3", "DEPTH = 2", "It sees two moves ahead, and the assignment asks for three"),
    ],
)
def test_the_bug_is_named_first_with_a_command_that_shows_it_again(old, new, sentence, capsys):
    write({"bot.py": MINIMAX.replace("DEPTH = 4", "DEPTH = 3").replace(old, new)})
    words = [CALL, "--board", "connect4", "--depth", "3"]
    assert main(words) == 1
    out = capsys.readouterr().out
    assert sentence in out.splitlines()[1]
    position = out.partition("--position ")[2].split()[0]
    assert main([*words, "--position", position]) == 1
    write({"right.py": MINIMAX})
    assert main([CALL.replace("bot", "right"), *words[1:], "--position", position]) == 0


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([0.02, 0.1, 0.5, 1]))
def test_an_agent_that_errs_at_random_is_told_of_no_bug(seed, share):
    dice, attempts = random.Random(seed), []
    for tactic in tactics_for(CONNECT_FOUR, 3, 0):
        attempts.append(
            Attempt(tactic, dice.choice(tactic.state.legal_moves if dice.random() < share else tactic.right))
        )
    assert Marks(3, attempts).cluster is None
