"""A long proof's table on disk. A search that starts with it passes quickly over all that was settled."""

import contextlib
import hashlib
import io
import time
import zipfile
from pathlib import Path

import numpy as np

from mnk.rules.board import Board, State
from mnk.solver.solving import Solver
from mnk.support.command import note
from mnk.support.errors import InputError
from mnk.support.files import write_whole
from mnk.support.folders import cache_folder
from mnk.support.sources import digest_of_layers

SAVE_SECONDS = 40.0
LEAST_SECONDS, CACHED_BYTES = 1.0, 2 << 30  # of work that is worth a place in the cache; and of all such places


class Checkpoint:
    def __init__(self, folder: Path, board: Board, solver: Solver, question: str = "") -> None:
        version = digest_of_layers("rules", "search", "solver")  # another may lay out its table in another way
        self._path, self._solver = folder / f"{board}-{type(solver).__name__}-{version}{question}.npz", solver
        self._open()
        self._began = time.monotonic()
        self._next = self._began + SAVE_SECONDS

    def _open(self) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if self._path.exists():
                with np.load(self._path) as stored:  # a zip, which checks its own content
                    self._solver.proved = dict(stored)
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f'cannot use "{self._path}" ({error}); delete it, or give another --checkpoint') from None

    def save(self) -> None:
        """A full disk must not cost the verdict too."""
        content = io.BytesIO()
        np.savez(content, **self._solver.proved)  # type: ignore[arg-type]
        try:
            write_whole(self._path, content.getvalue())
        except OSError as error:
            note(f"the work is not kept: {error}")
        self._next = time.monotonic() + SAVE_SECONDS

    def save_if_due(self) -> None:
        if time.monotonic() >= self._next:
            self.save()

    def close(self, is_settled: bool) -> None:
        self.save()


class CachedCheckpoint(Checkpoint):
    """The one of a command without --checkpoint. It is kept only until its position is solved."""

    def __init__(self, state: State, solver: Solver) -> None:
        question = hashlib.sha256(f"{state.board} {state} {solver.megabytes}".encode()).hexdigest()[:16]
        super().__init__(cache_folder() / "solving", state.board, solver, question)

    def _open(self) -> None:
        with contextlib.suppress(InputError):
            super()._open()

    def close(self, is_settled: bool) -> None:
        with contextlib.suppress(OSError):
            if is_settled:
                self._path.unlink()
            elif time.monotonic() - self._began - self._solver.compile_seconds > LEAST_SECONDS:
                self.save()
                self._remove_oldest()

    def _remove_oldest(self) -> None:
        taken = 0
        for path in sorted(self._path.parent.glob("*.npz"), key=lambda path: -path.stat().st_mtime):
            if (taken := taken + path.stat().st_size) > CACHED_BYTES and path != self._path:
                path.unlink()
