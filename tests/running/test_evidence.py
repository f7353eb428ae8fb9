"""Games are evidence with the default settings, and what was played stays."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mnk
import pipeline
from mnk.arena.openings import distinct_openings
from mnk.rules.games import states_after
from mnk.support.errors import InputError
from pipeline.commands import replay, sweep
from tests.grading.test_marks import PLAIN, REMEMBERING
from tests.helpers import any_boards, counts, recorded, report_of, write

BOTS = """
import os, random
own = random.Random(42)
def urgent(state):
    return state.winning_moves(state.to_move) or state.winning_moves(state.waiting) or state.legal_moves
def central(state, rng):
    return min(urgent(state), key=lambda move: abs(move[1] - 3))
def low(state, rng):
    return max(urgent(state))
def only_x(state, rng):
    return low(state, rng) if state.to_move == "X" else (9, 9)
def seeded(state, rng):
    return own.choice(urgent(state))
def dice(state, rng):
    return urgent(state)[rng.integers(len(urgent(state)))]
def wild(state, rng):
    open("asked", "w").close()
    return state.legal_moves[os.urandom(1)[0] % len(state.legal_moves)]
def broken(state, rng, key=""):
    raise ValueError(f"the key {key} is wrong")
"""


@pytest.fixture(autouse=True)
def bots():
    write({"bots.py": BOTS})


def pair(a, b, board="connect4"):
    return f"agents.a=bots.py:{a}", f"agents.b=bots.py:{b}", "matchups=a-vs-b", f"boards={board}"


@settings(max_examples=25)
@given(any_boards(5, 4), st.integers(0, 9))
def test_distinct_openings_differ_and_give_nobody_a_win_to_have_missed(board, seed):
    games = [states_after(board, line) for line in distinct_openings(board, seed)]
    assert len({states[-1] for states in games}) == len(games)
    assert not any(state.winning_moves(state.to_move) for states in games for state in states[:-1])
    assert not any(states[-1].is_over for states in games)


def test_agents_without_chance_get_openings_in_a_sweep_and_in_simulate(run, capsys):
    (row,) = run(*pair("central", "low"), "games=199").itertuples()
    assert "4,263 different openings of 5 random moves" in capsys.readouterr().err
    assert (row.games, row.opening_moves, row.first, row.repeats) == (200, 5, "paired", False)
    assert len({(game.first, *game.moves) for game in recorded("run0").itertuples()}) == 200
    write({"new.py": BOTS})
    tally = mnk.simulate("connect4", "bots.py:central", "new.py:low", games=200)
    assert tally.pairs.sum() == 100 and 0 < tally.wins_a < 200


def test_one_side_with_chance_keeps_the_empty_board(run):
    assert run(*pair("dice", "low"), "games=20").opening_moves[0] == 0
    assert not mnk.simulate("connect4", "bots.py:dice", "bots.py:low", games=20).pairs.any()


def test_a_generator_with_a_fixed_seed_plays_new_games_after_a_resume(run):
    run(*pair("seeded", "seeded"), "games=100")
    pipeline.run(["resume=run0", "games=200"])
    assert len({(game.first, *game.moves) for game in recorded("run0").itertuples()}) == 200


def test_on_the_empty_board_two_games_count_as_two_even_if_one_is_forfeited(run):
    (row,) = run(*pair("low", "only_x", "3x3x3"), "opening_moves=0", "sprt.elo0=0", "sprt.elo1=20").itertuples()
    assert row.repeats and pd.isna(row.verdict) and row.p_a_high - row.p_a_low > 0.8


def test_independent_games_that_happen_to_be_equal_stay_evidence(run):
    (row,) = run(
        "agents.mcts.simulations=300", "matchups=mcts-vs-mcts", "boards=4x4x3", "first=a", "games=400"
    ).itertuples()
    assert row.wins_a == 400 and row.p_a_low > 0.98 and not row.repeats


@pytest.mark.parametrize("games", [2, 10])
def test_equal_entrants_get_equal_rows(run, games):
    write({f"subs/{name}/bot.py": BOTS for name in "abcd"})
    run("entrants=subs/*/bot.py:low", "boards=3x3x3", f"games={games}", "sandbox=false")
    assert len(pd.read_csv("run0/standings.csv")[["wins", "draws", "losses", "rank"]].drop_duplicates()) == 1


def test_an_unbeaten_agent_has_no_upper_bound(run):
    run("players=[ai0,heuristic]", "matchups=all", "boards=9x9x5", "games=20")
    best = pd.read_csv("run0/standings.csv").iloc[0]
    assert np.isnan(best.elo_high) and f"over +{best.elo_low:.0f}" in report_of("run0")


def test_a_matchup_of_forfeits_has_no_estimate_and_status_1():
    assert sweep.main([*pair("broken", "dice"), "engine=inline", "hydra.run.dir=run"]) == 1
    assert pipeline.load("run")[["p_a", "p_b", "p_b_low", "score_a"]].isna().all(axis=None)


def test_games_that_cannot_be_played_again_are_kept_and_looking_starts_nobody(run):
    before = counts(run(*pair("wild", "wild", "3x3x3"), "games=60"))
    Path("asked").unlink()
    assert counts(pipeline.run(["resume=run0", "record=all"])) == before
    assert replay.main(["run0", "--game", "50", "--export", "game.sgf"]) == 0
    assert Path("game.sgf").read_text().count("[", Path("game.sgf").read_text().index("\n")) == len(
        recorded("run0").moves[50]
    )
    assert not Path("asked").exists()


def test_games_that_were_not_recorded_are_never_replaced(run, capsys):
    before = counts(run(*pair("wild", "wild", "3x3x3"), "games=60", "record=0"))
    assert counts(pipeline.run(["resume=run0", "record=all"])) == before
    assert replay.main(["run0", "--game", "59"]) == 2
    assert "cannot be played again" in capsys.readouterr().err


def test_a_run_holds_its_notebooks_code_and_its_book(run, monkeypatch):
    monkeypatch.setenv("MNK_CACHE_DIR", str(Path("cache").absolute()))
    monkeypatch.setattr(sys.modules["__main__"], "choose", lambda state, rng: state.legal_moves[0], raising=False)
    write({"book.txt": "a1\nb2\nc2\n"})
    words = "agents.a=__main__:choose", "agents.b=bots.py:dice", "matchups=a-vs-b", "boards=3x3x3", "openings=book.txt"
    expected = counts(run(*words, "games=6"))
    run(*words, "games=2")
    shutil.rmtree("cache")
    Path("book.txt").unlink()
    assert counts(pipeline.run(["resume=run1", "games=6"])) == expected


@pytest.mark.parametrize(
    "form", ["agents.a.settings.key=${oc.env:OPEN}", "agents.a='bots.py:broken:key=${oc.env:OPEN}'"]
)
def test_no_file_of_a_run_holds_a_setting_from_the_environment_or_a_path_above(run, monkeypatch, form):
    monkeypatch.setenv("OPEN", "sesame-123")
    run(*pair("broken", "dice")[form.startswith("agents.a=") :], form, "games=2")
    pipeline.run(["resume=run0", "games=4"])
    for path in filter(Path.is_file, Path("run0").rglob("*")):
        assert b"sesame" not in path.read_bytes(), path
    assert "sesame" not in pd.read_parquet("run0/batches").examples.sum()
    assert json.loads(Path("run0/manifest.json").read_text())["config"]["agents"]["a"]["settings"] == {
        "key": "${oc.env:OPEN}"
    }
    assert 'File "bots.py"' in report_of("run0") and str(Path.cwd().parent) not in Path("run0/report.html").read_text()
    monkeypatch.delenv("OPEN")
    with pytest.raises(InputError, match="variable OPEN"):
        pipeline.run(["resume=run0", "games=8"])


def test_an_environment_refuses_to_mix_the_games_of_an_opponent_that_remembers():
    write(
        {
            "keeper.py": """
        taken = set()
        def choose(state, rng):
            if state.ply < 2:
                taken.clear()
            taken.add(state.last_move)
            taken.add(move := next(cell for cell in state.board.cells if cell not in taken))
            return move
        """
        }
    )
    with pytest.raises(InputError, match="size=1"):
        mnk.Env("3x3x3", size=64, opponent="keeper.py")
    assert mnk.Env("3x3x3", size=1, opponent="keeper.py").reset().legal.shape == (1, 9)


def test_an_agent_that_keeps_its_own_board_gets_no_openings_to_forfeit(run):
    write({"mine.py": REMEMBERING, "plain.py": PLAIN})
    words = "agents.mine=mine.py:choose", "agents.plain=plain.py:choose", "matchups=mine-vs-plain", "boards=3x3x3"
    row = run(*words, "games=20").iloc[0]
    assert (row.draws, row.repeats) == (20, True)
    with pytest.warns(UserWarning, match="two games repeated"):
        assert mnk.simulate("3x3x3", "mine.py:choose", "plain.py:choose", 20).draws == 20
