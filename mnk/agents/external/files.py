"""The files of a user's agent: found once, hashed into its identity, and carried to machines that lack them."""

from __future__ import annotations

import ast
import contextlib
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from mnk.support.errors import InputError
from mnk.support.folders import cache_folder

MAX_SHIPPED_BYTES = 1 << 30
OUR_PACKAGES = ("mnk", "pipeline")
Parcel = dict[str, tuple[bytes, int]]  # each file's content and mode


@dataclass(frozen=True)
class Files:
    root: str
    names: tuple[str, ...]  # relative to `root`
    digest: str
    is_copy: bool = False

    @classmethod
    def of(cls, deciding: Iterable[Path], beside: Iterable[Path] = ()) -> Files:
        """`deciding` files are part of the agent's identity. Those `beside` only travel: it may write to them."""
        deciding, beside = sorted(set(deciding)), list(beside)
        root = Path(os.path.commonpath([path.parent for path in [*deciding, *beside]] or [Path.cwd()]))
        digest = hashlib.sha256()
        for path in deciding:
            try:
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
            except OSError as error:
                raise InputError(f'cannot read the agent\'s file "{path}": {error.strerror}') from None
        names = sorted({path.relative_to(root).as_posix() for path in [*deciding, *beside]})
        return cls(str(root), tuple(names), digest.hexdigest())

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def path(self, name: str) -> Path:
        return Path(self.root, name)

    def pack(self) -> Parcel:
        paths = {name: self.path(name) for name in self.names}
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
        return replace(self, root=str(folder), is_copy=True)


def absolute(text: str) -> Path:
    return Path(os.path.normpath(Path(os.path.expanduser(text.strip())).absolute()))  # noqa: PTH111  (never raises)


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


def local_needs(folder: Path, sources: list[Path]) -> tuple[set[Path], set[Path]]:
    """`sources` with the modules in `folder` that they import, and the files there that their strings name."""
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
        except (SyntaxError, ValueError, OSError):
            continue  # loading it will say what is wrong
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module or ""] if isinstance(node, ast.ImportFrom) else [item.name for item in node.names]
                waiting += [path for name in names for path in module_sources(folder, name.partition(".")[0])]
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                named = Path(os.path.normpath(source.parent / node.value))
                if named.is_relative_to(folder) and os.path.isfile(named):  # noqa: PTH113  (never raises)
                    data.add(named)
    return code, data
