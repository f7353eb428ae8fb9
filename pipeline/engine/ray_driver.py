"""Ray's driver, in the child process that `ray_engine` starts with the right environment."""

import contextlib
import functools
import os
import queue
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import ray

import mnk
import pipeline
from mnk.support.child import Channel, Gone
from pipeline.engine import ray_worker

MAX_RETRIES = 20  # of a task whose worker or node died
STORE_BYTES, STORE_BYTES_PER_WORKER = 80 << 20, 20 << 20
PACKAGES = [Path(package.__path__[0]) for package in (mnk, pipeline)]


def _play(payload: bytes, parcels: Mapping[str, Any]) -> bytes:
    return ray_worker.play(payload, parcels, ray.get)


def _connect(address: str | None, workers: int | None) -> None:
    quiet: dict[str, Any] = {"log_to_driver": False, "logging_level": "ERROR"}
    if address:
        code = {"py_modules": [str(package) for package in PACKAGES], "excludes": ["__pycache__", "*.ttf"]}
        ray.init(address, runtime_env=code, **quiet)
    else:
        if not PACKAGES[0].parent.name.endswith("-packages"):  # a checkout, which workers may not find by themselves
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(PACKAGES[0].parent), os.getenv("PYTHONPATH")]))
        store = STORE_BYTES + STORE_BYTES_PER_WORKER * (workers or os.cpu_count() or 1)
        ray.init("local", num_cpus=workers, num_gpus=0, include_dashboard=False, object_store_memory=store, **quiet)


def explain(error: BaseException, address: str | None) -> str:
    text = " ".join(str(error).split())
    if address and ("token" in text.lower() or "authenticat" in text.lower()):
        return (
            f"the cluster at {address} wants its token, and ours is missing or wrong; "
            "copy ~/.ray/auth_token from the head, or set RAY_AUTH_TOKEN"
        )
    if "version mismatch" in text.lower():
        return f"{text[text.lower().index('version mismatch') :][:400]}; install the same Ray and Python everywhere"
    if address:
        return f"could not join the cluster at {address}: {text[:400]}"
    return f"Ray did not start: {text[:400]}; engine=inline plays without it"


def _report_workers(outbox: queue.SimpleQueue[Any]) -> None:
    while True:
        with contextlib.suppress(Exception):  # a lost head is noticed by our parent
            outbox.put(("workers", int(ray.cluster_resources().get("CPU", 0))))
        time.sleep(1)


def _forward(outbox: queue.SimpleQueue[Any], channel: Channel) -> None:
    with contextlib.suppress(Gone):
        while True:
            channel.send(outbox.get())


def _relay(channel: Channel, outbox: queue.SimpleQueue[Any]) -> None:
    play = ray.remote(num_cpus=1, max_retries=MAX_RETRIES)(_play)
    parcels: dict[str, Any] = {}
    running: dict[int, Any] = {}

    def finish(number: int, future: Future[bytes]) -> None:
        if running.pop(number, None) is None:
            return
        if error := future.exception():
            cause = getattr(error, "cause", error)
            mend = "; install mnk's dependencies on every node" if isinstance(cause, ImportError) else ""
            outbox.put(
                ("error", f"a worker failed: {type(cause).__name__}: {' '.join(str(cause).split())[:400]}{mend}")
            )
        else:
            outbox.put(("result", number, future.result()))

    while True:
        match channel.receive():
            case ("parcel", name, parcel):
                parcels[name] = ray.put(parcel)
            case ("task", number, payload, names):
                running[number] = reference = play.remote(payload, {name: parcels[name] for name in names})
                reference.future().add_done_callback(functools.partial(finish, number))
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
    address, workers = channel.receive()
    try:
        _connect(address, workers)
    except Exception as error:
        channel.send(("error", explain(error, address)))
        channel.receive()
        return
    outbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_forward, args=(outbox, channel), daemon=True).start()
    threading.Thread(target=_report_workers, args=(outbox,), daemon=True).start()
    _relay(channel, outbox)
