from pathlib import Path

import numpy as np
import pytest

import mnk
import pipeline
from mnk.support.errors import RunError
from tests.helpers import DATA, recorded


def test_every_row_is_what_the_plain_rules_give(run):
    run("boards=4x5x3-gravity", "matchups=ai1-vs-ai0", "games=60", "opening_moves=2", "record=all")
    board, found, row = mnk.Board("4x5x3-gravity"), pipeline.load_games("run0"), 0
    for game in recorded("run0").itertuples():
        state = board.start()
        for ply, cell in enumerate(game.moves):
            outcome = 0 if game.outcome == "draw" else 1 if (game.outcome == game.first) == (ply % 2 == 0) else -1
            facts = found.cell[row], found.outcome[row], found.is_opening[row], found.game[row]
            assert facts == (cell, outcome, ply < 2, game.game)
            assert mnk.env.states_of(board, found.observation[row : row + 1]) == [state]
            state, row = state.play(board.cells[cell]), row + 1
    assert row == len(found)


def test_pieces_add_up_to_the_whole_and_a_board_must_be_chosen(run):
    run("boards=[3x3x3,4x4x3]", "games=30", "record=20")
    with pytest.raises(ValueError, match="several boards"):
        pipeline.load_games("run0")
    whole = pipeline.load_games("run0", board="4x4x3")
    pieces = [pipeline.load_games("run0", "4x4x3", start=start, stop=start + 25) for start in range(0, 100, 25)]
    assert (sorted(set(whole.game)), len(pieces[-1])) == (list(range(60)), 0)
    for name in ("observation", "game", "outcome"):
        assert np.array_equal(np.concatenate([getattr(piece, name) for piece in pieces]), getattr(whole, name))


def test_games_that_were_not_kept_are_told_of(run):
    run("boards=3x3x3", "games=10")
    with pytest.raises(ValueError, match="record=all"):
        pipeline.load_games("run0")
    run("boards=3x3x3", "games=10", "record=all")
    next(Path("run1/games").iterdir()).unlink()
    with pytest.raises(RunError, match="missing"):
        pipeline.load_games("run1")


@pytest.mark.parametrize("folder", ["format-1", "format-2"])
def test_the_games_of_earlier_releases_load(folder):
    board = pipeline.load(DATA / folder).board[0]
    found = pipeline.load_games(DATA / folder, board)
    assert mnk.env.after(board, found.observation, found.cell)[2].any()
