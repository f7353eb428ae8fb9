import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mnk
import pipeline
from mnk.exact.odds import Odds
from mnk.support.errors import InputError
from pipeline.commands import replay, sweep
from tests.helpers import COUNTS, assert_batches_sum_to, counts, report_of
from tests.reference import EXACT

ONE = ("boards=3x3x3", "matchups=ai2-vs-ai1")


def test_the_standard_study(charts, capsys):
    assert sweep.main(["engine=inline"]) == 0
    (folder,) = Path("outputs").glob("*/*")
    summary, (out, err) = pipeline.load(folder), capsys.readouterr()
    assert (len(summary), set(summary.stop_reason), summary.games.dtype) == (9, {"precision"}, np.int64)
    for row in summary.itertuples():
        forth, back = EXACT[row.board, row.agent_a, row.agent_b], EXACT[row.board, row.agent_b, row.agent_a]
        truth = [(forth[0] + back[1]) / 2, (forth[1] + back[0]) / 2, (forth[2] + back[2]) / 2]
        assert [row.exact_a, row.exact_b, row.exact_draw] == pytest.approx(truth, abs=1e-9)
        assert [row.p_a, row.p_b, row.p_draw] == pytest.approx(truth, rel=0.05)
        assert f"{row.games:,}" in out
    assert (err, str(folder) in out) == ("", True)
    assert_batches_sum_to(summary, folder)
    pd.testing.assert_frame_equal(pd.read_csv(folder / "summary.csv")[COUNTS], summary[COUNTS], check_dtype=False)
    assert json.loads((folder / "manifest.json").read_text())["complete"]

    markdown, html = (folder / "report.md").read_text(), (folder / "report.html").read_text(encoding="utf-8")
    assert f"a win for ai0, {summary.wins_b[4]:,} times in {summary.games[4]:,} games" in markdown
    figures = re.findall(r"\]\((.*?)\)", markdown)
    assert len(figures) == html.count("data:image/png") == 4
    assert all((folder / figure).is_file() for figure in figures)
    assert not re.search(r'(src|href)="(?!data:|#)', html)


@pytest.mark.parametrize("words", [("precision.relative=0.3",), ("games=1001",), ("games=400", "opening_moves=2")])
def test_counts_do_not_depend_on_batches_or_other_scenarios(run, words):
    alone = counts(run(*ONE, *words))
    for size in (1, 333, 10**9):
        summary = run(*ONE, *words, f"batch_size={size}")
        assert counts(summary) == alone
        assert_batches_sum_to(summary, summary.attrs["folder"])
        assert pd.read_parquet(f"{summary.attrs['folder']}/batches").games.max() <= max(size, 2)
    assert counts(run("boards=[4x4x3,3x3x3]", "matchups=[ai0-vs-ai0,ai2-vs-ai1]", *words))[-1:] == alone


def test_a_sweep_and_simulate_play_the_same_games(run):
    row = run(*ONE, "games=5000", "seed=7", "first=b").iloc[0]
    tally = mnk.simulate("3x3x3", "ai2", "ai1", 5000, seed=7, first="b")
    assert (row.wins_a, row.wins_b, row.draws) == (tally.wins_a, tally.wins_b, tally.draws)


@pytest.mark.parametrize(
    ("board", "never"), [("3x3x4", "p_a"), ("3x3x1", "p_draw"), ("15x15x5", "p_draw"), ("1x1x1", "p_draw")]
)
def test_an_outcome_that_never_happens_ends_with_a_bound(run, charts, board, never):
    row = run(f"boards={board}", "matchups=ai2-vs-ai1", "exact=auto").iloc[0]
    assert (row.stop_reason, row[never], row[f"{never}_low"]) == ("precision", 0, 0)
    assert 0 < row[f"{never}_high"] < 1e-4
    report = report_of("run0")
    assert "only a bound" in report
    assert not re.search(r"\b(nan|inf)\b", report, re.IGNORECASE)
    assert ("No line of 4 fits" in report) == (board == "3x3x4")


def test_the_reports_command_reproduces_the_run(run, agents):
    words = [
        "boards=4x3x3",
        "agents.mine.python=bots.py:slow",
        "agents.mine.settings.seconds=0",
        "agents.few.kind=mcts",
    ]
    first = run(
        *words,
        "agents.few.simulations=3",
        "matchups=mine-vs-few",
        "seed=5",
        "opening_moves=1",
        "precision.absolute=0.1",
    )
    (command,) = re.findall(r"^mnk-sweep (.*)", report_of("run0"), re.MULTILINE)
    assert counts(run(*shlex.split(command))) == counts(first)


def test_a_wrong_exact_value_is_flagged_and_steers_nothing(run, monkeypatch):
    honest = run(*ONE, "exact=true")
    monkeypatch.setattr("mnk.exact.odds.odds_between", lambda *_: Odds(0.5, 0.25, 0.25, 7))
    flagged = run(*ONE, "exact=true")
    assert (honest.suspect[0], flagged.suspect[0], counts(flagged)) == (False, True, counts(honest))
    assert "probably a bug" in report_of("run1")


def test_auto_gives_exact_odds_only_where_they_are_cheap_and_known(run):
    summary = run("boards=[3x3x3,5x5x4]", "matchups=[ai2-vs-ai0,heuristic-vs-ai0]", "games=10", "exact=auto")
    assert list(summary.exact_a.notna()) == [True, False, False, False]
    assert run(*ONE, "games=10", "exact=true", "opening_moves=2").exact_a.isna().all()


def test_many_boards_get_a_heat_map(run, charts):
    run("experiment=boards", "games=100")
    assert "figures/boards.png" in report_of("run0")


def test_max_time_is_shared_and_never_passed_off_as_precision(run):
    summary = run("boards=[3x3x3,15x15x5]", "matchups=ai2-vs-ai1", "precision.relative=1e-6", "max_time=1")
    assert (set(summary.stop_reason), summary.games.min() > 0) == ({"max_time"}, True)
    assert_batches_sum_to(summary, "run0")
    assert "(partial)" in Path("run0/report.html").read_text(encoding="utf-8")
    assert not json.loads(Path("run0/manifest.json").read_text())["complete"]


def test_a_used_folder_is_never_overwritten(run):
    run(*ONE, "games=10")
    before = {path: path.read_bytes() for path in Path("run0").rglob("*") if path.is_file()}
    with pytest.raises(InputError, match="already holds a run"):
        run(*ONE, "games=20", "hydra.run.dir=run0")
    assert {path: path.read_bytes() for path in Path("run0").rglob("*") if path.is_file()} == before


def test_runs_in_the_same_second_get_folders_of_their_own():
    assert len({pipeline.run([*ONE, "games=1", "engine=inline"]).attrs["folder"] for _ in range(3)}) == 3


def test_a_tournament_rates_its_players_from_the_anchor(run, capsys):
    words = ["boards=[4x4x3,5x5x4]", "players=[ai0,ai2,heuristic]", "matchups=all", "anchor=ai2", "opening_moves=2"]
    assert sweep.main([*words, "games=400", "engine=inline", "hydra.run.dir=run0"]) == 0
    ratings = pd.read_parquet("run0/ratings.parquet")
    assert list(ratings) == ["board", "agent", "elo", "elo_low", "elo_high"]
    for _, board in ratings.set_index("agent").groupby("board"):
        assert board.elo_high["ai0"] < board.elo["ai2"] == 0 < board.elo_low["heuristic"]
    assert re.search(r"## Cross table.*5x5x4.*400–0–0", report_of("run0"), re.DOTALL)
    assert "Elo" in capsys.readouterr().out


def test_with_openings_intervals_count_pairs(run):
    paired, single = (
        run(*ONE, "games=4000", "matchups=ai1-vs-ai1", f"opening_moves={moves}").iloc[0] for moves in (2, 0)
    )
    assert (paired.p_a_high - paired.p_a_low) / (single.p_a_high - single.p_a_low) == pytest.approx(2**0.5, rel=0.03)


@pytest.mark.parametrize("opening", [0, 2])
@pytest.mark.parametrize(("matchup", "verdict"), [("ai2-vs-ai1", "H1"), ("ai0-vs-ai2", "H0"), ("ai1-vs-ai1", "H0")])
def test_the_sequential_test_reaches_its_verdict(run, matchup, verdict, opening):
    words = [
        "boards=3x3x3",
        f"matchups={matchup}",
        "sprt.elo0=0",
        "sprt.elo1=30",
        "sprt.alpha=0.001",
        f"opening_moves={opening}",
    ]
    summary = run(*words)
    assert (summary.stop_reason[0], summary.verdict[0]) == ("decided", verdict)
    assert counts(run(*words, "batch_size=14")) == counts(summary)
    assert all(text in report_of("run0") for text in (f"{verdict} accepted", "figures/sprt.png"))


@pytest.mark.parametrize("words", [ONE, (*ONE, "opening_moves=2"), ("boards=9x9x4", "matchups=heuristic-vs-ai2")])
def test_a_game_played_again_is_the_recorded_one(run, words, capsys):
    run(*words, "games=40", "record=all")
    run(*words, "games=40", "record=5", "batch_size=4")
    assert list(pd.read_parquet("run0/games").game) == list(range(40))
    assert list(pd.read_parquet("run1/games").game) == list(range(5))
    shown = []
    for folder in ("run0", "run1"):
        assert replay.main([folder, "--game", "17", "--each-move"]) == 0
        shown.append(capsys.readouterr().out)
    assert shown[0] == shown[1]
    assert shown[0].count(") plays") == len(pd.read_parquet("run0/games").moves[17])


def test_replay_asks_which_scenario_and_refuses_a_game_that_was_not_played(run, capsys):
    run("games=20")
    assert replay.main(["run0"]) == 2
    assert replay.main(["run0", "--board", "3X3x3", "--matchup", "AI2 vs ai1", "--game", "19"]) == 0
    assert replay.main(["run0", "--board", "3x3x3", "--matchup", "ai2-vs-ai1", "--game", "20"]) == 2
    assert "0 to 19" in capsys.readouterr().err


def test_output_to_a_file_gets_a_line_of_progress_now_and_then(run, agents, monkeypatch, capsys):
    monkeypatch.setattr("pipeline.report.terminal.LINE_SECONDS", 0.1)
    run("boards=3x3x3", "agents.mine=bots.py:slow", "matchups=mine-vs-ai0", "games=200", "batch_size=10")
    assert "scenarios: 0/1" in capsys.readouterr().err
