"""The files of a user's agent: found once, hashed into its identity, and carried to machines that lack them."""

from __future__ import annotations

import ast
import contextlib
import hashlib
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from mnk.support.errors import InputError
from mnk.support.folders import cache_folder

MAX_SHIPPED_BYTES = 1 << 30
MAX_FOLDER_FILES = 32  # a setting that names a fuller folder names no model, but a place to keep things
OUR_PACKAGES = ("mnk", "pipeline")
Parcel = dict[str, tuple[bytes, int]]  # each file's content and mode


def file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@dataclass(frozen=True)
class Files:
    """All names are relative to `root`, unless the files share no folder, as on two drives."""

    root: str
    deciding: tuple[str, ...]  # part of the agent's identity
    data: tuple[str, ...]  # named by its code or settings; it may write to these
    digest: str
    home: str  # the folder of its code
    working_folder: str

    @classmethod
    def of(cls, deciding: Iterable[Path], data: Iterable[Path], home: Path | None) -> Files:
        deciding, data, home = sorted(set(deciding)), sorted(set(data)), home or Path.cwd()
        try:
            digest = hashlib.sha256(b"".join(map(file_digest, deciding))).hexdigest()
        except OSError as error:
            raise InputError(f'cannot read the agent\'s file "{error.filename}": {error.strerror}') from None
        try:
            root = os.path.commonpath([path.parent for path in [*deciding, *data]] or [home])
        except ValueError:
            root = ""
        files = cls(root, (), (), digest, "", "")
        deciding_names, data_names = (tuple(map(files.name_of, paths)) for paths in (deciding, data))
        return cls(root, deciding_names, data_names, digest, files.name_of(home), str(Path.cwd()))

    @property
    def names(self) -> tuple[str, ...]:
        return self.deciding + self.data

    def name_of(self, path: Path) -> str:
        return (path.relative_to(self.root) if self.root and path.is_relative_to(self.root) else path).as_posix()

    def path(self, name: str) -> Path:
        return Path(self.root, name)

    def pack(self) -> Parcel:
        if not self.root:
            raise InputError(f'the files of the agent in "{self.home}" lie on two drives; put them on one')
        paths = {name: self.path(name) for name in self.names if self.path(name).is_file()}
        if sum(path.stat().st_size for path in paths.values()) > MAX_SHIPPED_BYTES:
            raise InputError(f'the agent\'s files in "{self.root}" pass 1 GiB; put the large ones on the nodes instead')
        return {name: (path.read_bytes(), path.stat().st_mode) for name, path in paths.items()}

    def unpack(self, parcel: Parcel) -> Files:
        """Write `parcel` to this machine's cache, and return the files there."""
        digest = hashlib.sha256(b"".join(name.encode() + hashlib.sha256(parcel[name][0]).digest() for name in parcel))
        folder = cache_folder() / "agents" / digest.hexdigest()[:24]
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            draft = Path(tempfile.mkdtemp(dir=folder.parent))
            for name, (content, mode) in parcel.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
                (draft / name).chmod(mode & 0o777)
            with contextlib.suppress(OSError):  # another worker was quicker
                draft.rename(folder)
            shutil.rmtree(draft, ignore_errors=True)
        working = self.name_of(Path(self.working_folder))  # where it finds its data files at home
        has_copy = not Path(working).is_absolute() and (folder / working).is_dir()
        home = self.home if not Path(self.home).is_absolute() else "."
        return replace(self, root=str(folder), working_folder=str(folder / (working if has_copy else home)))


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
    return [single] if single.is_file() else sorted((folder / module).rglob("*.py"))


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


def local_needs(folder: Path, sources: list[Path]) -> tuple[set[Path], set[Path]]:
    """`sources` with the modules in `folder` that they import, and the files that their strings name."""
    code: set[Path] = set()
    data: set[Path] = set()
    waiting = list(sources)
    while waiting:
        source = waiting.pop()
        if source in code:
            continue
        code.add(source)
        try:
            tree = ast.parse(source.read_bytes())
        except (SyntaxError, ValueError, OSError, RecursionError):
            continue  # loading it will say what is wrong
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module or ""] if isinstance(node, ast.ImportFrom) else [item.name for item in node.names]
                waiting += [path for name in names for path in module_sources(folder, name.partition(".")[0])]
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                named = named_files(node.value, (source.parent, Path.cwd()))
                data |= {path for path in named if path.is_relative_to(folder) or path.is_relative_to(Path.cwd())}
    return code, data - code
