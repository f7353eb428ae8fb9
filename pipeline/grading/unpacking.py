"""From a student's selected files to a submission: write them out, and build them if they need that."""

import contextlib
import hashlib
import shlex
from pathlib import Path

from mnk.agents.external.files import file_digest
from mnk.agents.external.program import SAFE_SHARE
from mnk.agents.faults import Fault, does_not_load
from mnk.agents.registry import make_agent
from mnk.players.build import build
from mnk.support.errors import InputError
from mnk.support.text import command_line
from mnk.support.watchdog import remove_scratch
from pipeline.grading.assignment import Assignment
from pipeline.grading.selection import Selection
from pipeline.grading.submissions import AGENT_NAME, Submission, digest_of

READY = ".ready"  # beside a folder that is built, with a digest by which later damage shows


def _folder_digest(folder: Path) -> str:
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    return digest_of([(path.relative_to(folder).as_posix(), file_digest(path)) for path in files])


class Unpacked:
    """The files of a selection, in a folder of `work` that is named by their content."""

    def __init__(self, selection: Selection, assignment: Assignment, work: Path) -> None:
        digests = sorted((parts, hashlib.sha256(content).digest()) for parts, content in selection.contents.items())
        self.version = digest_of(digests, selection.main, selection.language or assignment.call_keys)
        self._folder, self._language, self._assignment = work / self.version, selection.language, assignment
        self._main, self._marker = self._folder.joinpath(*selection.main), self._folder.with_suffix(READY)
        self._is_built = self._marker.is_file() and self._marker.read_bytes() == _folder_digest(self._folder).encode()
        if not self._is_built:
            self._write(selection)

    def _write(self, selection: Selection) -> None:
        remove_scratch(self._folder)
        for parts, content in selection.contents.items():
            path = self._folder.joinpath(*parts)
            # An archive may use one name for a file and for a folder.
            with contextlib.suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)

    def build(self, hidden: tuple[str, ...]) -> Fault | None:
        if self._is_built:
            return None
        if self._language and self._language.build:
            line = self._language.build.replace("{file}", command_line([f"./{self._main.name}"]))
            if fault := build(line, self._main.parent, self._assignment.limits, hidden, self._assignment.is_confined):
                return fault
        self._marker.write_text(_folder_digest(self._folder))
        return None

    def submission(self, hidden: tuple[str, ...]) -> Submission | Fault:
        """Once it is built. It sees nothing of the folder that the command was started in."""
        assignment = self._assignment
        if self._language:
            words = [word.replace("{file}", f"./{self._main.name}") for word in shlex.split(self._language.command)]
            keys = {"command": words, "protocol": "line", "turn_time": SAFE_SHARE * assignment.limits.move_timeout}
        else:
            keys = {"python": str(self._main), **assignment.call_keys}
        try:
            with contextlib.chdir(self._main.parent):
                agent = make_agent(AGENT_NAME, keys)
            agent.check(assignment.board)
        except (InputError, OSError) as error:
            return does_not_load(str(error).replace(str(self._folder), "."))
        return Submission(agent.isolated(str(self._folder), hidden, assignment.is_confined), self.version)
