"""What this process may use of its machine."""

import contextlib
import math
import os
import sys
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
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
