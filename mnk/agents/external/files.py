"""The files of a user's agent: found once, hashed into its identity, and carried to machines that lack them."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from mnk.agents.external.sources import modules_and_strings, read_python
from mnk.agents.faults import does_not_load
from mnk.support.errors import InputError
from mnk.support.folders import cache_folder

MAX_COPIED_BYTES = 1 << 30
MAX_FOLDER_FILES = 32  # a setting that names a fuller folder names no model, but a place to keep things
INSTALLED = {"site-packages", "dist-packages"}
OUR_PACKAGES = ("mnk", "pipeline")
NOT_COPIED = {".git", ".hg", ".venv", "venv", "node_modules", "__pycache__", "__MACOSX"}
Packed = dict[str, tuple[bytes, int]]  # each file's content and mode


def file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@dataclass(frozen=True)
class Files:
    """All names are relative to `root`, unless the files share no folder, as on two drives."""

    root: str
    deciding: tuple[str, ...]  # part of the agent's identity
    given: tuple[str, ...]  # named by its settings; it may write to these
    mentioned: tuple[str, ...]  # likewise, by its code
    digest: str
    home: str  # the folder of its code
    working_folder: str
    own_folder: str = ""  # of an entrant that has one, all of which belongs to it
    hidden: tuple[str, ...] = ()  # its rivals' folders and files, and the results
    is_confined: bool = False  # whether they are run in the sandbox
    is_private: bool = False  # whether these are a copy that only one process uses

    @classmethod
    def of(
        cls,
        deciding: Iterable[Path],
        given: Iterable[Path],
        mentioned: Iterable[Path],
        home: Path | None,
        levels_up: int = 0,
    ) -> Files:
        """`root` is at least `levels_up` above `home`."""
        deciding, home = sorted(set(deciding)), home or Path.cwd()
        given = sorted(set(given) - set(deciding))
        mentioned = sorted(set(mentioned) - {*deciding, *given})
        try:
            digest = hashlib.sha256(b"".join(map(file_digest, deciding))).hexdigest()
        except OSError as error:
            raise InputError(f'cannot read the agent\'s file "{error.filename}": {error.strerror}') from None
        try:
            folders = [path.parent for path in [*deciding, *given, *mentioned]] + [*home.parents[:levels_up]]
            root = os.path.commonpath(folders or [home])
        except ValueError:
            root = ""
        name_of = cls(root, (), (), (), digest, "", "").name_of
        names = [tuple(map(name_of, paths)) for paths in (deciding, given, mentioned)]
        return cls(root, names[0], names[1], names[2], digest, name_of(home), str(Path.cwd()))

    @property
    def names(self) -> tuple[str, ...]:
        return self.deciding + self.given + self.mentioned

    def name_of(self, path: Path) -> str:
        return (path.relative_to(self.root) if self.root and path.is_relative_to(self.root) else path).as_posix()

    def path(self, name: str) -> Path:
        return Path(self.root, name)

    @property
    def _top(self) -> Path:
        """The folder that a copy stands for."""
        return Path(os.path.commonpath([self.root, self.own_folder or self.root]))

    def _is_hidden(self, path: Path) -> bool:
        """An agent cannot get at a rival's file, or at the results, by naming them in its code."""
        home = self.path(self.home)
        return any(path.is_relative_to(folder) and not home.is_relative_to(folder) for folder in self.hidden)

    def _is_its_code(self, path: Path) -> bool:
        """An entrant's imports cannot reach out of its folder."""
        if not self.own_folder:
            return not self._is_hidden(path)
        if self.is_confined:  # nor can a link
            return path.resolve().is_relative_to(Path(self.own_folder).resolve())
        return path.is_relative_to(self.own_folder)

    def _is_its_data(self, path: Path) -> bool:
        """Whether it gets a file that its code names. In the sandbox, naming a file of the user's is not enough."""
        if self._is_hidden(path) or not self.is_confined:
            return not self._is_hidden(path)
        fence = Path(self.own_folder or self.path(self.home)).resolve()
        if not path.resolve().is_relative_to(fence) or Path.home().resolve().is_relative_to(fence):
            return False
        return not any(part.startswith(".") for part in path.resolve().relative_to(fence).parts)

    def _contents(self) -> dict[str, Path]:
        """What a copy holds, by its name there."""
        if not self.root:
            raise InputError(f'the files of the agent in "{self.home}" lie on two drives; put them on one')
        data = [*map(self.path, self.given), *filter(self._is_its_data, map(self.path, self.mentioned))]
        code = [path for path in map(self.path, self.deciding) if path.suffix != ".py" or self._is_its_code(path)]
        paths = [*code, *data, *(_files_in(self.own_folder) if self.own_folder else ())]
        contents = {path: path for path in paths}
        if self.own_folder:  # it works beside its code, and finds there too what it names from the user's folder
            for path in (path for path in data if path.is_relative_to(self.working_folder)):
                contents.setdefault(self.path(self.home) / path.relative_to(self.working_folder), path)
        found = {place.relative_to(self._top).as_posix(): path for place, path in contents.items() if path.is_file()}
        if sum(path.stat().st_size for path in found.values()) > MAX_COPIED_BYTES:
            raise InputError(f'the agent\'s files in "{self._top}" pass 1 GiB; keep the large ones somewhere else')
        return found

    def _moved_to(self, folder: Path) -> Files:
        def moved(path: str | Path) -> Path | None:
            return folder / Path(path).relative_to(self._top) if Path(path).is_relative_to(self._top) else None

        root, working = moved(self.root), moved(self.working_folder)
        if self.own_folder or not working or not working.is_dir():
            working = moved(self.path(self.home)) or root
        own_folder = str(moved(self.own_folder)) if self.own_folder else ""
        return replace(self, root=str(root), working_folder=str(working), own_folder=own_folder)

    def private_copy(self, folder: Path) -> Files:
        """Copy the files to a new folder, and return them there. Fault if they cannot be copied."""
        folder.mkdir()
        try:
            contents = self._contents()
        except InputError as error:
            raise does_not_load(str(error)) from None
        for name, path in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(PermissionError, FileNotFoundError):  # the agent could not have read it either
                shutil.copy(path, folder / name)
        return replace(self._moved_to(folder), is_private=True)

    def content_digest(self) -> str:
        """A digest of the files that a copy would hold and their places, or else of why there can be no copy."""
        try:
            home = self.path(self.home)
            contents = sorted(
                (os.path.relpath(self._top / name, home), file_digest(path)) for name, path in self._contents().items()
            )
        except (InputError, OSError) as error:
            return str(error)
        return hashlib.sha256(repr(contents).encode()).hexdigest()

    def pack(self) -> Packed:
        return {name: (path.read_bytes(), path.stat().st_mode) for name, path in self._contents().items()}

    def unpack(self, packed: Packed) -> Files:
        """Write what `pack` gave to this machine's cache, and return the files there."""
        digest = hashlib.sha256(b"".join(name.encode() + hashlib.sha256(packed[name][0]).digest() for name in packed))
        folder = cache_folder() / "agents" / digest.hexdigest()[:24]
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            draft = Path(tempfile.mkdtemp(dir=folder.parent))
            for name, (content, mode) in packed.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
                (draft / name).chmod(mode & 0o777)
            with contextlib.suppress(OSError):  # another worker was quicker
                draft.rename(folder)
            shutil.rmtree(draft, ignore_errors=True)
        return self._moved_to(folder)


def _files_in(folder: str) -> Iterator[Path]:
    """Links that lead out of the folder are left out, since they could lead to a rival's file."""
    real = os.path.realpath(folder)
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - NOT_COPIED)
        paths = (Path(parent, name) for name in sorted(names))
        yield from (path for path in paths if Path(os.path.realpath(path)).is_relative_to(real))


def absolute(text: str) -> Path:
    return Path(os.path.normpath(Path(os.path.expanduser(text.strip())).absolute()))


def existing_file(key: str, text: object) -> Path:
    path = absolute(str(text))
    if not path.is_file():
        raise InputError(f'{key}: there is no file "{path}"; give its path from the working folder')
    return path


def listed_files(key: str, listed: object) -> list[Path]:
    """The files that a `files` key names, folders with all that is in them."""
    found = []
    for entry in listed if isinstance(listed, list) else [listed]:
        path = absolute(str(entry))
        inside = [file for file in path.rglob("*") if file.is_file() and "__pycache__" not in file.parts]
        found += inside or [existing_file(key, entry)]
    return found


def module_sources(folder: Path, module: str) -> list[Path]:
    """The source of a top-level module in `folder`; of a package, all of it."""
    if module in OUR_PACKAGES or not module:
        return []
    single = folder / f"{module}.py"
    return (
        [single]
        if single.is_file()
        else [
            path
            for path in sorted((folder / module).rglob("*.py"))
            if not NOT_COPIED & set(path.relative_to(folder).parts)
        ]
    )


def named_files(value: object, folders: Iterable[Path], with_folders: bool = False) -> set[Path]:
    """The files that the strings in `value` name, from any of `folders`."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return {path for item in items for path in named_files(item, folders, with_folders)}
    if not isinstance(value, str) or not value.strip("./\\~ ") or "\0" in value:
        return set()
    paths = {Path(os.path.normpath(folder / os.path.expanduser(value))) for folder in folders}
    for folder in [path for path in paths if with_folders and os.path.isdir(path)]:
        inside = list(itertools.islice(folder.glob("*"), MAX_FOLDER_FILES + 1))
        paths |= set(inside) if len(inside) <= MAX_FOLDER_FILES else set()
    return {path for path in paths if os.path.isfile(path)}


def local_needs(folder: Path, sources: list[Path], package: tuple[str, ...] = ()) -> tuple[set[Path], set[Path]]:
    """`sources` with the modules in `folder` that they import, and the files that their strings name.

    If `folder` is a `package`, all of that counts, and so do the modules beside it that are imported.
    """
    code: set[Path] = set()
    data: set[Path] = set()
    places = [folder, folder.parents[len(package) - 1]] if package else [folder]
    waiting = sources + (module_sources(places[1], package[0]) if package else [])
    while waiting:
        source = waiting.pop()
        if source in code:
            continue
        code.add(source)
        try:
            modules, strings = modules_and_strings(read_python(source))
        except OSError:  # loading it will say why
            continue
        waiting += [path for name in modules for place in places for path in module_sources(place, name)]
        named = named_files(list(strings), (source.parent, Path.cwd()))
        data |= {path for path in named if path.is_relative_to(folder) or path.is_relative_to(Path.cwd())}
    return code, data - code
