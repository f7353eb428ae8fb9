"""From a student's files to an agent: unpack them, find the file that plays, and build it if it needs that."""

import ast
import contextlib
import fnmatch
import hashlib
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from mnk.agents.base import Agent
from mnk.agents.external import sources
from mnk.agents.external.calls import HELPERS, NAMES, parse_call
from mnk.agents.external.program import SAFE_SHARE
from mnk.agents.faults import Fault, does_not_load
from mnk.agents.registry import make_agent
from mnk.players.build import build
from mnk.support.errors import InputError
from mnk.support.text import command_line, some
from pipeline.grading.archives import Entry, read_entry, with_zips_opened, without_wrapper
from pipeline.grading.assignment import Assignment, Language
from pipeline.grading.exports import Student

AGENT_NAME = "submission"  # the same for all, so that no result can depend on a name
READY = ".ready"


@dataclass(frozen=True)
class Submission:
    """Students who hand in the same files share one."""

    key: str  # of its files, and of how they are played
    folder: Path
    file: str
    language: Language | None


def _matches(entry: Entry, pattern: str) -> bool:
    return fnmatch.fnmatchcase("/".join(entry.parts[-pattern.count("/") - 1 :]).lower(), pattern.lower())


def _needed_names(assignment: Assignment) -> set[str]:
    if not assignment.call_keys:
        return set()
    nodes = ast.walk(parse_call("call", assignment.call_keys["call"]))
    return {node.id for node in nodes if isinstance(node, ast.Name)} - {*NAMES, *HELPERS}


def _fitness(content: bytes, name: str, assignment: Assignment) -> int:
    """Of a Python file: 3 if it defines what is needed, 2 if it cannot be parsed, 1 if it imports that, and else 0."""
    needed = _needed_names(assignment)
    if not (tree := sources.parse_source(content)):
        is_meant = all(word.encode() in content for word in needed)
        return 3 if is_meant and needed else 2
    defined = sources.definitions(tree.body)
    if not assignment.call_keys:
        return 0 if sources.interface_in(tree, name) is None else 1 if "*" in defined else 3
    if not needed <= defined.keys():
        return "*" in defined
    return 1 if any(isinstance(defined[word], ast.alias) for word in needed) else 3


def _main_file(contents: dict[Entry, bytes], assignment: Assignment) -> tuple[Entry, Language | None]:
    """Of those that fit best, the newest."""
    found: list[tuple[int, Entry, Language | None]] = []
    for entry, content in contents.items():
        for pattern, language in assignment.programs.items():
            found += [(3 if b"main" in content or not language.build else 1, entry, language)] * _matches(
                entry, pattern
            )
        if _matches(entry, assignment.file) and entry.parts[-1].lower().endswith(".py"):
            found.append((_fitness(content, entry.parts[-1], assignment), entry, None))
    found.sort(key=lambda own: (own[0], "test" not in own[1].parts[-1].lower(), own[1].age, own[1].parts))
    if found and found[-1][0]:
        return found[-1][1:]
    names = some(sorted("/".join(entry.parts) for entry in contents), 5) or "no files"
    needed = (
        " and ".join(sorted(_needed_names(assignment))) or "choose(state, rng), or another interface that mnk knows"
    )
    patterns = " or ".join([assignment.file, *assignment.programs])
    raise InputError(
        f"no file defines {needed}; it has {names}" if found else f"no file matches {patterns}; it has {names}"
    )


def _is_imported(folder: str, contents: dict[Entry, bytes]) -> bool:
    """Whether a folder is a package, and not only a wrapping."""
    mention = re.compile(rb"(from|import)\s+(\.|%b\b)" % re.escape(folder.encode()))
    return any(mention.search(content) for entry, content in contents.items() if entry.parts[-1].endswith(".py"))


def unpack(student: Student, assignment: Assignment, work: Path) -> Submission:
    """Into a folder of `work` that is named by its content. InputError if there is nothing to play."""
    entries = with_zips_opened(student.entries)
    contents = {entry: read_entry(entry) for entry in entries}
    while (inner := without_wrapper(entries)) is not entries and not _is_imported(entries[0].parts[0], contents):
        entries, contents = inner, dict(zip(inner, contents.values(), strict=True))
    main, language = _main_file(contents, assignment)
    digests = sorted((entry.parts, hashlib.sha256(content).digest()) for entry, content in contents.items())
    key = hashlib.sha256(repr((digests, main.parts, language or assignment.call_keys)).encode()).hexdigest()[:20]
    submission = Submission(key, work / key, str(PurePosixPath(*main.parts)), language)
    if not submission.folder.with_suffix(READY).exists():
        shutil.rmtree(submission.folder, ignore_errors=True)
        for entry, content in contents.items():
            path = submission.folder.joinpath(*entry.parts)
            with contextlib.suppress(
                FileExistsError, IsADirectoryError, NotADirectoryError
            ):  # one name for a file and a folder
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
    return submission


def build_once(submission: Submission, assignment: Assignment, hidden: tuple[str, ...]) -> Fault | None:
    ready, path = submission.folder.with_suffix(READY), submission.folder / submission.file
    if not ready.exists() and submission.language and submission.language.build:
        command = submission.language.build.replace("{file}", command_line([f"./{path.name}"]))
        if fault := build(command, path.parent, assignment.limits, hidden, assignment.is_confined):
            return fault
    ready.touch()
    return None


def agent_of(submission: Submission, assignment: Assignment, hidden: tuple[str, ...]) -> Agent | Fault:
    """Once it is built. It sees nothing of the folder that the command was started in."""
    path = submission.folder / submission.file
    if submission.language:
        command = [word.replace("{file}", f"./{path.name}") for word in shlex.split(submission.language.command)]
        keys = {"command": command, "protocol": "line", "turn_time": SAFE_SHARE * assignment.limits.move_timeout}
    else:
        keys = {"python": str(path), **assignment.call_keys}
    try:
        with contextlib.chdir(path.parent):
            agent = make_agent(AGENT_NAME, keys)
        agent.check(assignment.board)
    except (InputError, OSError) as error:
        return does_not_load(str(error))
    return agent.kept_apart(str(submission.folder), hidden, assignment.is_confined)
