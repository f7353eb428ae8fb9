"""Several runs in one table, a report for a paper, and the cost beforehand."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pipeline
from mnk.support.scores import score_of
from pipeline.commands import report, sweep
from pipeline.stats.scores import difference
from tests.helpers import DATA, recorded, report_of, write

SMALL = ("boards=3x3x3", "matchups=ai2-vs-ai1")
BOT = "def choose(state, rng, greed=0, weights=''):\n    return state.legal_moves[int(rng.random() > greed) - 1]\n"


def test_pooling_counts_no_game_twice(run):
    rows = [run(*SMALL, *words) for words in (["games=1000"], ["games=2000"], ["games=500", "seed=1"])]
    run(*SMALL, "games=10", "first=a")
    assert list(pipeline.load(["run0", Path("run1"), "run0"]).run) == ["run0", "run1"]
    assert pipeline.load(["run0", "run1"], pool=True).games.tolist() == [2000]
    pooled = pipeline.load([f"run{number}" for number in range(4)], pool=True)
    assert (pooled.games.tolist(), pooled.wins_a[0]) == ([2500, 10], rows[1].wins_a[0] + rows[2].wins_a[0])
    assert pd.isna(pooled.seed[0]) and pooled.p_a_high[0] - pooled.p_a_low[0] < rows[1].p_a_high[0] - rows[1].p_a_low[0]


def test_settings_are_columns_and_other_weights_are_another_experiment(run):
    for seed, (greed, weights) in enumerate([(0.2, "1"), (0.9, "1"), (0.9, "2")]):
        write({"bot.py": BOT, "net.txt": weights})
        agent = f"agents.c=bot.py:choose:greed={greed},weights=net.txt"
        run(agent, "matchups=c-vs-ai1", "boards=3x3x3", "games=4", f"seed={seed}", f"move_timeout={5 + bool(seed)}")
    table = pipeline.load(["run0", "run1", "run2"], pool=True)
    assert (table["a.greed"].tolist(), table.move_timeout.tolist()) == ([0.2, 0.9, 0.9], [5, 6, 6])


@pytest.mark.parametrize("more", [(), ("opening_moves=2",)])
def test_the_first_movers_figures_are_those_of_the_games(run, more):
    (row,), games = run(*SMALL, "games=300", "record=all", *more).itertuples(), recorded("run0")
    assert (row.first_wins, row.b_first_draws) == (
        sum(games["first"] == games.outcome),
        sum((games["first"] == "b") & (games.outcome == "draw")),
    )
    assert row.score_first_low < row.score_first == pytest.approx((row.first_wins + row.draws / 2) / 300)
    assert pipeline.load(DATA / "format-2").score_first.notna().all()


def test_the_interval_of_a_difference_covers():
    rng, truths = np.random.default_rng(0), np.array([[0.3, 0.2, 0.5], [0.05, 0.05, 0.9]])
    gap = (truths[1] - truths[0]) @ [0, 0.5, 1]
    ends = [difference(*(score_of(rng.multinomial(40, truth), 0.95) for truth in truths[::-1]))[1:] for _ in range(400)]
    assert 0.94 < np.mean([low <= gap <= high for low, high in ends]) < 0.995


def test_a_report_on_two_runs_compares_them_and_replaces_no_other(run):
    for depth in (1, 3):
        run(
            f"agents.mine=alphabeta:depth={depth}",
            "matchups=mine-vs-heuristic",
            "boards=connect4",
            "games=100",
            "opening_moves=4",
        )
    assert [report.main(["run0", "run1", *out]) for out in ([], ["--out", "run0"], ["--out", "both"])] == [2, 2, 0]
    assert re.search(r"\+10\.5<br>-1\.0 to \+21\.9 \| cannot be told apart", report_of("both"))
    assert pd.read_csv("both/summary.csv")["a.depth"].tolist() == [1, 3]
    assert report.main(["run0", "--out", "both"]) == 2


def test_self_play_over_a_setting_gets_its_curve_and_map_also_for_a_paper(run, charts):
    words = ("-m", "agents.mcts.simulations=1,4", "boards=3-5x3-4x3", "matchups=mcts-vs-mcts", "first=a", "games=4")
    summary = run(*words)
    assert report.main(["run0", "--paper"]) == 0
    assert {"self-play.pdf", "first-2.pdf", "first-2.csv", "results.tex"} <= {
        path.name for path in Path("run0/paper").iterdir()
    }
    assert sorted(pd.read_csv("run0/paper/self-play.csv").score) == sorted(summary.score_first)
    assert pd.read_csv("run0/standings.csv").empty and "red ring" not in report_of("run0")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_names_stay_text_in_latex(run):
    write({f"subs/{name}/bot.py": BOT for name in ("[a]_b&c%#$", "\\input{x}~^é")})
    run("entrants=subs/*/bot.py", "boards=3x3x3", "games=2", "sandbox=false")
    assert report.main(["run0", "--paper"]) == 0
    tables = "".join(f"\\input{{{path}}}\n\n" for path in Path("run0/paper").glob("*.tex"))
    write({"page.tex": f"\\documentclass{{article}}\\begin{{document}}{tables}\\end{{document}}"})
    assert subprocess.run(["pdflatex", "-halt-on-error", "page.tex"], capture_output=True).returncode == 0


def test_a_dry_run_prints_the_cost_and_keeps_nothing(capsys):
    words = ["--dry-run", "engine=inline", "boards=9x9x5", "matchups=heuristic-vs-ai0"]
    assert sweep.main([*words, "games=1e6"]) == 0
    assert re.search(r"1 scenario, 1,000,000 games, [\d.]+ core-hours", capsys.readouterr().out)
    assert sweep.main([*words, "precision.floor=1e-7"]) == 0
    assert "Wall time: at least" in capsys.readouterr().out and not any(Path().iterdir())


def test_a_resume_leaves_finished_jobs_alone_and_a_large_multirun_draws_only_once(run):
    run("-m", *SMALL, "games=10", "seed=range(6)")
    shutil.rmtree("run0/5/batches")
    written = Path("run0/0/report.html").stat().st_mtime_ns
    assert pipeline.run(["resume=run0"]).games.tolist() == [10] * 6
    assert Path("run0/0/report.html").stat().st_mtime_ns == written
    assert Path("run0/figures").is_dir() and not Path("run0/0/figures").exists()
