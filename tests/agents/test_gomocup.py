import sys
from pathlib import Path

import pandas as pd
import pytest

from pipeline.config.arguments import parse_arguments
from pipeline.running.plan import make_plan

pytestmark = pytest.mark.usefixtures("agents")


def engine(*quirks):
    return [
        "boards=7x7x5",
        "matchups=mine-vs-ai0",
        f"+agents.mine.command=[{','.join([sys.executable, 'engine.py', *quirks])}]",
    ]


@pytest.mark.parametrize("opening", [0, 3])
@pytest.mark.parametrize("quirks", [(), ("cr", "--flag"), ("no-restart",), ("suggest",)])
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
    ("quirk", "cause"), [("error", "ERROR out of ideas"), ("quit", "status 4"), ("hang", "timeout")]
)
def test_a_failing_engine_forfeits_with_the_cause(run, quirk, cause):
    summary = run(*engine(quirk), "games=2", f"move_timeout={0.5 if quirk == 'hang' else 30}")
    assert (summary.forfeits_a[0], summary.stop_reason[0]) == (2, "failed")
    assert cause in Path("run0/report.md").read_text()


def test_an_engine_is_asked_to_think_for_less_than_move_timeout():
    settings = make_plan(parse_arguments([*engine(), "agents.mine.turn_time=9", "move_timeout=2"])).jobs[0].settings
    assert settings.agents["mine"].terms.turn_time == 1.5
