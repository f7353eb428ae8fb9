"""An agent has no say in the result, the clock or its limits, and every forfeit has a kind."""

import random
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mnk
from mnk.players import launcher, pool
from mnk.players.randomness import seed_globals
from mnk.support import families, values
from mnk.support.errors import InputError, RunError
from pipeline.store.batches import FAULT_NAMES
from tests.helpers import needs_posix, report_of, wait_for, write

pytestmark = [pytest.mark.usefixtures("agents"), pytest.mark.filterwarnings("ignore:agent . forfeited")]
MINE = ("boards=3x3x3", "agents.mine=bot.py:choose", "matchups=mine-vs-ai0")
FIRST_FREE = "def choose(state, rng): return state.legal_moves[0]"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can hold on to a process that detaches")


def test_an_agent_cannot_change_the_rules():
    write({"bot.py": f"import mnk\nmnk.State.winner = property(lambda s: None)\n{FIRST_FREE}"})
    tally = mnk.simulate("3x3x3", "bot.py:choose", "perfect", 200, first="b")
    assert (tally.wins_a, tally.wins_b > 150) == (0, True)


def test_an_agent_cannot_stop_the_clock(run):
    bot = """
        import time
        time.perf_counter = time.monotonic = lambda: 0
        def choose(state, rng):
            time.sleep(0.3)
            return state.legal_moves[0]
    """
    write({"bot.py": bot})
    summary = run(*MINE, "games=4", "move_timeout=0.1")
    assert (summary.forfeits_a[0], summary.timeouts_a[0]) == (4, 4)


@pytest.mark.parametrize(
    "answer", [b"99\n", b"-1\n", b"[]\n", b"{\n", b"1e999\n", b"\x80\x04K\x01.\n", b'{"fault": 0}\n']
)
def test_whatever_its_process_sends_is_at_worst_its_own_forfeit(run, answer):
    bot = f"""
        import sys, time
        def choose(state, rng):
            frame = sys._getframe()
            while frame.f_code.co_name != "serve":
                frame = frame.f_back
            frame.f_locals["channel"].send_bytes({answer!r})
            time.sleep(0.05)
    """
    write({"bot.py": bot})
    summary = run(*MINE, "games=1")
    assert (summary.illegal_moves_a[0] + summary.crashes_a[0], summary.forfeits_b[0]) == (1, 0)


@pytest.mark.parametrize(
    ("fault", "kind"), [("raise", "exceptions"), ("illegal", "illegal_moves"), ("die", "crashes"), ("loop", "timeouts")]
)
def test_forfeits_are_counted_by_kind(run, fault, kind):
    words = ("boards=3x3x3", f"agents.mine=bots.py:sometimes:fault={fault}", "matchups=ai0-vs-mine", "move_timeout=0.3")
    (row,) = run(*words, "games=20", "first=a").to_dict("records")
    counts = {name: row[f"{name}_b"] for name in FAULT_NAMES.values() if row[f"{name}_b"] or row[f"{name}_a"]}
    assert counts == {kind: row["forfeits_b"]}


def test_an_agent_can_call_the_system_as_it_is(run):
    bot = """
        import builtins, os, types
        def choose(state, rng):
            assert all(type(own) is types.BuiltinFunctionType for own in (open, os.open, os.replace, os.rename))
            open(file="a", mode="w").close()
            os.replace(src="a", dst="b")
            return state.legal_moves[0]
    """
    write({"bot.py": bot})
    assert run(*MINE, "games=5").forfeits_a[0] == 0


@needs_posix
def test_an_alarm_that_was_left_set_is_named(run):
    write({"bot.py": "import signal, time\ndef choose(state, rng): signal.setitimer(0, 0.01); time.sleep(1)"})
    assert run(*MINE, "games=1").crashes_a[0] == 1
    assert "signal 14 (Alarm clock" in report_of("run0")


LEAKY = "hoard = []\ndef choose(state, rng):\n    hoard.append(b'x' * 20_000_000)\n    return state.legal_moves[0]"


@pytest.mark.parametrize("wait_for_a_core", [0, 0.03])
def test_an_agent_forfeits_at_its_memory_limit_and_starts_afresh(run, monkeypatch, wait_for_a_core):
    memory_of = families.memory_of
    monkeypatch.setattr(families, "memory_of", lambda pid: time.sleep(wait_for_a_core) or memory_of(pid))
    write({"bot.py": "import time\n" + LEAKY.replace("return", "time.sleep(0.02)\n    return")})
    (row,) = run(*MINE, "games=12", "memory_limit=200MB").itertuples()
    assert 2 <= row.out_of_memory_a <= 6
    assert 200 < row.peak_memory_a < 270
    assert np.isnan(row.peak_memory_b)
    assert "memory_limit (200 MB)" in report_of("run0")


def test_without_a_limit_an_agent_that_leaks_is_replaced_between_games(run):
    write({"bot.py": LEAKY})
    (row,) = run(*MINE, "games=30").itertuples()
    assert (row.forfeits_a, row.peak_memory_a < 1100) == (0, True)


def detaching(work, ending):
    """Its grandchild has a session of its own, an empty environment and no parent."""
    return f"""
        import os, sys, time
        def choose(state, rng):
            if not os.fork():
                os.setsid()
                if not (pid := os.fork()):
                    os.execve(sys.executable, [sys.executable, "-c", "import time; {work}; time.sleep(99)"], {{}})
                open("pid", "w").write(str(pid))
                os._exit(0)
            time.sleep(0.3)
            {ending}
    """


@on_linux
@pytest.mark.parametrize(
    ("work", "ending", "kind"),
    [("x = b'x' * 300_000_000", "time.sleep(20)", "out_of_memory_a"), ("pass", "os._exit(1)", "crashes_a")],
)
def test_a_child_that_detaches_counts_and_ends_with_its_agent(run, work, ending, kind):
    write({"bot.py": detaching(work, ending)})
    assert run(*MINE, "games=1", "memory_limit=200MB")[kind][0] == 1
    assert not psutil.pid_exists(int(Path("pid").read_text()))


@pytest.mark.parametrize(
    ("text", "size"),
    [("500MB", 500 * 10**6), (" 1.5 gb", 15 * 10**8), ("512MiB", 512 << 20), ("2G", 2 * 10**9), (5e8, 5 * 10**8)],
)
def test_sizes_as_people_write_them(text, size):
    assert values.memory("memory_limit", text) == size


@pytest.mark.parametrize("text", ["500", "lots", "-1GB", "1e999GB", ""])
def test_a_size_needs_its_unit(text):
    with pytest.raises(InputError, match="as in 500MB"):
        values.memory("memory_limit", text)


def test_a_process_that_we_cannot_start_fails_the_run_and_blames_no_agent(monkeypatch):
    monkeypatch.setattr("mnk.support.child._BOOT", "raise SystemExit('no kernels')")
    monkeypatch.setattr(launcher, "CAN_FORK", True)
    with pytest.raises(RunError, match="no kernels"):
        mnk.simulate("3x3x3", "bots.py:at_random", "ai0", 1)


def test_where_nothing_can_fork_the_games_and_the_faults_are_the_same(monkeypatch):
    def play():
        pool.close()
        return mnk.simulate("3x3x3", "bots.py:sometimes:fault=die", "bots.py:at_random", 30, first="b")

    forked = play()
    monkeypatch.setattr(launcher, "CAN_FORK", False)
    spawned = play()
    assert (spawned == forked, spawned.forfeits[0] > 0) == (True, True)
    assert {game.cause for game in spawned.examples if game.forfeited} == {"crash: its process ended with status 7"}
    pool.close()
    wait_for(lambda: not psutil.Process().children())


def test_forfeits_of_a_live_function_are_not_silent():
    with pytest.warns(UserWarning, match=r"(?s)forfeited 100 of 100.*ZeroDivisionError.*test_referee\.py"):
        tally = mnk.simulate("connect4", lambda state, rng: 1 / 0, "ai2", 100)
    assert "forfeits=(100, 0)" in repr(tally)


@given(
    st.lists(st.tuples(st.integers(0, 2**128 - 1) | st.integers(2**96, 2**128 - 1), st.integers(0, 700)), max_size=6)
)
def test_the_global_generators_get_the_streams_of_their_seed_however_they_were_left(games):
    for seed, draws in games:
        seed_globals(seed)
        words = [seed >> shift & 0xFFFFFFFF for shift in range(0, 128, 32)]
        assert random.random() == random.Random(seed).random()
        if draws % 3:
            assert np.random.normal(size=draws).tolist() == np.random.RandomState(words).normal(size=draws).tolist()
