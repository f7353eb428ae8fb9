import contextlib
import ipaddress
import signal
import time
from pathlib import Path

import psutil

import pipeline
from tests.helpers import (
    assert_batches_sum_to,
    counts,
    has_batches,
    needs_posix,
    needs_ray,
    report_of,
    sweep_command,
    wait_for,
)

pytestmark = needs_ray


def test_a_multirun_starts_one_private_ray_and_counts_as_inline_does(run, agents, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    words = ["-m", "seed=1,2", "boards=[3x3x3,9x9x4]", "matchups=[ai2-vs-ai1,mine-vs-ai0]", "precision.absolute=0.04"]
    words += ["agents.mine.python=bots.py:slow", "agents.mine.settings.seconds=0", "exact=false"]
    heads, addresses = set(), set()
    environment = {"HOME": str(home), "XDG_CACHE_HOME": str(Path.home() / ".cache"), "RAY_ADDRESS": "127.0.0.1:1"}
    with sweep_command(*words, "engine.workers=2", "hydra.sweep.dir=both", **environment) as command:
        while command.process.poll() is None:
            time.sleep(0.5)
            for process in command.family():
                with contextlib.suppress(psutil.Error):
                    heads |= {process.pid} if process.name() == "gcs_server" else set()
                    addresses |= {
                        end.ip
                        for socket in process.net_connections("tcp")
                        for end in (socket.laddr, socket.raddr)
                        if end
                    }
        assert (command.finish(), command.err) == (0, "")
        wait_for(lambda: not command.family(), 10)
    assert len(heads) == 1
    assert addresses
    assert all(ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback for address in addresses)
    assert not list(home.glob("*ray*"))
    assert command.out.count("Stopped by") == 1
    assert counts(pipeline.load("both")) == counts(run(*words))


def test_agents_on_ray_see_the_users_own_home(agents):
    words = ["agents.mine.python=bots.py:at_home", f"agents.mine.settings.home={Path.home()}", "matchups=mine-vs-ai0"]
    summary = pipeline.run([*words, "boards=3x3x3", "games=20", "engine.workers=1"])
    assert (summary.games[0], summary.forfeits_a[0]) == (20, 0)


@needs_posix
def test_a_killed_worker_and_ctrl_c_cost_no_game(run, agents, monkeypatch):
    words = ["boards=3x3x3", "agents.mine.python=bots.py:slow", "matchups=mine-vs-ai2", "games=2000"]
    with sweep_command(*words, "engine.workers=2", "hydra.run.dir=hit") as command:
        wait_for(lambda: has_batches("hit"))
        wait_for(lambda: command.family("ray::_play"))[0].kill()
        wait_for(lambda: has_batches("hit", 3))
        command.process.send_signal(signal.SIGINT)
        assert (command.finish(), command.err.strip()) == (130, "")
        wait_for(lambda: not command.family(), 10)  # a worker's watchdog starts to tidy up when the worker ends
    monkeypatch.setenv("HURRY", "1")
    summary = pipeline.run(["resume=hit", "engine=inline"])
    assert counts(summary) == counts(run(*words))
    assert_batches_sum_to(summary, "hit")


@needs_posix
def test_ctrl_c_while_ray_starts_leaves_no_process():
    with sweep_command("hydra.run.dir=early") as command:
        wait_for(lambda: command.family("gcs_server"))
        command.process.send_signal(signal.SIGINT)
        assert (command.finish(), command.err.strip(), command.family()) == (130, "", [])
    assert "(partial)" in report_of("early")


def test_a_node_without_memory_ends_the_run_with_the_cause():
    words = ("boards=3x3x3", "matchups=ai2-vs-heuristic", "games=1e6", "engine.workers=1")
    with sweep_command(*words, RAY_memory_usage_threshold="0.001") as command:
        assert command.finish() == 1
    assert "note: a node is short of memory" in command.err and "out of memory" in command.err.splitlines()[-1]
