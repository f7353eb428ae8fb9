"""Classes and checkpoints: entrants, standings and curves."""

import re
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from mnk import tictactoe
from mnk.agents.entrants import names_for
from pipeline.analysis.curves import curves
from pipeline.analysis.results import read_whole
from pipeline.commands.sweep import main
from tests.helpers import counts, recorded, report_of, write

FIRST_FREE = "def minimax(board): return next((r, c) for r in range(3) for c in range(3) if not board[r][c])"
CLASS = {
    "Zoë O'Brien_4711": Path(tictactoe.__file__).read_text(),
    "1st vs all": FIRST_FREE,
    "<b>=x": FIRST_FREE,
    "broken": "def minimax(:",
    "raises": "def minimax(board): return 1 / 0",
    "hangs": "def minimax(board):\n    while True: pass",
}
SKILLED = """
    class Bot:
        def __init__(self, skill=0, weights=None):
            self.skill = float(open(weights).read()) if weights else skill
        def choose(self, state, rng):
            good = state.winning_moves(state.to_move) or state.winning_moves("XO"[state.to_move == "X"])
            moves = good if good and rng.random() < self.skill else state.legal_moves
            return moves[rng.integers(len(moves))]
    class Broken(Bot):
        def choose(self, state, rng):
            self.skill = state.to_move == "X"
            return super().choose(state, rng)
"""


@pytest.mark.parametrize("games", [2, 20])
def test_a_class_plays_on_without_its_broken_and_hanging_entrants(capsys, games):
    write({f"subs/{name}/tictactoe.py": text for name, text in CLASS.items()})
    words = ["entrants=subs/*/tictactoe.py", "boards=3x3x3", f"games={games}", "move_timeout=1", "opening_moves=0"]
    assert main([*words, "engine=inline", "hydra.run.dir=class", "record=all"]) == 0
    table, out = pd.read_csv("class/standings.csv", index_col="agent"), capsys.readouterr().out
    assert list(table)[:7] == ["board", "games", "wins", "draws", "losses", "forfeits", "points"]
    assert table.games.to_dict() == dict.fromkeys(CLASS, 4 * games) | {"broken": 0}
    assert (table.index[0], table.points.iloc[0], table.points.sum()) == ("Zoë O'Brien_4711", 4 * games, 10 * games)
    assert "SyntaxError" in table.cause["broken"]
    assert "ZeroDivisionError" in table.cause["raises"]
    assert re.match(r"withdrawn after 3 time-outs, with \d+ games not played", table.cause["hangs"])
    assert (out.startswith("Standings"), all(name in out for name in CLASS)) == (True, True)
    assert list(recorded("class")["first"]) == ["a", "b"] * 5 * games
    page = Path("class/report.html").read_text(encoding="utf-8")
    assert ("<b>=x" in page, page.index("Standings on") < page.index('class="notice"')) == (False, True)
    assert counts(pipeline.load("class")) == counts(pipeline.run(["resume=class"]))


@pytest.mark.parametrize(
    ("words", "names"),
    [
        (["subs/Lee, Ann/bot.py", "subs/bob/bot.py"], ["Lee, Ann", "bob"]),
        (["bots/ann.py:choose", "bots/ai2.py:choose"], ["ann", "ai2 (2)"]),
        (["a/x/bot.py", "b/y/bot.py"], ["a-x", "b-y"]),
        (['bot.py:Bot:net="nets/1.pt"', 'bot.py:Bot:net="nets/20.pt"'], ["1", "20"]),
    ],
)
def test_entrants_are_named_after_the_part_that_differs(words, names):
    assert names_for(words) == names


def test_a_sweep_over_a_setting_gets_a_curve(run, charts):
    write({"bot.py": SKILLED})
    words = ("agents.mine=bot.py:Bot", "agents.mine.settings.skill=1,0,0.99", "matchups=mine-vs-ai1", "boards=3x3x3")
    run("-m", *words, "games=500")
    (curve,) = curves(read_whole(Path("run0")))
    assert (curve.places, {curve.best, *curve.rivals}) == ([0, 0.99, 1], {1, 2})
    assert "job 1" not in report_of("run0")
    assert Path("run0/figures/curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("matchups", ["all-vs-ai1", "all"])
def test_checkpoints_get_a_curve_from_one_command(run, matchups):
    write({"bot.py": SKILLED, "nets/step_9.txt": "0", "nets/step_10.txt": "1", "nets/step_100.txt": "0.2"})
    run("entrants=bot.py:Bot:weights=nets/*.txt", f"matchups={matchups}", "boards=3x3x3", "games=400")
    (curve,) = curves(read_whole(Path("run0")))
    assert [point.label for point in curve.points] == ["step_9", "step_10", "step_100"]
    assert (curve.best, curve.rivals, curve.is_rating) == (1, [], matchups == "all")


def test_the_terminal_says_when_one_side_is_far_worse(capsys):
    write({"bot.py": SKILLED})
    for bot, is_told in (("Broken", True), ("Bot:skill=1", False)):
        main([f"agents.mine=bot.py:{bot}", "matchups=mine-vs-ai2", "boards=connect4", "games=300", "engine=inline"])
        assert ("far worse as O" in capsys.readouterr().out) == is_told
