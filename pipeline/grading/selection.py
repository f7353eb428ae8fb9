"""Which of a student's files make up their agent, and which one is played. Nothing here writes or runs anything."""

import ast
import contextlib
import json
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from mnk.agents.external import sources
from mnk.agents.external.calls import own_names
from mnk.support.errors import InputError
from mnk.support.text import listed, some
from pipeline.grading.archives import ARCHIVE, Entry, Parts, check_submission_size, entries_inside
from pipeline.grading.assignment import Assignment, Language, matches
from pipeline.grading.exports import Student

Contents = dict[Parts, bytes]
MAX_ARCHIVE_DEPTH, MAX_FOLDER_DEPTH, MAX_NAME_BYTES = 3, 20, 200
VERSION = re.compile(r"(?:v|version|attempt|submission)?[ _-]?(\d{1,9})", re.IGNORECASE)
SUBMITTY = ("user_assignment_settings.json",)
BORROWING = re.compile(
    rb"(?m)^[^#\n]*\bmnk(?:\.|\s+import\b[\w, (]*\b)(solve\w*|search|agents|analysis|audit|exact\w*|tictactoe)\b"
)
NO_FIT, IMPORTS, CANNOT_BE_PARSED, DEFINES = range(4)  # how well a file fits what the assignment needs


class Undecided(InputError):
    """Two readings remain, and the teacher must choose."""


@dataclass(frozen=True)
class Selection:
    contents: Contents
    main: Parts
    language: Language | None  # None for Python
    file: str  # the one that is played, with the folder of its version
    remarks: tuple[str, ...]


def _opened(entries: list[Entry], assignment: Assignment, depth: int = 0) -> list[Entry]:
    """An archive with code in it becomes a folder. Any other, such as a network's weights, stays a file."""
    check_submission_size(entries)
    has_code, found = any(assignment.may_play(entry.name) for entry in entries), list[Entry]()
    for entry in entries:
        inside = [entry]
        if ARCHIVE.search(entry.name):
            with contextlib.suppress(*([InputError] if has_code else [])):
                if depth == MAX_ARCHIVE_DEPTH:
                    raise InputError(f"it has archives inside archives more than {depth} deep; pack it once")
                opened = _opened(entries_inside(entry), assignment, depth + 1)
                inside = opened if not has_code or any(_is_code(other, assignment) for other in opened) else inside
        found += inside
        if len(inside) != 1 or inside[0] is not entry:
            check_submission_size(found)
    return found


def _is_code(entry: Entry, assignment: Assignment) -> bool:
    return assignment.may_play(entry.name) or entry.name.lower().endswith(".py")


def _is_imported(folder: str, contents: Contents) -> bool:
    """Whether a folder is a package, and not only a wrapping."""
    mention = re.compile(rb"(from|import)\s+(\.|%b\b)" % re.escape(folder.encode()))
    return any(mention.search(content) for parts, content in contents.items() if parts[-1].endswith(".py"))


def _inside(folder: str, contents: Contents) -> Contents:
    return {parts[1:] or parts: content for parts, content in contents.items() if parts[0] == folder}


def _active_version(contents: Contents) -> str | None:
    """The version to grade if the files lie in numbered folders: the one that Submitty names, or else the highest."""
    others = [parts for parts in contents if parts != SUBMITTY]
    if not others or not all(len(parts) > 1 and VERSION.fullmatch(parts[0]) for parts in others):
        return None
    folders = {int(re.sub(r"\D", "", parts[0])): parts[0] for parts in others}
    try:
        active = json.loads(contents[SUBMITTY])["active_version"]
    except (KeyError, TypeError, ValueError):
        return folders[max(folders)] if len(folders) > 1 else None
    if not isinstance(active, int) or active not in folders:
        raise InputError(f"its active version is {active}, which was withdrawn or is not in the export")
    return folders[active]


def _unwrapped(contents: Contents) -> tuple[Contents, str]:
    """The files without the folders around them, and the folder of the version that they are."""
    version = ""
    while contents:
        top = next(iter(contents))[0]
        if not version and (version := _active_version(contents) or ""):
            contents = _inside(version, contents)
        elif all(len(parts) > 1 and parts[0] == top for parts in contents) and not _is_imported(top, contents):
            contents = _inside(top, contents)
        else:
            break
    return contents, version


def _python_fit(content: bytes, name: str, assignment: Assignment) -> int:
    needed = set(own_names(assignment.call_keys["call"])) if assignment.call_keys else set()
    if not (tree := sources.parse_source(content := sources.python_in(content, name))):
        is_meant = needed and all(re.search(rb"(def|class)\s+%b\b" % word.encode(), content) for word in needed)
        return DEFINES if is_meant else CANNOT_BE_PARSED
    defined = sources.definitions(tree.body)
    if not assignment.call_keys:
        if sources.interface_in(tree, name) is None:
            return NO_FIT
        return DEFINES if sources.interface_in(_without_imports(tree), name) is not None else IMPORTS
    if not needed <= defined.keys():
        return IMPORTS if "*" in defined else NO_FIT
    return IMPORTS if any(isinstance(defined[word], ast.alias) for word in needed) else DEFINES


def _without_imports(tree: ast.Module) -> ast.Module:
    return ast.Module([statement for statement in tree.body if not isinstance(statement, ast.ImportFrom)], [])


def _fit(parts: Parts, content: bytes, assignment: Assignment) -> int:
    if language := assignment.language_of(parts):
        return DEFINES if b"main" in content or not language.build else IMPORTS
    return _python_fit(content, parts[-1], assignment)


def _is_same(one: bytes, other: bytes) -> bool:
    """An editor may change the ends of lines in a file that nobody touched."""
    return one.strip().splitlines() == other.strip().splitlines()


def _own_work(contents: Contents, assignment: Assignment) -> Contents:
    def is_unchanged(parts: Parts) -> bool:
        return any(
            given[-1] == parts[-1] and _is_same(content, contents[parts])
            for given, content in assignment.starter.items()
        )

    return {parts: content for parts, content in contents.items() if not is_unchanged(parts)}


def _adapters(work: Contents, assignment: Assignment) -> Contents:
    """The course's files that `file` names exactly, if they use one of the student's."""
    stems = [PurePosixPath(*parts).stem for parts in work if parts not in assignment.starter]
    uses_work = re.compile("|".join([*(rf"\b{re.escape(stem)}\b" for stem in stems), "importlib"]).encode())
    return {
        parts: content
        for parts, content in assignment.starter.items()
        if "/".join(parts) in assignment.files and stems and uses_work.search(content)
    }


def _why_nothing(contents: Contents, work: Contents, has_candidates: bool, assignment: Assignment) -> str:
    names = some(sorted("/".join(parts) for parts in work), 5)
    if not work:
        return "it has only the course's own files, unchanged" if contents else "it has no files"
    if not has_candidates:
        return f"no file matches {listed([*assignment.files, *assignment.programs], 'or')}; it has {names}"
    needed = listed(own_names(assignment.call_keys["call"])) if assignment.call_keys else ""
    return f"no file defines {needed or 'choose(state, rng), or another interface that mnk knows'}; it has {names}"


def _main_file(contents: Contents, student: Student, assignment: Assignment) -> Parts:
    """The file to play: of those that fit best, the one whose pattern comes first.

    A pattern may begin with the student's name.
    """
    work = _own_work(contents, assignment)
    pool, ranks = _adapters(work, assignment) | work, {}
    for parts, content in pool.items():
        is_python = parts[-1].lower().endswith((".py", ".ipynb"))
        if not is_python and not assignment.language_of(parts):
            continue
        paths = [(owner, *parts) for owner in (student.name, student.id)]
        places = [place for place, pattern in enumerate(assignment.files) if any(matches(p, pattern) for p in paths)]
        if places or not is_python:
            ranks[parts] = _fit(parts, content, assignment), -min([*places, len(assignment.files) - 1])
    best = max(ranks.values(), default=(NO_FIT, 0))
    if best[0] == NO_FIT:
        raise InputError(_why_nothing(contents, work, bool(ranks), assignment))

    def program(parts: Parts) -> tuple[bytes, frozenset[bytes]]:
        folder = parts[:-1]
        return pool[parts], frozenset(contents[other] for other in contents if other[: len(folder)] == folder)

    equals = sorted((parts for parts in ranks if ranks[parts] == best), key=lambda parts: (len(parts), parts))
    if len(set(map(program, equals))) > 1:
        names = ["/".join(parts) for parts in equals]
        choice = json.dumps([f"{student.name}/{names[0]}", *assignment.files], ensure_ascii=False)
        raise Undecided(f"{some(names, 6)} could each be its agent; choose in the assignment, as in file: {choice}")
    return equals[0]


def _in_starters_place(contents: Contents, main: Parts, assignment: Assignment) -> tuple[Contents, Parts]:
    """A file that was handed in without its folders goes where the course's blank of that name lies."""
    places = [parts[: -len(main)] for parts in assignment.starter if parts[-len(main) :] == main]
    folder = places[0] if len(places) == 1 and main in contents else ()
    return {(*folder, *parts): content for parts, content in contents.items()}, (*folder, *main)


def _with_starter(contents: Contents, main: Parts, assignment: Assignment) -> tuple[Contents, list[str]]:
    """The course's files lie beside the one that is played. Also returns the changed files that they replace."""
    twins = [parts for parts in assignment.starter if main[-len(parts) :] == parts]
    folder = main[: -max(map(len, twins), default=1)]
    given = {(*folder, *parts): content for parts, content in assignment.starter.items()}
    if main in contents:
        given.pop(main, None)
    replaced = [parts[-1] for parts in given if parts in contents and not _is_same(contents[parts], given[parts])]
    return contents | given, replaced


def select(student: Student, assignment: Assignment) -> Selection:
    """InputError says why there is nothing to play."""
    entries = _opened(list(student.files.values()), assignment)
    for entry in entries:
        if len(entry.parts) > MAX_FOLDER_DEPTH or max(len(part.encode()) for part in entry.parts) > MAX_NAME_BYTES:
            limits = f"more than {MAX_FOLDER_DEPTH} deep, or a name of over {MAX_NAME_BYTES} letters"
            raise InputError(f"it has folders {limits}; tidy it")
    contents, version = _unwrapped({entry.parts: entry.read() for entry in entries})
    main, remarks = _main_file(contents, student, assignment), []
    code = [sources.python_in(content, parts[-1]) for parts, content in _own_work(contents, assignment).items()]
    if assignment.is_confined and (borrowed := next(filter(None, map(BORROWING.search, code)), None)):
        remarks.append(f"it tries to use mnk.{borrowed[1].decode()}, and a submission may use only the rules")
    file = "/".join(filter(None, [version, *main]))
    contents, main = _in_starters_place(contents, main, assignment)
    contents, replaced = _with_starter(contents, main, assignment)
    if replaced:
        remarks.append(f"the course's own {listed(replaced)} was used in place of the changed one")
    return Selection(contents, main, assignment.language_of(main), file, tuple(remarks))
