"""Agents that wait: many games at once, no forfeit for a service's failure, and no answer paid for twice."""

import random
import re
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mnk
import pipeline
from benchmarks.mock_model import MockModel
from mnk.analysis import margins
from mnk.analysis.findings import Share
from mnk.analysis.fixed_sets import accuracy_set
from pipeline.commands import audit
from tests.helpers import counts, needs_posix, report_of, sweep_command, wait_for, write
from tests.test_docs import ROOT, files_of

GAME = ("agents.mine=model.py:choose", "matchups=mine-vs-ai2", "boards=4x5x4-gravity", "games=24")
AT_ONCE = "agents.mine.concurrency=6"


@pytest.fixture
def model():
    with MockModel() as server:
        write({"model.py": server.agent})
        yield server


def test_the_counts_are_the_same_at_any_concurrency_and_through_failures(run, model):
    alone = run(*GAME)
    asked = model.answered.total()
    model.seconds, model.refused_share = (0.02, 0.05), 0.2
    together = run(*GAME, AT_ONCE)
    assert counts(alone) == counts(together) and not together.forfeits_a[0] and together.retries_a[0] > 0
    assert (model.answered.total(), set(model.answered.values())) == (2 * asked, {2})
    assert 1 < model.most_under_way <= 6
    answers = pipeline.load_answers("run1")
    assert (len(answers), answers.cost.sum(), together.cost_a[0]) == (asked, 10 * asked, 10 * asked)
    page = Path("run1/report.html").read_text(encoding="utf-8")
    assert f"mine cost {10 * asked:,}" in report_of("run1") and "I think" in page and "<b>I think" not in page


def test_an_outage_stops_the_run_and_forfeits_nothing(run, model, monkeypatch):
    whole = run(*GAME, AT_ONCE)
    monkeypatch.setattr("mnk.arena.retries.PATIENCE", 0.3)
    model.refused_share = 0.3
    with pytest.raises(RuntimeError, match="unavailable"):
        run(*GAME, AT_ONCE)
    model.refused_share = 0
    assert counts(pipeline.run(["resume=run1"])) == counts(whole)


@needs_posix
def test_after_a_kill_only_the_requests_under_way_are_made_again(run, model):
    whole = run(*GAME)
    model.answered.clear()
    model.seconds = (0.05, 0.1)
    with sweep_command(*GAME, AT_ONCE, "hydra.run.dir=killed") as command:
        wait_for(lambda: model.answered.total() > 50)
        command.process.send_signal(signal.SIGKILL)
    model.seconds = (0, 0)
    assert counts(pipeline.run(["resume=killed"])) == counts(whole)
    assert model.answered.total() - len(model.answered) <= 6


def test_no_game_is_started_that_does_not_count(run, model):
    row = run(*GAME[:3], AT_ONCE, "precision.absolute=0.2").iloc[0]
    assert row.stop_reason == "precision" and pipeline.load_answers("run0").game.nunique() == row.games


def test_an_async_function_may_be_unavailable_and_give_no_move():
    tries = []

    async def choose(state, rng):
        tries.append(rng.random())
        if len(tries) == 1:
            raise mnk.Unavailable(retry_after="0.01")
        return mnk.Answer(None, cost=2)

    with pytest.warns(UserWarning, match="illegal move"):
        tally = mnk.simulate("3x3x3", choose, "ai0", 1, first="a")
    assert (tries[0] == tries[1], tally.retries, tally.cost, tally.score) == (True, (1, 0), (2, 0), 0)


def test_an_agent_that_mostly_waits_is_told_of_concurrency_once(run, model, capsys):
    model.seconds = (0.1, 0.1)
    run(*GAME[:3], "games=4", "batch_size=4")
    assert capsys.readouterr().err.count("mostly waits") == 1


def test_a_slow_group_is_played_whole_and_stores_its_games_as_they_end(run, monkeypatch):
    log = f"open({str(Path('calls').absolute())!r}, 'a').write(f'{{len(view.random)}} ')"
    write({"many.py": f"def choose_many(view):\n    {log}\n    return view.legal.argmax(axis=1)\n"})
    words = "agents.mine=many.py", "matchups=mine-vs-ai2", "boards=connect4", "games=100", "first=a"
    whole = run(*words)
    Path("calls").unlink()
    monkeypatch.setattr("pipeline.running.task.PAUSE_SECONDS", 1e-4)
    assert counts(run(*words, "batch_size=100")) == counts(whole)
    assert Path("calls").read_text().split()[0] == "100" and len(pd.read_parquet("run1/batches")) > 20


def test_an_audit_to_a_margin_asks_little_keeps_it_and_compares_versions(model, capsys):
    words = ["model.py:choose", "--board", "connect4", "--margin", "5", "--concurrency", "4", "--out", "sheet"]
    model.seconds = (0.002, 0.002)
    audit.main(words)
    row, asked = pd.read_csv("sheet/grades.csv").iloc[0], model.answered.total()
    assert 300 < asked <= 450 and row.accuracy_high - row.accuracy <= 0.05 and row.missed_wins > 0
    answers = pipeline.load_answers("sheet")
    assert len(answers) == asked and (answers.mistake == "").mean() == pytest.approx(row.accuracy, abs=0.01)
    Path("sheet/results.sqlite").unlink()
    audit.main(words)
    assert model.answered.total() == asked and model.most_under_way <= 4
    write(
        {"model.py": "def choose(state, rng):\n    return (state.winning_moves(state.to_move) or state.legal_moves)[0]"}
    )
    audit.main(words)
    assert re.search(r"less that of its last version is [-+].*\nWorse, for --position: \d", capsys.readouterr().out)


@pytest.mark.parametrize("truth", [0.5, 0.8, 0.93])
def test_the_interval_holds_although_the_audit_stops_early(truth):
    sizes = [len(portion) for portion in margins.portions(accuracy_set(mnk.Board("connect4"), None).positions, 0.05)]
    rng, covered = np.random.default_rng(0), 0
    for _ in range(3000):
        right = asked = 0
        for size in sizes:
            right, asked = right + rng.binomial(size, truth), asked + size
            accuracy, low, high = Share(right, asked - right, 0, margins.Z_STOPPING).accuracy
            if max(accuracy - low, high - accuracy) <= 0.05:
                break
        covered += low <= truth <= high
    assert covered / 3000 >= 0.945


def test_the_agent_in_the_docs_plays_against_the_mock(run, model, monkeypatch):
    write(files_of(ROOT / "docs/models.md"))
    monkeypatch.setenv("MODEL_URL", model.address)
    monkeypatch.setenv("MODEL_KEY", "not-a-key")
    honest, dice = model.answer, random.Random(0)
    model.answer = lambda prompt: "I pass" if dice.random() < 0.3 and "illegal" not in prompt else honest(prompt)
    model.refused_share = 0.1
    row = run(*GAME[:3], "games=4", "agents.mine.concurrency=2").iloc[0]
    assert (row.forfeits_a, set(pipeline.load_answers("run0").cost)) == (0, {10, 20})
