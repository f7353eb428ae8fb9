"""Ray, driven from a child process.

Ray's driver takes over signals, prints to the terminal, needs its own environment, and exits without warning when
its head dies. In a child, none of that reaches the run, and ending the child's family leaves no Ray process behind.
"""

import contextlib
import math
import os
import pickle
import shutil
import socket
import threading
import time
from pathlib import Path

from mnk.support.child import Child, Gone, last_output, new_scratch, no_scratch
from mnk.support.errors import RunError
from mnk.support.folders import CACHE_VARIABLE, cache_folder
from mnk.support.machine import usable_cores
from pipeline.config.keys import EngineKeys
from pipeline.engine.base import Engine, InputFiles, Work
from pipeline.engine.ray_worker import FOLDER_VARIABLE, HOME_VARIABLE

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled:",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_task_oom_retries": "0",  # or it would try for ever, without a word; our driver counts them
}
# Workers, and the agents that they start, have the priority that they would have inline.
AS_INLINE = {"RAY_worker_niceness": "0", "RAY_worker_oom_score_adjustment": "0"}
CONNECT_SECONDS, PROBE_SECONDS, PROBES_MISSED = 10.0, 2.0, 4
MAX_RESTARTS = 3
# What would tie a private Ray to another, as inside a job of that one.
FOREIGN = ("RAY_ADDRESS", "RAY_JOB_", "RAY_RAYLET_", "RAY_NODE_", "RAY_OVERRIDE_", "RAY_AUTH_TOKEN_PATH")


def private_environment(home: Path) -> dict[str, str]:
    """An environment in which a new Ray listens on loopback only, contacts nothing and writes only to `home`."""
    # Without this file Ray asks the cloud providers' metadata addresses where it runs.
    (home / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)}
    return {
        "RAY_TMPDIR": str(home),
        "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",  # users' agents keep their view of the GPUs
        **inherited,
        **QUIET,
        **AS_INLINE,
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "HOME": str(home),
        "USERPROFILE": str(home),
        HOME_VARIABLE: str(Path.home()),
        FOLDER_VARIABLE: str(Path.cwd()),
        CACHE_VARIABLE: str(cache_folder()),
    }


def _refusal(address: str) -> str | None:
    """Why nothing answers at `address`, if so. Ray itself would wait for minutes."""
    if address == "auto":
        return None
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=PROBE_SECONDS).close()
    except OSError as error:
        return error.strerror or str(error)
    return None


class RayEngine(Engine):
    def __init__(self, keys: EngineKeys, wants_gpus: bool) -> None:
        super().__init__()
        self._keys, self._wants_gpus, self._restarts = keys, wants_gpus, 0
        self._nodes: list[tuple[float, float]] = []  # the cpus and gpus of each
        self._head = keys.address  # "auto" until Ray has found it
        self._is_closed, self._is_head_lost = threading.Event(), threading.Event()
        self._start()
        if keys.address:
            threading.Thread(target=self._watch_head, daemon=True).start()

    def _start(self) -> None:
        address = self._head
        if address and (refusal := _refusal(address)):
            raise RunError(f"no Ray head answers at {address} ({refusal}); check the address and that it runs")
        scratch = new_scratch()
        try:
            environment = {**os.environ, **QUIET} if address else private_environment(scratch)
        except OSError as error:
            shutil.rmtree(scratch, ignore_errors=True)
            raise no_scratch(scratch.parent, error) from None
        environment.pop("RAY_ADDRESS", None)  # which would overrule "auto"
        self._child = Child("pipeline.engine.ray_driver", scratch, environment)
        self._child.send((address, self._keys.workers or usable_cores(), self._wants_gpus))
        self.workers, self._join_by = None, math.inf
        self._shipped: dict[InputFiles, int] = {}

    def _watch_head(self) -> None:
        missed = 0
        while missed < PROBES_MISSED:
            if self._is_closed.wait(PROBE_SECONDS):
                return
            missed = missed + 1 if self._head and _refusal(self._head) else 0
        self._is_head_lost.set()

    def can_run(self, work: Work) -> bool:
        return self.workers is None or any(work.cpus <= cpus and work.gpus <= gpus for cpus, gpus in self._nodes)

    def _send(self, number: int, work: Work) -> None:
        if not self._head and not self.can_run(work):
            have = f"this machine offers {self.workers} and {sum(gpus for _, gpus in self._nodes):g}"
            raise RunError(f"a matchup asks for {work.cpus} cpus and {work.gpus:g} gpus, and {have}; ask for fewer")
        travelling = work.input_files if self._head else ()
        with contextlib.suppress(Gone):  # `_receive` finds out, and sends it again
            for files in travelling:
                if files not in self._shipped:
                    self._child.send(("files", len(self._shipped), files.pack()))
                    self._shipped[files] = len(self._shipped)
            names = [self._shipped[files] for files in travelling]
            self._child.send(("task", number, pickle.dumps(work), names, work.cpus, work.gpus))

    def _receive(self, timeout: float) -> tuple[int, object] | None:
        if self._is_head_lost.is_set():
            raise RunError(f"the Ray head at {self._head} stopped answering")
        try:
            message = self._child.receive(timeout)
        except Gone:
            self._restart()
            return None
        match message:
            case ("result", number, payload):
                return number, pickle.loads(payload)
            case ("nodes", nodes):
                is_first, self._nodes, count = self.workers is None, nodes, int(sum(cpus for cpus, _ in nodes))
                self.workers = min(count, self._keys.workers or count)
                self.has_spare_cores = count > self.workers
                self._count_cpus()
                for number, work in self.in_flight.items() if is_first else ():  # those of before a restart
                    self._send(number, work)
            case ("joining",):
                self._join_by = time.monotonic() + CONNECT_SECONDS
            case ("joined", address):
                self._head, self._join_by = address, math.inf
            case ("note", text):
                self.note(text)
            case ("error", text):
                raise RunError(text)
            case None if time.monotonic() > self._join_by:
                raise RunError(
                    f"{self._head} did not let us join within {CONNECT_SECONDS:g} s; check that it is the head's "
                    "--port, that the token is the cluster's, and that this machine is a node"
                )
        return None

    def _restart(self) -> None:
        """Ray's driver dies with the node that it was attached to. The tasks are safe to play again."""
        last_words = "".join(last_output(self._child.scratch, 300).strip().splitlines()[-1:])
        self._child.close()
        self._restarts += 1
        if self._restarts > MAX_RESTARTS:
            where = f'its scratch files are in "{self._child.scratch.parent}"'
            raise RunError(f"Ray keeps ending ({last_words}); {where}, and engine=inline plays without it")
        self._start()

    def _cancel(self) -> None:
        with contextlib.suppress(Gone):
            self._child.send(("cancel",))

    def close(self) -> None:
        self._is_closed.set()
        if self._head and self.workers is not None and not self._is_head_lost.is_set():
            deadline = time.monotonic() + PROBE_SECONDS
            with contextlib.suppress(Gone):  # leave politely, so that the cluster ends our tasks at once
                self._child.send(("leave",))
                while time.monotonic() < deadline:
                    self._child.receive(0.1)
        self._child.close()
