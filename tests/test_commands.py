"""Each command once, in a process of its own, with what differs between systems: paths, quotes, signals and locks."""

import os
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

import pipeline
from mnk.support.text import command_line
from tests.helpers import counts, has_batches, needs_ray, wait_for

pytestmark = pytest.mark.usefixtures("agents")
SWEEP = ("boards=3x3x3", "agents.mine=bots.py:at_random", "matchups=mine-vs-ai2", "games=20", "engine=inline")


def program(name):
    (entry,) = metadata.distribution("mnk").entry_points.select(name=name)
    return [sys.executable, "-c", f"import sys; from {entry.module} import main; sys.exit(main())"]


def output(name, *words, typed="", status=0):
    done = subprocess.run([*program(name), *words], input=typed, capture_output=True, text=True, errors="replace")
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return done.stdout


def test_the_games_commands():
    assert "win for X" in output("mnk-solve", "4x3x3")
    assert "The right move is" in output("mnk-audit", "bots.py:first_free", status=1)
    assert output("mnk-engine", "bots.py:first_free", typed="START 15\nBEGIN\n").split() == ["OK", "0,0"]
    assert "You win" in output("mnk-play", "--board=1x1x1", "--opponent=ai0", "--first=human", typed="1 1\n")


def test_a_run_is_reported_and_replayed_while_its_table_is_open_and_leaves_no_scratch(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("MNK_SCRATCH_DIR", str(scratch := tmp_path_factory.mktemp("scratch")))
    output("mnk-sweep", *SWEEP, "hydra.run.dir=run")
    with Path("run/summary.csv").open():
        assert "mine-vs-ai2" in output("mnk-report", "run")
        output("mnk-sweep", "resume=run", "games=30")
    assert "game 25" in output("mnk-replay", "run", "--game", "25")
    assert not list(scratch.iterdir())


@needs_ray
def test_the_study_on_ray(run):
    output("mnk-sweep", "exact=false", "hydra.run.dir=study")
    assert counts(pipeline.load("study")) == counts(run())


def test_an_engines_command_may_be_one_string_with_this_systems_paths(run):
    command = f"agents.mine.command={command_line([sys.executable, f'.{os.sep}engine.py'])}"
    assert run("boards=7x7x5", command, "matchups=mine-vs-ai0", "games=2").forfeits_a[0] == 0


def test_a_printed_command_can_be_pasted_into_this_systems_shell():
    words = ["resume=O'Neil & co", "boards=[3x3x3,4x4x4]", "plain"]
    line = command_line([sys.executable, "-c", "import sys; print(sys.argv[1:])", *words])
    assert subprocess.check_output(line, shell=True, text=True).strip() == repr(words)


def test_ctrl_c_at_the_terminal_is_no_agents_forfeit():
    words = (*SWEEP, "agents.mine=bots.py:slow", "games=1e6", "hydra.run.dir=run")
    own_terminal = {"creationflags": subprocess.CREATE_NEW_CONSOLE} if os.name == "nt" else {"start_new_session": True}
    with subprocess.Popen([*program("mnk-sweep"), *words], stdout=subprocess.DEVNULL, **own_terminal) as process:
        wait_for(lambda: has_batches("run"), 300)
        if os.name == "nt":
            press = f"k.FreeConsole(); k.AttachConsole({process.pid}); k.SetConsoleCtrlHandler(0, 1)"
            press += "; k.GenerateConsoleCtrlEvent(0, 0)"
            subprocess.run([sys.executable, "-c", f"from ctypes import windll; k = windll.kernel32; {press}"])
        else:
            os.killpg(process.pid, signal.SIGINT)
    assert (process.returncode, pipeline.load("run").forfeits_a[0]) == (130, 0)
