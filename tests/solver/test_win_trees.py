"""Trees of wins: their zones keep their promise, the two checkers agree, and what is false is refused."""

import functools
import gzip
import itertools
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mnk.kernels import win_trees as compiled
from mnk.rules import win_trees as plain
from mnk.rules.board import as_board
from mnk.rules.proof_files import check_file
from mnk.rules.win_trees import END, PASS, STANDS_IN, Refuted
from mnk.solver import sharing
from mnk.solver.checkpoints import Checkpoint
from mnk.solver.solving import Solver
from mnk.solver.strategies import ProofWriter
from pipeline.commands.solve import main
from tests.helpers import states

GOMOKU = as_board("gomoku")
QUIET = "h8 a1 i9 g7"  # X has no win by threats
SMALL = st.sampled_from(["4x3x3", "4x5x3", "5x5x4", "6x6x5", "3x3x2", "2x6x3"]).map(as_board)


def words_of(solver, state, value):
    proof = ProofWriter(solver, lambda *_: None).proof(state, value)
    return np.frombuffer(gzip.decompress(proof).partition(b"\n")[2], plain.WORD)


@st.composite
def trees(draw, most_free=11):
    state = draw(states(SMALL, most_free))
    assume(state.board.size - state.ply <= most_free)
    solver = Solver(state.board, 1)
    assume(value := solver.solve(state, math.inf).value)
    return state, value == 1, words_of(solver, state, value)


def outcomes(state, is_won, words, pieces=3):
    """Of the plain checker and of the compiled one: the zones as bit sets, or the fault."""
    found = []
    for checker in (plain, compiled):
        try:
            zones = checker.check_tree(state, is_won, np.array_split(np.array(words, np.int32), pieces))
        except Refuted as fault:
            zones = str(fault)
        if isinstance(zones, np.ndarray):
            zones = [sum(1 << int(cell) for cell in np.flatnonzero(zones <= i + 1)) for i in range(state.board.k)]
        found.append(zones)
    return found


@functools.lru_cache(maxsize=1 << 20)
def wins_by_brute_force(board, winner, loser, is_winners_turn):
    lines = [board.bits(line) for line in board.lines]
    if any(line & loser == line for line in lines):
        return False
    if any(line & winner == line for line in lines):
        return True
    stones = [1 << cell for cell in range(board.size) if not (winner | loser) >> cell & 1]
    if is_winners_turn:
        return any(wins_by_brute_force(board, winner | stone, loser, False) for stone in stones)
    return bool(stones) and all(wins_by_brute_force(board, winner, loser | stone, True) for stone in stones)


def winner_and_loser(state, is_won):
    return state.sides if is_won else state.sides[::-1]


@settings(max_examples=60)
@given(trees(most_free=9))
def test_the_winner_still_wins_against_all_extra_stones_that_the_zones_allow(tree):
    state, is_won, _ = tree
    board, (zones, compiled_zones), (winner, loser) = state.board, outcomes(*tree), winner_and_loser(state, is_won)
    assert isinstance(zones, list) and zones == compiled_zones
    for count in range(board.k):
        for moves in itertools.combinations(state.legal_moves, count):
            extra = board.bits(moves)
            if all((extra & zone).bit_count() < order for order, zone in enumerate(zones, 1)):
                assert wins_by_brute_force(board, winner, loser | extra, is_won)


@settings(max_examples=60)
@given(trees(most_free=9), st.randoms(use_true_random=False))
def test_both_checkers_say_the_same_of_a_tampered_tree_and_accept_nothing_false(tree, rng):
    state, is_won, words = tree
    board = state.board
    for _ in range(20):
        spoilt, place = words.tolist(), rng.randrange(len(words))
        odd_words = [rng.randrange(board.size + 1), spoilt[place] ^ STANDS_IN, END, PASS, -rng.randrange(40), -(2**31)]
        spoilt[place : place + rng.randrange(4)] = rng.sample(odd_words, rng.randrange(2))
        of_plain, of_compiled = outcomes(state, is_won, spoilt)
        assert of_plain == of_compiled
    for there, here in itertools.product(board.moves(state.sides[is_won]), state.legal_moves):
        x, o = (marks ^ board.bits([there, here]) if marks & board.bits([there]) else marks for marks in state.marks)
        if not any(marks & line == line for line in map(board.bits, board.lines) for marks in (x, o)):
            other = board.position(x, o)  # with one of the loser's stones moved
            of_plain, of_compiled = outcomes(other, is_won, words)
            assert of_plain == of_compiled
            assert isinstance(of_plain, str) or wins_by_brute_force(board, *winner_and_loser(other, is_won), is_won)


@pytest.mark.parametrize(
    ("position", "is_won", "words", "fault"),
    [
        ("XX./OO./...", True, [0], plain.TAKEN),
        ("XX./OO./...", True, [8, 5], plain.LOSER_WINS),
        ("XX./OO./...", True, [2, END], plain.TOO_LONG),
        ("XX./OO./...", True, [-8], plain.NOT_THE_SAME),
        ("XOX/XOO/OX.", True, [8, END], plain.BOARD_FULL),
        ("XX./O../...", False, [PASS | STANDS_IN, 2, END], plain.UNANSWERED),
        ("XX./O../...", False, [PASS | STANDS_IN, 2], plain.UNFINISHED),
    ],
)
def test_each_fault_is_named(position, is_won, words, fault):
    assert outcomes(as_board("3x3x3").parse(position), is_won, words) == [fault, fault]


def test_a_position_that_stands_in_has_its_zones_moved_up():
    """With one extra stone the loser would fill its line first, so Z1 holds the cells that would let it."""
    state = as_board("3x6x4").parse(".XXX../....../OO....")
    zones = outcomes(state, False, [PASS | STANDS_IN, 0, 0 | STANDS_IN, 4, END])[0]
    assert state.board.moves(zones[0]) == ((0, 0), (0, 4), (2, 2), (2, 3))


@pytest.mark.parametrize("threads", [1, 3])
def test_a_win_by_quiet_moves_is_found_and_both_checkers_accept_it(monkeypatch, threads):
    monkeypatch.setattr(sharing, "NODES_ALONE", 0)
    solver, state = Solver(GOMOKU, 64, threads), GOMOKU.parse(QUIET)
    solution = solver.solve(state, math.inf, 10_000_000)
    assert solution.value == 1 and solver.quiet_search.known(state, True)
    assert solver.solve(state.play(solution.move), math.inf, 10_000_000).value == -1
    words = words_of(solver, state, 1)
    of_plain, of_compiled = outcomes(state, True, words)
    assert isinstance(of_plain, list) and of_plain == of_compiled
    assert (words < 0).any() and (words == PASS | STANDS_IN).any()
    assert outcomes(GOMOKU.parse("h8 i8 i9 g7"), True, words)[1] in compiled.FAULTS.values()


def test_a_checkpoint_keeps_the_hard_wins():
    first, second, state = Solver(GOMOKU, 16), Solver(GOMOKU, 16), GOMOKU.parse(QUIET)
    checkpoint = Checkpoint(Path("kept"), GOMOKU, first)
    first.solve(state, math.inf, 10_000_000)
    checkpoint.save()
    Checkpoint(Path("kept"), GOMOKU, second)
    assert np.array_equal(words_of(second, state, 1), words_of(first, state, 1)) and not second.scout.nodes


def test_the_command_writes_and_checks_a_tree(capsys):
    assert main(["6x5x4", "--proof", "win.gz"]) == main(["--check", "win.gz"]) == 0
    assert "holds: 6x5x4 is a win for X" in capsys.readouterr().out
    assert check_file("win.gz") == (as_board("6x5x4").start(), 1)
    whole = Path("win.gz").read_bytes()
    for content, status, words in [
        (whole[:-20], 2, "is cut short"),
        (gzip.compress(b"notes"), 2, "no claim"),
        (gzip.compress(gzip.decompress(whole).replace(b"6x5x4", b"6x5x5")), 1, "does not hold"),
        (gzip.compress(gzip.decompress(whole).replace(b"6x5x4", b"6x5x4-exactly")), 1, "under the free rule"),
    ]:
        Path("win.gz").write_bytes(content)
        assert main(["--check", "win.gz"]) == status and words in capsys.readouterr().err


def test_a_win_that_is_a_list_of_steps_still_checks():
    assert main(["--check", str(Path(__file__).parents[1] / "data/4x3x3-proof.jsonl")]) == 0
