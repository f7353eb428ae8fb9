"""One user's agent cannot touch another, nor the run's clock."""

import sys
from pathlib import Path

import psutil
import pytest

import mnk
from mnk.players import pool
from mnk.support.errors import RunError
from tests.helpers import recorded, report_of, write

pytestmark = pytest.mark.usefixtures("agents")
DUEL = ("boards=3x3x3", "agents.a=a/bot.py:choose", "agents.b=b/bot.py:choose", "matchups=a-vs-b")


def test_a_late_import_finds_the_agents_own_module(run):
    bot = "def choose(state, rng):\n    import helper\n    return state.legal_moves[helper.INDEX]"
    write({"a/bot.py": bot, "a/helper.py": "INDEX = 0", "b/bot.py": bot, "b/helper.py": "INDEX = -1"})
    run(*DUEL, "games=1", "first=a", "record=1")
    assert list(recorded("run0").moves[0]) == [0, 8, 1, 7, 2]


def test_an_agents_modules_do_not_stand_in_for_libraries_of_ours():
    bot = "import coverage\ndef choose(state, rng): return state.legal_moves[coverage.INDEX]"
    write({"a/bot.py": bot, "a/coverage.py": "INDEX = 0", "a/llvmlite.py": ""})
    assert mnk.simulate("3x3x3", "a/bot.py:choose", "heuristic", 2).forfeits == (0, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
def test_a_leak_costs_only_the_agent_that_leaks_and_it_starts_afresh(run):
    leaky = """
        import resource, psutil
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (100 << 20),) * 2)
        hoard = []
        def choose(state, rng):
            hoard.append(bytearray(1 << 20))
            return state.legal_moves[0]
    """
    write(
        {"a/bot.py": leaky, "b/bot.py": "def choose(state, rng): return bytearray(2 << 20) and state.legal_moves[-1]"}
    )
    summary = run(*DUEL, "games=100")
    assert (0 < summary.forfeits_a[0] < 10, summary.forfeits_b[0]) == (True, 0)
    assert "MemoryError" in report_of("run0")


def test_a_change_of_folder_or_a_thread_stays_in_its_own_process(run):
    restless = """
        import os, threading, time
        threading.Thread(target=time.sleep, args=(99,), name="restless", daemon=True).start()
        def choose(state, rng):
            os.chdir(os.sep)
            return state.legal_moves[0]
    """
    wary = """
        import os, threading
        def choose(state, rng):
            assert os.path.exists("bots.py") and "restless" not in str(threading.enumerate())
            return state.legal_moves[0]
    """
    write({"a/bot.py": restless, "b/bot.py": wary})
    assert run(*DUEL, "matchups=[a-vs-b,b-vs-ai0]", "games=20")[["forfeits_a", "forfeits_b"]].to_numpy().sum() == 0


@pytest.mark.parametrize("fault", ["die", "loop"])
def test_between_two_processes_the_fault_goes_to_its_owner(run, fault):
    agents = ("agents.a=bots.py:at_random", f"agents.b=bots.py:sometimes:fault={fault}")
    summary = run(*DUEL, *agents, "games=30", "first=a", "record=all", "move_timeout=0.4")
    assert list(recorded("run0").forfeited) == [moves[0] == 4 for moves in recorded("run0").moves]
    assert (summary.forfeits_a[0], summary.forfeits_b[0] > 0) == (0, True)


def test_only_so_many_processes_are_kept(monkeypatch):
    monkeypatch.setattr(pool, "KEPT_BYTES", 200 << 20)
    write({"big.py": "ballast = b'x' * (50 << 20)\ndef choose(state, rng, number): return state.legal_moves[0]"})
    for number in range(6):
        mnk.simulate("3x3x3", f"big.py:choose:number={number}", "ai0", 1)
    sizes = [child.memory_info().rss for child in psutil.Process().children(recursive=True)]
    assert sum(size > 60 << 20 for size in sizes) == 2


def test_what_an_agent_printed_last_is_shown_with_its_forfeit(run):
    write({"a/bot.py": "def choose(state, rng): print('x' * 10**6, 'my last words')"})
    run(*DUEL[:2], "matchups=a-vs-ai0", "games=2")
    assert "my last words" in report_of("run0")
    assert Path("run0/report.md").stat().st_size < 30_000


def test_max_time_counts_play_only_and_a_run_without_games_fails(run):
    write({"a/bot.py": "import time; time.sleep(1.5)\ndef choose(state, rng): return state.legal_moves[0]"})
    assert run(*DUEL[:2], "matchups=a-vs-ai0", "games=50", "max_time=1").games[0] == 50
    with pytest.raises(RunError, match="no game ended within max_time"):
        run("boards=3x3x3", "agents.a=bots.py:slow:seconds=9", "matchups=a-vs-ai0", "max_time=0.3")


def test_a_scratch_folder_that_cannot_be_written_is_named(monkeypatch):
    monkeypatch.setenv("MNK_SCRATCH_DIR", "bots.py")
    with pytest.raises(RunError, match=r'"bots.py".*MNK_SCRATCH_DIR'):
        mnk.simulate("3x3x3", "bots.py:at_random", "ai0", 1)
