"""How much a confined agent may take. It is watched all the time, since it also runs while its opponent thinks."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from mnk.agents.faults import Fault
from mnk.rules.games import FaultKind
from mnk.support.text import megabytes

MEMORY_BYTES = 2 * 10**9  # unless memory_limit is set
DISK_BYTES = 500 * 10**6  # beside its own files
PROCESSES = 64 + (os.cpu_count() or 1)  # a pool of multiprocessing starts one for each core
BLOCK_BYTES, LEAST_FILE_BYTES = 512, 4096


def disk_use(folder: Path, family: Sequence[int]) -> int:
    """The bytes in a folder, and in the files that the family's processes have deleted and still hold open."""
    sizes = {}
    for parent, folders, names in os.walk(folder):
        for name in folders + names:
            with contextlib.suppress(OSError):
                status = os.lstat(os.path.join(parent, name))  # noqa: PTH118
                sizes[status.st_dev, status.st_ino] = max(status.st_blocks * BLOCK_BYTES, LEAST_FILE_BYTES)
    for pid in family:
        with contextlib.suppress(OSError):
            for link in Path(f"/proc/{pid}/fd").iterdir():
                with contextlib.suppress(OSError):
                    if not (status := link.stat()).st_nlink:
                        sizes[status.st_dev, status.st_ino] = status.st_blocks * BLOCK_BYTES
    return sum(sizes.values())


def too_many_processes() -> Fault:
    return Fault(FaultKind.MEMORY, f"processes: it ran more than the sandbox's limit of {PROCESSES}")


def too_much_disk() -> Fault:
    return Fault(FaultKind.MEMORY, f"disk: it wrote more than the sandbox's limit of {megabytes(DISK_BYTES)}")
