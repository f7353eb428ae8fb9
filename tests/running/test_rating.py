"""One scale for all agents."""

import pandas as pd
import pytest

import mnk
import pipeline
from mnk.agents.ladder import LADDER
from pipeline.stats.scale import level_ratings


@pytest.mark.parametrize("board", ["connect4", "gomoku"])
def test_the_published_ratings_are_of_todays_levels(board):
    ratings = list(level_ratings(mnk.Board(board)).values())
    assert (len(ratings), ratings[0], ratings) == (len(LADDER), 0, sorted(ratings))


def test_a_copy_of_a_level_gets_its_published_rating_from_games_near_it(run, monkeypatch):
    monkeypatch.setattr(LADDER[-1], "chooser", lambda self, board: LADDER[-2](self.name).chooser(board))  # for speed
    summary = run("experiment=rating", "agents.mine=level2")
    table, published = pd.read_csv("run0/standings.csv", index_col="agent"), level_ratings(mnk.Board("connect4"))
    assert table.elo.drop("mine").to_dict() == published and summary.games.sum() == 500
    assert table.elo_low["mine"] < published["level2"] < table.elo_high["mine"] < table.elo_low["mine"] + 80
    assert "level2" in set(summary.agent_b[summary.games > 16]) and sum(summary.games > 16) == 2
    assert pipeline.run(["resume=run0", "games=600"]).games.sum() == 600


def test_on_another_board_the_levels_are_rated_in_the_same_run(run, capsys):
    summary = run("experiment=rating", "players=ai2", "boards=3x3x3", "games=200")
    assert len(summary) == 8 + 7 and "no published ratings on 3x3x3" in capsys.readouterr().err
    assert pd.read_csv("run0/standings.csv", index_col="agent").elo["level1"] == 0


def test_simulate_gives_a_score_with_its_interval():
    tally = mnk.simulate("3x3x3", "ai2", "ai1", 2000)
    assert tally.interval[0] < tally.score == (tally.wins_a + tally.draws / 2) / 2000 < tally.interval[1]

    def leftmost(state, rng):
        return state.legal_moves[0]

    low, high = mnk.simulate("3x3x3", leftmost, leftmost, 1000, opening_moves=0).interval
    assert high - low > 0.8
