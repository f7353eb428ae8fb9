import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mnk
from mnk import tictactoe
from mnk.support.errors import InputError
from pipeline.stats.intervals import is_beyond_chance
from tests.helpers import counts, needs_posix, needs_ray, report_of, sweep_command, wait_for

pytestmark = pytest.mark.usefixtures("agents")
ONE = ("boards=3x3x3", "matchups=mine-vs-ai2")


def mine(name, **settings):
    return [
        *ONE,
        f"+agents.mine.python=bots.py:{name}",
        *(f"+agents.mine.settings.{k}={v}" for k, v in settings.items()),
    ]


def test_a_random_agent_scores_as_ai0_does_whatever_the_batches(run):
    summary = run(*mine("at_random"), "games=8000")
    odds = mnk.exact_odds("3x3x3", "ai0", "ai2")
    assert not is_beyond_chance(
        summary[["wins_a", "wins_b", "draws"]].to_numpy()[0], np.array([odds.a, odds.b, odds.draw])
    )
    assert counts(run(*mine("at_random"), "games=8000", "batch_size=777")) == counts(summary)
    assert summary.move_seconds_a[0] > 0


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise", "ZeroDivisionError"),
        ("exit", "sys.exit(3)"),
        ("interrupt", "KeyboardInterrupt"),
        ("illegal", "off the"),
        ("none", "not None"),
        ("die", "status 7"),
        pytest.param("segfault", "signal 11", marks=needs_posix),
        ("loop", "timeout"),
        ("input", "EOFError"),
    ],
)
def test_a_fault_forfeits_exactly_its_own_game(run, fault, cause):
    summary = run(*mine("sometimes", fault=fault), "games=50", "record=all", "move_timeout=0.4", "first=b")
    games = pd.read_parquet("run0/games")
    assert list(games.forfeited) == [moves[0] == 4 for moves in games.moves]
    assert set(games[games.forfeited].outcome) == {"b"}
    assert (summary.games[0], summary.forfeits_a[0], summary.forfeits_b[0]) == (50, games.forfeited.sum(), 0)
    report = report_of("run0")
    assert cause in report
    assert "position .../.X./..." in report
    assert fault in ("illegal", "none", "die") or 'bots.py", line' in report


def test_an_agent_that_always_fails_stops_only_its_own_scenario(run):
    summary = run(*mine("raises"), "matchups=[mine-vs-ai2,ai2-vs-ai0]", "games=100000")
    assert list(zip(summary.games, summary.stop_reason, strict=True)) == [(16, "failed"), (100_000, "games")]


def test_an_agent_can_neither_garble_the_output_nor_alter_the_board(run, capfd):
    summary = run(*mine("vandal"), "games=500")
    assert (summary.forfeits_a[0], summary.mean_moves[0] > 5, summary.p_b[0] > 0.7) == (0, True, True)
    assert "noise" not in "".join(capfd.readouterr())


def test_an_error_stays_text_in_the_reports(run):
    run(*mine("markup"))
    assert "<script>alert" not in Path("run0/report.html").read_text(encoding="utf-8")
    prose = report_of("run0").split("````")[0]
    assert r"&lt;script&gt;alert(1)&lt;/script&gt; \| \[link\]" in prose
    assert "\x1b" not in report_of("run0")


def test_a_class_is_built_once_with_its_settings(run):
    run(*mine("Model", index=-1), "boards=[3x3x3,4x4x4]", "games=40", "batch_size=4", "first=a", "record=1")
    assert Path("built.log").read_text() == "built\n"
    assert sorted(moves[0] for moves in pd.read_parquet("run0/games").moves) == [8, 15]


def test_two_agents_may_use_the_same_file_names(run):
    for folder, index in (("old", 0), ("nëw one", -1)):
        Path(folder).mkdir()
        Path(folder, "helper.py").write_text(f"INDEX = {index}")
        Path(folder, "bot.py").write_text("from helper import INDEX\ndef choose(s, rng): return s.legal_moves[INDEX]")
    agents = ["agents.old.python=old/bot.py:choose", "agents.New.python=nëw one/bot.py:choose"]
    summary = run("boards=3x3x3", *agents, "matchups=old-vs-new", "games=1", "first=a", "record=1")
    assert list(pd.read_parquet("run0/games").moves[0]) == [0, 8, 1, 7, 2]
    assert summary.agent_b[0] == "New"


def test_a_module_and_a_cs50_file_are_ways_in(run):
    shutil.copy(tictactoe.__file__, "tictactoe.py")
    agents = ["+agents.mine.python=bots:at_random", "+agents.course.cs50=tictactoe.py"]
    summary = run("boards=3x3x3", *agents, "matchups=course-vs-mine", "games=300")
    assert (summary.wins_b[0], summary.forfeits_b[0], summary.wins_a[0] > 200) == (0, 0, True)


def test_two_deterministic_agents_are_called_so_until_openings_vary_them(run):
    agents = ["+agents.other.python=bots.py:first_free", "matchups=mine-vs-other"]
    summary = run(*mine("first_free"), *agents, "opening_moves=0")
    assert (summary.repeats[0], summary.stop_reason[0]) == (True, "decided")
    assert summary.p_a_high[0] - summary.p_a_low[0] > 0.9
    assert "count as the 2 different ones" in report_of("run0")
    assert not run(*mine("first_free"), *agents, "games=100").repeats[0]


def test_a_hopeless_deadline_is_told_early_and_reported(run, capsys):
    summary = run(*mine("slow"), "max_time=3")
    assert summary.stop_reason[0] == "max_time"
    assert "will be cut short by max_time" in capsys.readouterr().err
    assert all(words in report_of("run0") for words in ("max_time ran out", "precision.absolute"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["agents.mine.python=gone.py:choose"], "no file"),
        (["agents.mine.python=bots.py"], "bot.py:choose"),
        (["agents.mine.python=bots.py:at_randon"], 'did you mean "at_random"'),
        (["agents.mine.python=bad.py:f"], "SyntaxError"),
        (["agents.mine.python=nowhere:f"], "no module"),
        (mine("Model"), "index"),
        (mine("first_free", depth=1), "depth"),
        (["agents.mine.cs50=bots.py"], "no minimax"),
        (["agents.mine.cs50=bots.py", "boards=4x4x4"], "only 3x3x3"),
        pytest.param(["agents.mine.command=[./bots.py]"], "chmod", marks=needs_posix),
        ([f"agents.mine.command=[{sys.executable}]"], "boards with k=5"),
    ],
)
def test_an_agent_that_cannot_play_is_refused_before_the_run(run, words, message):
    Path("bad.py").write_text("def f(:")
    with pytest.raises(InputError, match=message):
        run(*ONE, *words)
    assert not Path("run0").exists()


@pytest.mark.parametrize(
    ("engine", "ending"),
    [("inline", "SIGKILL"), ("inline", "SIGINT"), pytest.param("local", "SIGKILL", marks=needs_ray)],
)
@needs_posix
def test_no_process_outlives_the_run(engine, ending):
    with sweep_command(*mine("spawns"), f"engine={engine}") as command:
        wait_for(lambda: command.family("grandchild"))
        command.process.send_signal(signal.Signals[ending])
        command.finish()
        wait_for(lambda: not command.family(), seconds=10)
