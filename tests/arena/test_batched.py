from pathlib import Path

import numpy as np
import pytest

import mnk
from pipeline.stats.intervals import is_beyond_chance
from tests.helpers import counts, recorded, report_of
from tests.reference import EXACT

pytestmark = pytest.mark.usefixtures("agents")
MANY = ("boards=3x3x3", "agents.mine=bots.py:Many", "record=all")


@pytest.mark.parametrize("other", ["ai2", "heuristic", "bots.py:Many", "bots.py:at_random"])
def test_counts_do_not_depend_on_how_games_are_grouped(run, other):
    words = (*MANY, f"agents.other={other}", "matchups=mine-vs-other", "games=200")
    summary = run(*words)
    assert counts(summary) == counts(run(*words, "batch_size=7"))
    assert recorded("run0").moves.map(tuple).equals(recorded("run1").moves.map(tuple))
    assert (summary.forfeits_a[0], summary.forfeits_b[0], summary.repeats[0]) == (0, 0, False)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("taken", "cell 4 is taken"),
        ("raise", "ZeroDivision"),
        ("none", "must return"),
        ("die", "status 7"),
        ("loop", "timeout"),
    ],
)
def test_a_wrong_answer_forfeits_only_its_own_game(run, fault, cause):
    run(*MANY, f"agents.mine.settings.fault={fault}", "matchups=mine-vs-ai2", "games=30", "first=b", "move_timeout=0.4")
    games = recorded("run0")
    assert list(games.forfeited) == [moves[0] == 4 for moves in games.moves]
    assert cause in report_of("run0")


SLOW = """
import time

def choose_many(view):
    time.sleep(0.05)
    with open("sizes.log", "a") as log:
        print(len(view.legal), file=log)
    return view.legal.argmax(axis=1)
"""


def test_batch_size_lets_a_slow_agent_play_side_by_side_even_from_balanced_openings(run):
    Path("slow.py").write_text(SLOW)
    run("agents.mine=slow.py", "matchups=mine-vs-ai0", "boards=5x5x4", "openings=balanced", "games=16", "batch_size=16")
    assert max(map(int, Path("sizes.log").read_text().split())) == 16


def test_a_live_object_gets_many_positions_in_the_arrays_of_training():
    views = []

    class Spy:
        def choose_many(self, view):
            views.append(view)
            return (view.legal.cumsum(1) > (view.random * view.legal.sum(1)).astype(int)[:, None]).argmax(1)

    tally = mnk.simulate("3x3x3", Spy(), "ai2", 20_000, first="a")
    assert not is_beyond_chance(tally.outcomes, np.array(EXACT["3x3x3", "ai0", "ai2"][:3]))
    assert len(views) < 200
    trained = mnk.Env("3x3x3", len(views[0].random)).reset()
    assert [(a.dtype, a.shape) for a in views[0]] == [(a.dtype, a.shape) for a in trained]
    assert 0.3 < mnk.audit(Spy()).mistake_rate < 0.5
