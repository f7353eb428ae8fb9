import re
import sys
from pathlib import Path

import pandas as pd
import pytest

from pipeline.config.arguments import parse_arguments
from pipeline.running.plan import make_plan
from tests.helpers import report_of, write

pytestmark = pytest.mark.usefixtures("agents")


def engine(*quirks):
    return [
        "boards=7x7x5",
        "matchups=mine-vs-ai0",
        f"+agents.mine.command=[{','.join([sys.executable, 'engine.py', *quirks])}]",
    ]


@pytest.mark.parametrize(
    ("quirks", "opening"),
    [((), 0), ((), 3), (("cr", "--flag"), 3), (("no-restart",), 3), (("suggest",), 0), (("deaf",), 0)],
)
def test_an_engine_plays_column_first_and_is_kept_alive(run, quirks, opening):
    summary = run(*engine(*quirks), "games=6", "record=all", f"opening_moves={opening}")
    assert summary.forfeits_a[0] == 0
    by_columns = sorted(range(49), key=lambda cell: (cell % 7, cell))
    for game in pd.read_parquet("run0/games").itertuples():
        for ply in range(opening, len(game.moves)):
            if (ply % 2 == 0) == (game.first == "a"):
                assert game.moves[ply] == next(cell for cell in by_columns if cell not in game.moves[:ply])
    assert Path("engine.log").read_text().split().count("START") == (6 if "no-restart" in quirks else 1)


@pytest.mark.parametrize(
    ("quirk", "cause"),
    [
        ("error", "ERROR out of ideas"),
        ("quit", "status 4"),
        ("quit", "no weights"),
        ("hang", "timeout"),
        ("hang", "MESSAGE thinking"),
    ],
)
def test_a_failing_engine_forfeits_with_the_cause(run, quirk, cause):
    summary = run(*engine(quirk), "games=2", f"move_timeout={0.5 if quirk == 'hang' else 30}")
    assert (summary.forfeits_a[0], summary.stop_reason[0]) == (2, "failed")
    assert cause in report_of("run0")


def test_an_engine_is_asked_to_think_for_less_than_move_timeout():
    settings = make_plan(parse_arguments([*engine(), "agents.mine.turn_time=9", "move_timeout=2"])).jobs[0].settings
    assert settings.agents["mine"].terms.turn_time == 1.5


def test_an_engine_starts_in_its_folder_and_still_finds_the_users_files(run):
    write({"own/weights.txt": "", "book.txt": "", "own/engine.py": Path("engine.py").read_text()})
    command = f"agents.mine.command=[{sys.executable},own/engine.py,read:weights.txt,book.txt]"
    assert run(*engine(), command, "games=2").forfeits_a[0] == 0
    assert Path("own/ended.log").exists()


@pytest.mark.parametrize(
    ("words", "lines"),
    [
        (["boards=6x9x5"], ["RECTSTART 9,6", "INFO rule 0", "INFO timeout_match 0", "END"]),
        (["boards=9x9x5-exactly", "agents.mine.turn_time=0"], ["INFO rule 1", "INFO timeout_turn 0"]),
        (["boards=9x9x5-renju", "agents.mine.info.max_memory=350e6"], ["INFO rule 4", "INFO max_memory 350000000"]),
    ],
)
def test_the_log_shows_what_the_engine_was_told(run, words, lines):
    run(*engine(), "games=2", "agents.mine.log=talk.txt", *words)
    assert set(lines) <= set(re.findall("> (.*)", Path("talk.txt").read_text()))


def test_a_match_clock_runs_down_gains_its_increment_and_starts_anew(run):
    clock = ("agents.mine.match_time=60", "agents.mine.increment=10", "agents.mine.log=talk.txt")
    run(*engine("slow"), "games=2", *clock)
    left = [int(number) for number in re.findall(r"time_left (\d+)", Path("talk.txt").read_text())]
    assert (left.count(60_000), 60_000 < left[1] < 70_000) == (2, True)


@pytest.mark.parametrize(
    ("terms", "forfeits"),
    [
        (["turn_time=0.08"], 0),
        (["turn_time=0.08", "strict=true"], 1),
        (["match_time=0.2"], 1),
        (["turn_time=0.001"], 1),
    ],
)
def test_a_late_move_is_counted_and_forfeits_under_a_clock_when_asked_or_if_gross(run, terms, forfeits):
    summary = run(*engine("slow"), "games=1", *(f"agents.mine.{term}" for term in terms))
    assert (summary.forfeits_a[0], summary.overruns_a[0] > 0) == (
        forfeits,
        "turn_time" in terms[0] and "strict=true" not in terms,
    )
    assert ("lost on time" if forfeits else "overran turn_time") in report_of("run0")


def test_an_error_and_the_time_for_an_info_line_are_not_held_against_it_in_any_game(run):
    terms = ("agents.mine.info.max_memory=1", "agents.mine.turn_time=0.1", "agents.mine.strict=true")
    assert run(*engine("frugal"), "games=3", *terms).forfeits_a[0] == 0


def test_an_opening_is_sent_in_the_order_of_play(run):
    write({"book.txt": "g7 f6 c3 b2 a1"})
    run(*engine(), "openings=book.txt", "agents.mine.log=talk.txt")
    assert re.findall(r"> (\d),\d,\d", Path("talk.txt").read_text())[:5] == list("65210")


def test_an_engine_that_speaks_no_protocol_is_quoted_before_the_run(run):
    with pytest.raises(ValueError, match="usage: engine"):
        run(*engine("usage"))
