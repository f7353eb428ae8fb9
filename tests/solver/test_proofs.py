"""Proofs are written for what is true, and the checker refuses what is not."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings

from mnk.rules.board import as_board
from mnk.rules.proofs import Refuted, check_proof
from mnk.solver import tablebase
from mnk.solver.solving import Solver
from mnk.solver.strategies import ProofWriter
from pipeline.commands.solve import main
from tests.helpers import any_boards, states
from tests.oracle import best_score, sign


def proof_of(state):
    solver = Solver(state.board, 1)
    return ProofWriter(solver, lambda *_: None).proof(state, solver.solve(state, np.inf).value).decode().splitlines()


def changed(lines, index, **keys):
    return [*lines[:index], json.dumps(json.loads(lines[index]) | keys), *lines[index + 1 :]]


@settings(max_examples=50)
@given(states(any_boards(7), most_free=7).filter(lambda state: state.board.size - state.ply <= 7))
def test_only_the_true_value_can_be_proved(state):
    value = sign(best_score(state))
    assume(not (value and state.board.is_free))  # which is a tree
    lines = proof_of(state)
    assert check_proof(lines) == (state, value)
    for other in {-1, 0, 1} - {value}:
        with pytest.raises(Refuted):
            check_proof(changed(lines, 0, value=other))


@pytest.mark.parametrize("name", ["3x3x3", "4x3x3-exactly", "3x4x3-gravity"])
def test_a_missing_step_or_a_bad_move_is_refused(name):
    board, bad_moves = as_board(name), 0
    lines = proof_of(board.start())
    for index, step in enumerate(map(json.loads, lines)):
        if "move" not in step:
            continue
        scores = tablebase.move_scores(board.parse(step["position"]))
        bad = [move for move, score in scores.items() if score < json.loads(lines[0])["value"]]
        bad_moves += len(bad)
        for spoilt in [*(changed(lines, index, move=move) for move in bad), lines[:index] + lines[index + 1 :]]:
            with pytest.raises(Refuted):
                check_proof(spoilt)
    assert bad_moves


def test_pairs_must_be_free_apart_and_in_every_line():
    lines = proof_of(as_board("4x4x4").start())
    index, pairs = next((at, step["pairs"]) for at, step in enumerate(map(json.loads, lines)) if step.get("pairs"))
    for spoilt in (pairs[1:], [*pairs, pairs[0]], [*pairs, [[9, 9], [9, 8]]]):
        with pytest.raises(Refuted):
            check_proof(changed(lines, index, pairs=spoilt))


def test_the_command_writes_and_checks_a_proof(capsys):
    assert main(["4x4x3-gravity", "--proof", "proof.jsonl"]) == main(["--check", "proof.jsonl"]) == 0
    assert "holds: 4x4x3-gravity is a win for X" in capsys.readouterr().out
    Path("proof.jsonl").write_text(Path("proof.jsonl").read_text()[:-20])
    assert main(["--check", "proof.jsonl"]) == 2 and "is cut short" in capsys.readouterr().err
