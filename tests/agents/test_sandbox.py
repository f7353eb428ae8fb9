"""Other people's code is confined without anyone asking for it."""

import os
import shutil
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pandas as pd
import psutil
import pytest

from mnk import Board
from mnk.agents.faults import Fault
from mnk.agents.registry import parse_agent
from mnk.arena.timed_player import TimedPlayer
from mnk.players import gpus
from mnk.players.base import Limits
from mnk.players.randomness import seed_from
from mnk.players.sandbox import quotas, walls
from mnk.support import machine
from pipeline.commands import audit
from tests.helpers import documented, needs_ray, needs_sandbox, wait_for, write

pytestmark = needs_sandbox
BOARD = Board(3, 3, 3)
REFUSED = """
def refused(deed):
    try:
        deed()
    except OSError:
        return True
"""


def bot(body):
    lines = textwrap.indent(textwrap.dedent(body), "    ")
    return f"import os, sys, time\n{REFUSED}\ndef choose(state, rng):\n{lines}\n    return state.legal_moves[0]\n"


def player_of(body, is_confined=True, limits=None):
    write({"ann/bot.py": bot(body)})
    agent = parse_agent("ann/bot.py").isolated(str(Path("ann").absolute()), (), is_confined)
    return TimedPlayer(agent, BOARD, limits or Limits())


def answer_of(timed):
    with timed:
        answer = timed.answer(BOARD.start(), (), seed_from(0.5))
    return f"{answer.cause}\n{answer.trace}" if isinstance(answer, Fault) else answer


def test_it_sees_nothing_of_the_users_and_steers_no_other_process(monkeypatch):
    write({"home/.local/bin/tool": "", "home/.local/share/token": "secret", "notes.txt": "secret"})
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    monkeypatch.setenv("PATH", f"{Path('home/.local/bin').absolute()}:{os.environ['PATH']}")
    monkeypatch.setenv("CANVAS", "secret")
    body = f"""
        import resource, socket
        assert "secret" not in str(os.environ) + open("/proc/self/environ").read()
        open("{Path.cwd()}/home/.local/bin/tool").close()
        assert refused(lambda: open("{Path.cwd()}/home/.local/share/token")) and refused(lambda: open("notes.txt"))
        assert refused(lambda: open("/etc/shadow")) and refused(lambda: socket.socket())
        assert refused(lambda: resource.prlimit({os.getpid()}, resource.RLIMIT_NOFILE))
        assert refused(lambda: os.setpriority(os.PRIO_PROCESS, {os.getpid()}, os.nice(0)))
        assert refused(lambda: os.sched_setaffinity({os.getpid()}, os.sched_getaffinity(0)))
        assert os.environ["OMP_NUM_THREADS"] == "1"
        """
    assert answer_of(player_of(body)) == 0


def test_multiprocessing_works():
    body = """
        import multiprocessing, py_landlock
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(abs, [-1, -2]) == [1, 2]
        if py_landlock.get_abi_version() >= 9:
            with multiprocessing.Manager() as manager:
                assert manager.dict(a=1)["a"] == 1
        open(f"/proc/self/task/{os.getpid()}/comm", "w").write("cuda")
        """
    assert answer_of(player_of(body)) == 0


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_a_node_program_may_read_dev_stdin():
    code = documented("js").replace("process.stdin", 'require("fs").createReadStream("/dev/stdin")')
    write({"bot.js": f"#!/usr/bin/env node\n{code}"})
    Path("bot.js").chmod(0o755)
    agent = parse_agent("./bot.js:protocol=line").isolated("", (), True)
    assert answer_of(TimedPlayer(agent, BOARD, Limits())) in range(9)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("block = b'x' * 300_000_000; time.sleep(20)", "memory: "),
        ("file = open('big', 'wb'); os.unlink('big'); file.write(b'x' * 20_000_000); time.sleep(20)", "disk: "),
        ("[os.fork() or time.sleep(20) for _ in range(12)]; time.sleep(20)", "processes: "),
    ],
)
def test_one_that_passes_a_limit_forfeits(monkeypatch, body, cause):
    for name, limit in {"MEMORY_BYTES": 200 * 10**6, "DISK_BYTES": 10**7, "PROCESSES": 8}.items():
        monkeypatch.setattr(quotas, name, limit)
    assert answer_of(player_of(body)).startswith(cause)


def test_memory_that_workers_share_counts_once():
    body = "block = b'x' * 100_000_000; [os.fork() or time.sleep(20) for _ in range(4)]; time.sleep(0.5)"
    assert answer_of(player_of(body, limits=Limits(memory=200 * 10**6))) == 0


@pytest.mark.parametrize("engine", ["inline", pytest.param("local", marks=needs_ray)])
def test_an_entrant_finds_no_rival_and_has_the_usual_priority(run, engine):
    body = f"""
        import glob
        refused(lambda: open("{Path.cwd()}/escaped", "w"))
        for folder in ["/tmp", "{Path.cwd()}/subs", *(entry for entry in sys.path if "/lib/" not in entry)]:
            assert not glob.glob(f"{{folder}}/**/rival.py", recursive=True)
        assert os.nice(0) == {os.nice(0)}
        assert int(open("/proc/self/oom_score_adj").read()) == {Path("/proc/self/oom_score_adj").read_text().strip()}
        """
    write({"subs/ann/bot.py": bot(body), "subs/bo/bot.py": bot("pass"), "subs/bo/rival.py": ""})
    summary = run("entrants=subs/*/bot.py", "boards=3x3x3", "games=2", f"engine={engine}")
    assert not summary.forfeits_b[0] + summary.forfeits_a[0], pd.read_csv("run0/standings.csv").cause.tolist()
    assert not Path("escaped").exists()


def test_in_one_folder_an_agent_cannot_name_its_rival_and_only_one_named_file_is_trusted(monkeypatch, capsys):
    escape = f'refused(lambda: open("{Path.cwd()}/escaped", "w"))'
    write({"subs/ann.py": "import bo\nchoose = bo.choose", "subs/bo.py": bot(escape)})
    audit.main(["subs/ann.py:choose", "subs/bo.py", "--positions", "1"])
    assert "No module named 'bo'" in capsys.readouterr().out and not Path("escaped").exists()
    monkeypatch.setattr(walls, "why_unavailable", lambda: "it needs Linux")
    assert audit.main(["subs/b*.py"]) == 2 and "--no-sandbox" in capsys.readouterr().err
    assert audit.main(["subs/bo.py", "--positions", "1"]) == 1 and Path("escaped").exists()


def test_one_that_is_killed_while_paused_starts_afresh_and_none_outlives_its_launcher():
    timed = player_of("os.fork() or time.sleep(60)", is_confined=False)
    assert answer_of(timed) == 0
    first = psutil.Process(timed.player.process.pid)
    first.kill()
    wait_for(lambda: first.status() == psutil.STATUS_ZOMBIE)
    assert answer_of(timed) == 0
    second = psutil.Process(timed.player.process.pid)
    family = [second, *second.children()]
    os.kill(second.ppid(), signal.SIGKILL)
    wait_for(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in family), 10)


def test_a_paused_agent_gives_up_its_gpu_to_the_next():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as paused:
        offer = gpus.offer(paused.pid)
        gpus.end_paused()
        assert paused.wait(10) == -signal.SIGKILL and not gpus.take(offer)


def test_waiting_for_a_core_is_no_time_out_but_sleeping_is():
    core = f"os.sched_setaffinity(0, {{{min(os.sched_getaffinity(0))}}})"
    thinker = f"{core}; began = time.process_time()\nwhile time.process_time() < began + 0.3: pass"
    busy = [subprocess.Popen([sys.executable, "-c", f"import os; {core}\nwhile True: pass"]) for _ in range(3)]
    try:
        assert answer_of(player_of(thinker, limits=Limits(0.5))) == 0
        assert answer_of(player_of("time.sleep(5)", limits=Limits(0.5))).startswith("timeout")
    finally:
        for process in busy:
            process.kill()
            process.wait()


def test_free_memory_follows_slurm_and_both_versions_of_cgroups(monkeypatch):
    stat = "inactive_file 5\ntotal_inactive_file 7\n"
    write(
        {"v/job/memory.max": "1000", "v/job/memory.current": "400", "v/job/memory.stat": stat, "own": "0::/job/step\n"}
    )
    write(
        {"v/memory/memory.limit_in_bytes": "900", "v/memory/memory.usage_in_bytes": "800", "v/memory/memory.stat": stat}
    )
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "2")
    assert machine.memory().total == 2 << 20
    monkeypatch.delenv("SLURM_MEM_PER_NODE")
    monkeypatch.setattr(machine, "CGROUPS", Path("v"))
    monkeypatch.setattr(machine, "OWN_CGROUPS", Path("own"))
    assert machine.memory() == (1000, 605)
    write({"own": "4:memory:/\n"})
    assert machine.memory() == (900, 107)
