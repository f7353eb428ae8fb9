"""Ray's driver, in the child process that `ray_engine` starts with the right environment."""

import contextlib
import functools
import os
import queue
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import ray

import mnk
from mnk.support.child import Channel, Gone
from pipeline.engine import ray_worker

MAX_RETRIES = 20  # of a task whose worker or node died
MEMORY_RETRIES, MEMORY_PAUSE = 3, 2.0  # of a task that Ray ended to free memory, and the seconds before each
STORE_BYTES, STORE_BYTES_PER_WORKER = 80 << 20, 20 << 20
QUIETLY: dict[str, Any] = {"log_to_driver": False, "logging_level": "ERROR"}
PACKAGES = [Path(mnk.__path__[0]), Path(__file__).parents[1]]


def _play(payload: bytes, stored_files: Sequence[Any]) -> bytes:
    return ray_worker.run(payload, stored_files, ray.get)


def _join(address: str, channel: Channel, scratch: Path) -> None:
    """All that waits on a disk comes first, so that the time limit on joining is for the head alone."""
    unwanted = shutil.ignore_patterns("__pycache__", "*.ttf")
    copies = [str(shutil.copytree(package, scratch / "code" / package.name, ignore=unwanted)) for package in PACKAGES]
    channel.send(("joining",))
    ray.init(address, runtime_env={"py_modules": copies}, **QUIETLY)
    channel.send(("joined", ray.get_runtime_context().gcs_address))


def _start_private(workers: int, wants_gpus: bool) -> None:
    if not PACKAGES[0].parent.name.endswith("-packages"):  # a checkout, which workers may not find by themselves
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(PACKAGES[0].parent), os.getenv("PYTHONPATH")]))
    store, gpus = STORE_BYTES + STORE_BYTES_PER_WORKER * workers, None if wants_gpus else 0  # None has Ray look
    ray.init("local", num_cpus=workers, num_gpus=gpus, include_dashboard=False, object_store_memory=store, **QUIETLY)


def explain(error: BaseException, address: str | None) -> str:
    text = " ".join(str(error).split())
    if address and ("token" in text.lower() or "authenticat" in text.lower()):
        return (
            f"the cluster at {address} did not accept our token, or we have none; "
            "copy ~/.ray/auth_token from the head, or set RAY_AUTH_TOKEN. "
            "If it runs without one, set RAY_AUTH_MODE=disabled"
        )
    if "version mismatch" in text.lower():
        return f"{text[text.lower().index('version mismatch') :][:400]}; install the same Ray and Python everywhere"
    if address == "auto" and "Could not find" in text:
        return "engine.address=auto found no running Ray on this machine; start one, or give the head's HOST:PORT"
    if address:
        return f"could not join the cluster at {address}: {text[:400]}"
    return f'Ray did not start in "{Path.cwd().parent}": {text[:400]}; engine=inline plays without it'


def _report_workers(outbox: queue.SimpleQueue[Any]) -> None:
    while True:
        with contextlib.suppress(Exception):  # a lost head is noticed by our parent
            nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
            outbox.put(("nodes", [(node.get("CPU", 0), node.get("GPU", 0)) for node in nodes]))
        time.sleep(1)


def _forward(outbox: queue.SimpleQueue[Any], channel: Channel) -> None:
    with contextlib.suppress(Gone):
        while True:
            channel.send(outbox.get())


def _relay(channel: Channel, outbox: queue.SimpleQueue[Any]) -> None:
    play = ray.remote(num_cpus=1, max_retries=MAX_RETRIES, max_calls=0)(_play)  # a worker keeps its loaded agents
    stored_files: dict[int, Any] = {}
    running: dict[int, Any] = {}

    def start(number: int, submit: Callable[[], Any], retries_left: int) -> None:
        running[number] = reference = submit()
        reference.future().add_done_callback(functools.partial(finish, number, submit, retries_left))

    def finish(number: int, submit: Callable[[], Any], retries_left: int, future: Future[bytes]) -> None:
        if running.pop(number, None) is None:
            return
        error = future.exception()
        if isinstance(error, ray.exceptions.OutOfMemoryError) and retries_left:
            outbox.put(("note", "a node is short of memory, so Ray ended a task; it is tried again"))
            threading.Timer(MEMORY_PAUSE, start, (number, submit, retries_left - 1)).start()
        elif isinstance(error, ray.exceptions.OutOfMemoryError):
            mend = "free some, use fewer engine.workers, or set a memory_limit for the agents"
            outbox.put(("error", f"Ray keeps ending a task, because its node is out of memory; {mend}"))
        elif error:
            cause = getattr(error, "cause", error)
            mend = "; install mnk's dependencies on every node" if isinstance(cause, ImportError) else ""
            outbox.put(
                ("error", f"a worker failed: {type(cause).__name__}: {' '.join(str(cause).split())[:400]}{mend}")
            )
        else:
            outbox.put(("result", number, future.result()))

    while True:
        match channel.receive():
            case ("files", name, packed):
                stored_files[name] = ray.put(packed)
            case ("task", number, payload, names, cpus, gpus):
                sized = play if (cpus, gpus) == (1, 0) else play.options(num_cpus=cpus, num_gpus=gpus)
                files = [stored_files[name] for name in names]
                start(number, functools.partial(sized.remote, payload, files), MEMORY_RETRIES)
            case ("cancel",):
                references = list(running.values())
                running.clear()
                for reference in references:
                    ray.cancel(reference, force=True)
            case _:
                running.clear()
                ray.shutdown()  # on a cluster that we joined, this only disconnects
                return


def serve(channel: Channel, scratch: Path) -> None:
    os.chdir(scratch)  # workers import from the driver's folder, where a user's pipeline.py could shadow ours
    address, workers, wants_gpus = channel.receive()
    try:
        if address:
            _join(address, channel, scratch)
        else:
            _start_private(workers, wants_gpus)
    except Exception as error:
        channel.send(("error", explain(error, address)))
        channel.receive()
        return
    outbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_forward, args=(outbox, channel), daemon=True).start()
    threading.Thread(target=_report_workers, args=(outbox,), daemon=True).start()
    _relay(channel, outbox)
