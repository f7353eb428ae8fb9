"""What this process may use of its machine."""

import contextlib
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# By the controller, which version 2 leaves empty: its folder, the limit, the use, and the part that can be given back.
MEMORY_FILES = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}
QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # in version 2, and in version 1


def usable_cores() -> int:
    """The fewest that the CPU affinity, Slurm and a container's quota allow."""
    limits = [len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1]
    with contextlib.suppress(KeyError, ValueError):
        limits.append(int(os.environ.get("SLURM_CPUS_PER_TASK") or os.environ["SLURM_CPUS_ON_NODE"]))
    for names in QUOTA_FILES:
        with contextlib.suppress(OSError, ValueError):
            quota, period = map(int, " ".join((CGROUPS / name).read_text() for name in names).split())
            limits += [math.ceil(quota / period)] if quota > 0 else []
    return max(min(limits), 1)


class Memory(NamedTuple):
    total: int
    free: int


def _cgroup_memory() -> Iterator[Memory]:
    """The memory under each limit on this process's control group, and on the groups above it."""
    for line in OWN_CGROUPS.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers not in MEMORY_FILES:
            continue
        top, limit_file, use_file, cache_name = MEMORY_FILES[controllers]
        for folder in (CGROUPS / top / path.relative_to("/") for path in (Path(group), *Path(group).parents)):
            with contextlib.suppress(OSError, ValueError, KeyError):
                limit, used = int((folder / limit_file).read_text()), int((folder / use_file).read_text())
                cached = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))[cache_name]
                yield Memory(limit, limit - used + int(cached))


def memory() -> Memory:
    """The least that the machine, Slurm and a container allow."""
    machine = psutil.virtual_memory()
    limits = [Memory(machine.total, machine.available)]
    with contextlib.suppress(OSError, ValueError):
        limits += _cgroup_memory()
    with contextlib.suppress(KeyError, ValueError):
        megabytes = os.environ.get("SLURM_MEM_PER_NODE") or int(os.environ["SLURM_MEM_PER_CPU"]) * usable_cores()
        if allowed := int(megabytes) << 20:
            limits.append(Memory(allowed, allowed - psutil.Process().memory_info().rss))
    return Memory(min(limit.total for limit in limits), max(min(limit.free for limit in limits), 0))
