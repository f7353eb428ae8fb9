"""Ray, driven from a child process.

Ray's driver takes over signals, prints to the terminal, needs its own environment, and exits without warning when
its head dies. In a child, none of that reaches the run, and ending the child's family leaves no Ray process behind.
"""

import contextlib
import os
import pickle
import socket
import threading
import time
from pathlib import Path

from mnk.agents.external.base import ExternalAgent
from mnk.support.child import Child, Gone, new_scratch
from mnk.support.errors import RunError
from mnk.support.folders import CACHE_VARIABLE, cache_folder
from pipeline.config.settings import EngineSettings
from pipeline.engine.base import Engine
from pipeline.engine.ray_worker import FOLDER_VARIABLE, HOME_VARIABLE
from pipeline.running.task import PlayedTask, Task

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled:",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
CONNECT_SECONDS, PROBE_SECONDS, PROBES_MISSED = 10.0, 2.0, 4
MAX_RESTARTS = 3
LOG = "driver.log"


def private_environment(home: Path) -> dict[str, str]:
    """An environment in which a new Ray listens on loopback only, contacts nothing and writes only to `home`."""
    # Without this file Ray asks the cloud providers' metadata addresses where it runs.
    (home / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
    inherited = {name: value for name, value in os.environ.items() if name != "RAY_ADDRESS"}
    return {
        "RAY_TMPDIR": str(home),
        "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",  # users' agents keep their view of the GPUs
        **inherited,
        **QUIET,
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "HOME": str(home),
        "USERPROFILE": str(home),
        HOME_VARIABLE: str(Path.home()),
        FOLDER_VARIABLE: str(Path.cwd()),
        CACHE_VARIABLE: str(cache_folder()),
    }


def _refusal(address: str) -> str | None:
    """Why nothing answers at `address`, if so. Ray itself would wait for minutes."""
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=PROBE_SECONDS).close()
    except OSError as error:
        return error.strerror or str(error)
    return None


class RayEngine(Engine):
    def __init__(self, settings: EngineSettings) -> None:
        super().__init__()
        self._settings, self._restarts = settings, 0
        self._is_closed, self._is_head_lost = threading.Event(), threading.Event()
        self._start()
        if settings.address:
            threading.Thread(target=self._watch_head, args=(settings.address,), daemon=True).start()

    def _start(self) -> None:
        address = self._settings.address
        if address and (refusal := _refusal(address)):
            raise RunError(f"no Ray head answers at {address} ({refusal}); check the address and that it runs")
        scratch = new_scratch()
        environment = {**os.environ, **QUIET} if address else private_environment(scratch)
        self._child = Child("pipeline.engine.ray_driver", scratch, environment, scratch / LOG)
        self._child.send((address, self._settings.workers))
        self.workers, self._began = None, time.monotonic()
        self._shipped: set[ExternalAgent] = set()

    def _watch_head(self, address: str) -> None:
        missed = 0
        while missed < PROBES_MISSED:
            if self._is_closed.wait(PROBE_SECONDS):
                return
            missed = missed + 1 if _refusal(address) else 0
        self._is_head_lost.set()

    def _send(self, number: int, task: Task) -> None:
        foreign = [agent for agent in task.scenario.agents if isinstance(agent, ExternalAgent)]
        travelling = foreign if self._settings.address else []
        with contextlib.suppress(Gone):  # `_receive` finds out, and sends it again
            for agent in set(travelling) - self._shipped:
                self._child.send(("parcel", repr(agent.files), agent.files.pack()))
                self._shipped.add(agent)
            self._child.send(("task", number, pickle.dumps(task), [repr(agent.files) for agent in travelling]))

    def _receive(self, timeout: float) -> tuple[int, PlayedTask] | None:
        address = self._settings.address
        if self._is_head_lost.is_set():
            raise RunError(f"the Ray head at {address} stopped answering")
        try:
            message = self._child.receive(timeout)
        except Gone:
            self._restart()
            return None
        match message:
            case ("result", number, payload):
                return number, pickle.loads(payload)
            case ("workers", count):
                self.workers = min(count, self._settings.workers or count)
                self.has_spare_cores = count > self.workers
            case ("error", text):
                raise RunError(text)
            case None if address and self.workers is None and time.monotonic() - self._began > CONNECT_SECONDS:
                raise RunError(
                    f"{address} accepts connections but did not let us join within {CONNECT_SECONDS:g} s; check "
                    "that it is the head's --port, that the token is the cluster's, and that this machine is a node"
                )
        return None

    def _restart(self) -> None:
        """Ray's driver dies with the node that it was attached to. The tasks are safe to play again."""
        last_words = (self._child.scratch / LOG).read_text(errors="replace").strip().splitlines()[-1:]
        self._child.close()
        self._restarts += 1
        if self._restarts > MAX_RESTARTS:
            raise RunError(f"Ray keeps ending ({''.join(last_words)[:300]}); engine=inline plays without it")
        self._start()
        for number, task in self.in_flight.items():
            self._send(number, task)

    def _cancel(self) -> None:
        with contextlib.suppress(Gone):
            self._child.send(("cancel",))

    def close(self) -> None:
        self._is_closed.set()
        if self._settings.address and self.workers is not None and not self._is_head_lost.is_set():
            deadline = time.monotonic() + PROBE_SECONDS
            with contextlib.suppress(Gone):  # leave politely, so that the cluster ends our tasks at once
                self._child.send(("leave",))
                while time.monotonic() < deadline:
                    self._child.receive(0.1)
        self._child.close()
