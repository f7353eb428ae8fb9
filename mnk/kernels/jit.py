"""How functions are compiled, and where the machine code is cached."""

import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba

from mnk.support.folders import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])
COMPILED_SOURCES = ("kernels/*.py", "search/*.py", "solver/*.py", "exact/*.py", "rules/games.py")  # constants too


@functools.cache
def _code_folder() -> Path | None:
    """Numba misses a change to a callee in another file, so the folder is named after all the sources."""
    package = Path(__file__).parent.parent
    sources = sorted(path for pattern in COMPILED_SOURCES for path in package.glob(pattern))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    folder = cache_folder() / f"kernels-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def kernel(function: Function) -> Function:
    """Compile an entry point, cached on disk. It may not allocate: arrays come from the caller.

    Call it with one set of argument types only. Processes that cache two at once can mix up their files.
    """
    folder = _code_folder()
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return numba.njit(function, cache=folder is not None, nogil=True, error_model="numpy", _nrt=False)
    finally:
        numba.config.CACHE_DIR = users_folder


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    return numba.njit(
        function, forceinline=True, error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )
