"""What the pipeline costs beyond the games, and how it scales. Takes about five minutes."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

import mnk
import pipeline
from benchmarks.tools import print_table, seconds_of, short
from mnk.support.child import new_scratch
from mnk.support.folders import CACHE_VARIABLE
from mnk.support.watchdog import end_family
from pipeline.engine.ray_engine import private_environment
from pipeline.running.schedule import TASK_SECONDS_PER_WORKER

BARE_RAY = "import ray; ray.init(include_dashboard=False); ray.get(ray.remote(lambda: 0).remote()); ray.shutdown()"
ONE = ("boards=3x3x3", "matchups=ai2-vs-ai1")


class Sweep:
    """One run of the command. The driver is our process and the one that holds Ray's driver."""

    def __init__(self, folder: Path, *words: str, cache: Path | None = None) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        environment = {**os.environ, **({CACHE_VARIABLE: str(cache)} if cache else {})}
        command = [sys.executable, "-m", "pipeline", *words, f"hydra.run.dir={self.folder}"]
        began, self.megabytes = time.perf_counter(), 0.0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, env=environment)
        while process.poll() is None:
            time.sleep(0.05)
            self.megabytes = max(self.megabytes, process.memory_info().rss / 1e6)
        self.seconds = time.perf_counter() - began
        if process.returncode:
            raise SystemExit(f"{' '.join(command)} failed")

    def row(self, name: str) -> list[str]:
        games, files = pipeline.load(self.folder).games.sum(), len(list((self.folder / "batches").iterdir()))
        return [name, f"{games:.2g}", f"{self.seconds:.1f} s", f"{self.megabytes:.0f} MB", str(files)]


def _bare_ray() -> float:
    home, began = new_scratch(), time.perf_counter()
    command, environment = [sys.executable, "-c", BARE_RAY], private_environment(home)
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        process.wait()
    seconds = time.perf_counter() - began
    end_family(process.pid, home)
    return seconds


def _boards(count: int) -> str:
    names: Sequence[str] = [f"{m}x{n}x{k}" for m in range(3, 13) for n in range(3, 13) for k in (3, 4, 5)]
    return f"boards=[{','.join(names[index * len(names) // count] for index in range(count))}]"


def _kernel_rate() -> float:
    """A mean over some seconds, like the long run's that it is compared with."""
    mnk.simulate("3x3x3", "ai2", "ai1")
    return 1e9 / seconds_of(lambda: mnk.simulate("3x3x3", "ai2", "ai1", 10**9))


def _driver_seconds_per_task() -> float:
    """CPU time of both driver processes for each task, with tasks forced to be tiny. The report is left out."""
    from pipeline.engine import base
    from pipeline.running import schedule

    def cpu_seconds() -> float:
        us = psutil.Process()
        return sum(sum(process.cpu_times()[:2]) for process in [us, *us.children()])

    accept = schedule.Schedule.accept
    stamps: list[float] = []

    def stamping(*arguments: object) -> object:
        stamps.append(cpu_seconds() if len(stamps) % 4000 == 500 else math.nan)
        return accept(*arguments)  # type: ignore[arg-type]

    schedule.Schedule.accept, schedule.MAX_BATCHES_A_TASK = stamping, 1  # type: ignore[assignment, method-assign]
    base.TASKS_PER_WORKER = 8
    with tempfile.TemporaryDirectory() as folder:
        pipeline.run([*ONE, "games=5e5", "batch_size=100", "exact=false", f"hydra.run.dir={folder}"])
    return (stamps[4500] - stamps[500]) / 4000


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        Sweep(folder)
        study, bare = min(Sweep(folder).seconds for _ in range(3)), min(_bare_ray() for _ in range(3))
        fifty = (_boards(50), "matchups=ai2-vs-ai1", "games=1000", "engine=inline")
        cold, warm = (Sweep(folder, *fifty, cache=folder / "cache").seconds for _ in range(2))
        long, before = Sweep(folder, *ONE, "games=1e9", "engine.workers=2"), _kernel_rate()
        longer = Sweep(folder, *ONE, "games=1e10", "engine.workers=2")
        rate, kernel = 9e9 / (longer.seconds - long.seconds), (before + _kernel_rate()) / 2
        levels = "matchups=[ai1-vs-ai0,ai2-vs-ai0,ai2-vs-ai1,ai2-vs-ai2]"
        sizes = [
            Sweep(folder).row("the standard study"),
            Sweep(folder, "precision.relative=0.0158").row("the study with ten times the games"),
            Sweep(folder, _boards(25), levels, "games=1e5").row("100 scenarios"),
            Sweep(folder, _boards(250), levels, "games=1e5").row("1,000 scenarios"),
            long.row("one scenario"),
            longer.row("one scenario"),
        ]
    cost = _driver_seconds_per_task()
    print_table(
        ["measure", "result"],
        [
            ["the standard study, warm", f"{study:.1f} s, {study / bare:.2f} times a bare Ray start ({bare:.1f} s)"],
            ["compiling for a sweep of 50 boards", f"{cold - warm:.1f} s (cold {cold:.1f} s, warm {warm:.1f} s)"],
            ["two workers on a long run", f"{short(rate)} games/s, {rate / kernel:.2f} times one core's kernel rate"],
            ["the driver's CPU time for a task", f"{1000 * cost:.2f} ms"],
            ["the driver's load with many workers", f"{cost / TASK_SECONDS_PER_WORKER:.0%} of one core"],
        ],
    )
    print_table(["run", "games", "time", "driver's peak memory", "batch files"], sizes)


if __name__ == "__main__":
    main()
