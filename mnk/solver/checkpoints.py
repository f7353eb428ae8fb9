"""A long proof's table on disk. A search that starts with it passes quickly over all that was settled."""

import io
import time
import zipfile
from pathlib import Path

import numpy as np

from mnk.rules.board import Board
from mnk.solver.solving import Solver
from mnk.support.errors import InputError
from mnk.support.files import write_whole
from mnk.support.sources import digest_of_layers

SAVE_SECONDS = 40.0


class Checkpoint:
    def __init__(self, folder: Path, board: Board, solver: Solver) -> None:
        version = digest_of_layers("rules", "search", "solver")  # another may lay out its table in another way
        self._path, self._solver = folder / f"{board}-{type(solver).__name__}-{version}.npz", solver
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if self._path.exists():
                with np.load(self._path) as stored:  # a zip, which checks its own content
                    solver.proved = stored["table"]
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f'cannot use "{self._path}" ({error}); delete it, or give another --checkpoint') from None
        self._next = time.monotonic() + SAVE_SECONDS

    def save(self) -> None:
        content = io.BytesIO()
        np.savez(content, table=self._solver.proved)
        write_whole(self._path, content.getvalue())
        self._next = time.monotonic() + SAVE_SECONDS

    def save_if_due(self) -> None:
        if time.monotonic() >= self._next:
            self.save()
