"""Hydra's own launchers and sweepers."""

from pathlib import Path

import pytest

import pipeline
from mnk.support.errors import InputError
from tests.helpers import counts, sweep_command, write

WORDS = ("-m", "boards=3x3x3", "matchups=ai2-vs-ai1", "games=100", "engine=inline", "exact=false")


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_a_launchers_multirun_is_like_any_other(run, launcher):
    with sweep_command(*WORDS, "seed=1,2", f"hydra/launcher={launcher}", "hydra.sweep.dir=far") as command:
        assert command.finish() == 0, command.err
    assert counts(pipeline.load("far")) == counts(run(*WORDS, "seed=1,2"))
    assert Path("far/report.html").is_file()
    assert list(pipeline.run(["resume=far", "games=200"]).games) == [200, 200]


def test_a_sweeper_maximises_the_score_of_a_and_the_best_is_played_again(run):
    bot = """
        def choose(state, rng, skill):
            wins = state.winning_moves(state.to_move) or state.winning_moves("XO"[state.to_move == "X"])
            return (wins if wins and rng.random() < skill else state.legal_moves)[0]
    """
    write({"bot.py": bot})
    words = ("agents.mine=bot.py:choose", "agents.mine.settings.skill=interval(0,1)", "matchups=mine-vs-ai1")
    summary = run(*WORDS, *words, "hydra/sweeper=optuna", "hydra.sweeper.n_trials=3", "hydra.sweeper.sampler.seed=1")
    assert (len(summary), summary.overrides.nunique()) == (4, 4)
    best = summary.loc[summary.score_a[:3].idxmax()]
    assert summary.overrides[3] == f"{best.overrides} seed=1" and "from new games" in Path("run0/report.md").read_text()
    assert f"best_value: {summary.score_a[3]:g}" in Path("run0/optimization_results.yaml").read_text()
    assert list(pipeline.run(["resume=run0", "games=120"]).games) == [120] * 4


def test_a_missing_plug_in_is_named(run):
    with pytest.raises(InputError, match="install its plug-in"):
        run(*WORDS, "seed=1,2", "hydra/launcher=nowhere")


def test_with_chdir_an_agent_writes_into_its_jobs_folder(run, agents):
    run(*WORDS, "seed=1,2", "agents.mine=bots.py:Model:index=0", "matchups=mine-vs-ai0", "hydra.job.chdir=true")
    assert sorted(path.parent.name for path in Path().rglob("built.log")) == ["0", "1"]
