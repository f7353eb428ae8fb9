import os
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from pipeline.commands.sweep import main
from pipeline.config.keys import EngineKeys
from pipeline.engine.ray_engine import RayEngine
from tests.helpers import ROOT, needs_ray

pytestmark = needs_ray
SEALED = [
    "unshare",
    "--net",
    *(["--map-root-user"] if os.name == "posix" and os.geteuid() else []),
    "--mount",
    "sh",
    "-c",
]
SEALED += ['ip link set lo up && exec "$@"', "sealed"]


def can_seal():
    try:
        return subprocess.run([*SEALED, "true"], capture_output=True).returncode == 0
    except OSError:
        return False


@pytest.mark.skipif(not can_seal(), reason="needs unshare, ip, and the right to make a network namespace")
def test_on_a_head_and_two_nodes(agents):
    command = [*SEALED, sys.executable, "-m", "tests.engine.cluster_story", Path.cwd()]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stdout + done.stderr


def test_an_address_where_nothing_listens_fails_with_the_cause(capsys):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert main(["engine=cluster", f"engine.address=127.0.0.1:{unused.getsockname()[1]}"]) == 1
    assert "no Ray head answers" in capsys.readouterr().err
    assert not any(Path().iterdir())


@pytest.mark.parametrize(("cores", "limit", "tasks"), [(100, 3, 3), (100, None, 200), (2, 3, 4)])
def test_tasks_in_flight_keep_to_engine_workers(monkeypatch, cores, limit, tasks):
    monkeypatch.setattr(RayEngine, "_start", lambda engine: None)
    engine = RayEngine(EngineKeys("cluster", limit, None), False)
    engine._child = SimpleNamespace(receive=lambda timeout: ("nodes", [(cores, 0)]))
    engine._send = lambda *_: None
    engine.poll(0)
    while engine.has_room:
        engine.submit(SimpleNamespace(cpus=1, gpus=0))
    assert len(engine.in_flight) == tasks


def test_a_version_mismatch_is_explained():
    from pipeline.engine.ray_driver import explain

    error = RuntimeError("Version mismatch: The cluster was started with:\n    Ray: 2.61.0\n    Python: 3.13.0")
    assert "Python: 3.13.0; install the same Ray and Python" in explain(error, "127.0.0.2:6399")
