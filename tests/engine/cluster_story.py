"""One cluster's life, run by test_cluster.py in a network namespace that has only loopback."""

import math
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import pipeline
from mnk.support.child import new_scratch
from mnk.support.watchdog import end_family
from pipeline.commands import solve
from pipeline.engine.ray_engine import QUIET, private_environment
from pipeline.running import solving
from tests.helpers import assert_batches_sum_to, counts, has_batches, sweep_command, wait_for

HEAD = "127.0.0.2:6399"
CLUSTER = ("engine=cluster", f"engine.address={HEAD}")
JOB = ("boards=3x3x3", "agents.mine.python=own/bot.py:choose", "matchups=[mine-vs-ai2,ai2-vs-ai1]", "games=1500")
BOT = """
from pathlib import Path
from bots import slow
import os
SECONDS = float(Path(__file__).with_name("seconds.txt").read_text()) * ("RAY_RAYLET_PID" in os.environ)
def choose(state, rng):
    return slow(state, rng, SECONDS)
"""


class Node:
    """A `ray start` that sees neither the driver's folder nor its cache."""

    def __init__(self, number, temporary, *words):
        self.home = new_scratch()
        environment = {name: value for name, value in private_environment(self.home).items() if "MNK_USER" not in name}
        environment |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1", "RAY_TMPDIR": str(temporary)}
        command = [Path(sys.executable).with_name("ray"), "start", "--block", "--disable-usage-stats", *words]
        command += ["--object-store-memory=104857600", "--min-worker-port=0", "--max-worker-port=0"]
        hidden = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', Path.cwd()]
        log = self.home / "log"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*hidden, *command, f"--node-ip-address=127.0.0.{number}"],
                env=environment, cwd=self.home, stdout=output, stderr=output, start_new_session=True,
            )  # fmt: skip
        wait_for(lambda: "Ray runtime started" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def kill(self):
        end_family(self.process.pid, self.home)


def story(start, temporary):
    Path("own").mkdir()
    shutil.copy("bots.py", "own")
    Path("own/bot.py").write_text(BOT)
    Path("own/seconds.txt").write_text("0.004")
    expected = counts(pipeline.run([*JOB, "engine=inline"]))
    head = start(2, "--head", "--port=6399", "--num-cpus=0", "--include-dashboard=false")

    for token in ("", "0" * 64):
        began = time.monotonic()
        with sweep_command(*CLUSTER, RAY_AUTH_TOKEN=token) as refused:
            assert (refused.finish(), "token" in refused.err, refused.err.count("\n")) == (1, True, 1), refused.err
        print(f"refused in {time.monotonic() - began:.1f} s: {refused.err}")

    first = start(3, f"--address={HEAD}", "--num-cpus=1")
    with sweep_command(*JOB, "engine=cluster", "hydra.run.dir=nodes", RAY_ADDRESS=HEAD) as run:
        wait_for(lambda: has_batches("nodes") or run.process.poll() is not None)
        start(4, f"--address={HEAD}", "--num-cpus=1")
        first.kill()  # so only the node that joined late can finish the run
        assert run.process.poll() is None
        assert run.finish() == 0, run.err
    assert counts(pipeline.load("nodes")) == expected
    assert_batches_sum_to(pipeline.load("nodes"), "nodes")

    asking = ("agents.big=bots.py:slow", "agents.big.gpus=1", "matchups=[big-vs-ai2,ai2-vs-ai1]", "games=100")
    with sweep_command(
        *asking,
        "boards=3x3x3",
        "engine.address=auto",
        "max_time=4",
        "hydra.run.dir=asking",
        RAY_ADDRESS="127.0.0.9:1",
        RAY_TMPDIR=str(temporary),
    ) as run:
        assert (run.finish(), "no node has the 1 cpus and 1 gpus" in run.err) == (0, True), run.err
    assert list(pipeline.load("asking").stop_reason) == ["max_time", "games"]

    with mock.patch.object(solving, "ALONE_SECONDS", -math.inf):
        assert solve.main(["4x6x4-gravity", "--address", HEAD, "--out", "table.csv"]) == 0
    assert "4x6x4-gravity,-1," in Path("table.csv").read_text()

    with sweep_command(*JOB, *CLUSTER, "hydra.run.dir=headless") as run:  # the cluster outlived the last run
        wait_for(lambda: has_batches("headless"))
        head.kill()
        assert (run.finish(), "resume=headless" in run.err) == (1, True), run.err
    assert counts(pipeline.run(["resume=headless", "engine=inline"])) == expected


def main():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    os.chdir(sys.argv[1])
    temporary, nodes = new_scratch(), []
    os.environ.update(QUIET, RAY_AUTH_TOKEN=secrets.token_hex(32), RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")

    def start(number, *words):
        nodes.append(Node(number, temporary, *words))
        return nodes[-1]

    try:
        story(start, temporary)
    finally:
        for node in nodes:
            node.kill()
        shutil.rmtree(temporary, ignore_errors=True)


if __name__ == "__main__":
    main()
