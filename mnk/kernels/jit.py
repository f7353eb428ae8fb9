"""How functions are compiled, and where the machine code is cached.

Numba's own cache misses a change to a callee in another file, fails on a damaged file, and shares an index between
the processes that fill it. Here each function has a file to itself, with a checksum, in a folder that is named after
the sources and the CPU. So any number of machines can fill one cache at once.

In compiled code, do without `:=`, which Numba cannot type, and without `*` in a tuple, which Python 3.14 makes a list.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching, compiler, serialize

from mnk.support.files import write_whole
from mnk.support.folders import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])
LAYERS = ("rules", "kernels", "search", "solver", "exact")  # each takes code and constants from those before it
CHECKSUM_BYTES = 32
OPTIONS = {"error_model": "numpy", "_nrt": False}  # no checks for division by zero, and no reference counts


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


@functools.cache
def _sources(layer: str) -> str:
    folders = [Path(__file__).parents[1] / name for name in LAYERS[: LAYERS.index(layer) + 1]]
    return _digest(*(path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py"))))


class _Cache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._layer, self._name = function.__module__.split(".")[1], f"{function.__module__}.{function.__name__}"

    def _path(self, signature: object, context: Any) -> Path:
        cpu = context.codegen().magic_tuple()  # the platform, the CPU's name and its features
        build = _digest(_sources(self._layer), numba.__version__, sys.implementation.cache_tag, cpu)
        return cache_folder() / f"kernels-{cpu[1]}-{build}" / f"{self._name}-{_digest(signature)}.nbc"

    def load_overload(self, signature: object, context: Any) -> Any:
        with contextlib.suppress(OSError):
            content = self._path(signature, context).read_bytes()
            if hashlib.sha256(content[CHECKSUM_BYTES:]).digest() == content[:CHECKSUM_BYTES]:
                context.refresh()
                return compiler.CompileResult._rebuild(context, *pickle.loads(content[CHECKSUM_BYTES:]))
        return None

    def save_overload(self, signature: object, compiled: Any) -> None:
        path, content = self._path(signature, compiled.target_context), serialize.dumps(compiled._reduce())
        with contextlib.suppress(OSError):  # where nothing can be written, each process compiles for itself
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, hashlib.sha256(content).digest() + content)


class _PartCompiler(compiler.Compiler):
    """Leaves optimising and machine code to the kernel that takes the part in. Numba would do both at every level."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = library = self.state.targetctx.codegen().create_library(function.__name__)
        library.enable_object_caching()
        library._optimize_final_module = lambda: None
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        self.state.flags.no_compile = True
        compiled = super().compile_extra(function)._replace(entry_point=[].copy)  # any built-in serves as its key
        compiled.target_context.insert_user_function(compiled.entry_point, compiled.fndesc, [library])
        return compiled


def kernel(function: Function) -> Function:
    """Compile an entry point, cached on disk. It may not allocate: arrays come from the caller."""
    compiled = numba.njit(function, nogil=True, no_cfunc_wrapper=True, **OPTIONS)
    compiled._cache = _Cache(function)
    return compiled


def _part(function: Function, is_inlined: bool) -> Function:
    unwrapped = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(function, forceinline=is_inlined, pipeline_class=_PartCompiler, **unwrapped, **OPTIONS)


def inline(function: Function) -> Function:
    """Compile a function into the kernels that call it. Python cannot call it."""
    return _part(function, is_inlined=True)


def helper(function: Function) -> Function:
    """The same for one that is recursive, or too large to be copied into each of its callers."""
    return _part(function, is_inlined=False)
