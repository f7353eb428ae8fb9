"""The results so far, by a key of all that decides each. A line is added as soon as a result arrives."""

import contextlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from mnk.support.files import write_whole
from pipeline.grading.tasks import Plain


class ResultCache(dict[str, Plain]):
    def __init__(self, path: Path) -> None:
        self._path = path
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with contextlib.suppress(ValueError, TypeError):  # a line that a kill cut short is played again
                self.update(json.loads(line))

    def add(self, results: Mapping[str, Plain]) -> None:
        line = json.dumps(results)
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"\n{line}")
        self.update(json.loads(line))

    def keep_only(self, keys: Iterable[str]) -> None:
        write_whole(self._path, "\n".join(json.dumps({key: self[key]}) for key in keys))
