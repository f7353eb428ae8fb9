"""Which files an agent depends on, so that two versions of it are never counted as one.

In the agent's process, an audit hook notes every file that Python opens. Code in other languages opens files unseen,
so those that its code or settings name are watched too; one of these that changes while it plays is its own output.
"""

import contextlib
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from mnk.agents.external.files import INSTALLED, Files, file_digest
from mnk.agents.faults import PACKAGE
from mnk.support.folders import cache_folder

MODEL_SUFFIXES = {".ckpt", ".gguf", ".h5", ".keras", ".nnue", ".npy", ".npz", ".onnx", ".pt", ".pth", ".safetensors"}
LOG_SUFFIXES = {".log", ".out", ".err"}
SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/", "/lib", "/System/", "/Library/", "C:\\Windows\\")
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
TWO_VERSIONS = "changed"  # in place of a digest
Stamp = tuple[int, int, int] | None


@dataclass
class FileUse:
    """Files by their path from the agent's folder, with a digest of each."""

    read: dict[str, str] = field(default_factory=dict)
    named: dict[str, str] = field(default_factory=dict)
    written: set[str] = field(default_factory=set)

    def as_plain(self) -> dict[str, object]:
        return {"read": self.read, "named": self.named, "written": sorted(self.written)}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "FileUse":
        read, named = ({name: str(digest) for name, digest in plain[key].items()} for key in ("read", "named"))
        return cls(read, named, set(map(str, plain["written"])))

    def absorb(self, other: "FileUse") -> str | None:
        """Add what another process saw, unless it read another version of a file: then return that file's name."""
        written = self.written | other.written
        varying = {name for name, digest in other.named.items() if self.named.get(name, digest) != digest}
        written |= varying - other.read.keys() - self.read.keys()
        known = self.named | self.read
        for name, digest in other.read.items():
            if name not in written and (digest == TWO_VERSIONS or known.get(name, digest) != digest):
                return name
        self.read = {name: digest for name, digest in (self.read | other.read).items() if name not in written}
        self.named = {name: digest for name, digest in (other.named | self.named).items() if name not in written}
        self.written = written
        return None

    def changed_file(self, files: Files) -> Path | None:
        """A file whose content here is not what was noted, if there is one.

        A file that this machine lacks may be on the workers.
        """
        for name, digest in (self.named | self.read).items():
            path = path_of(files, name)
            if _digest(path) not in (digest, None):
                return path
        return None


def path_of(files: Files, name: str) -> Path:
    return Path(os.path.normpath(files.path(files.home) / name))


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def _digest(path: Path) -> str | None:
    try:
        return file_digest(path).hex()[:16] if path.is_file() else None
    except OSError:
        return None


class FileWatch:
    def __init__(self, files: Files, scratch: Path) -> None:
        self._files, self._use, self._modules = files, FileUse(), set(sys.modules)
        self._stamps: dict[Path, Stamp] = {}
        self._is_noting = False
        ours = (PACKAGE, scratch, sys.prefix, sys.base_prefix)
        self._never = tuple(os.path.join(folder, "") for folder in ours if folder not in ("/usr", "/usr/local", "/"))  # noqa: PTH118
        hidden = f"{Path.home()}{os.sep}."  # the settings of other programs
        self._elsewhere = (*SYSTEM_FOLDERS, platformdirs.user_cache_dir(), str(cache_folder()), hidden)
        for name in files.names:
            path = files.path(name)
            if name in files.deciding or path.suffix.lower() in MODEL_SUFFIXES:
                self._note(path, self._use.read)
            elif path.suffix.lower() not in LOG_SUFFIXES:
                self._note(path, self._use.named)
        # In a private copy, what is newer than this moment is the agent's own work, whichever way it was written.
        self._copied = {path: _stamp(path) for path in Path(files.root).rglob("*")} if files.is_private else {}

    def _name(self, path: Path) -> str:
        files = self._files
        is_near = files.root and path.is_relative_to(files.root) and not Path(files.home).is_absolute()
        return Path(os.path.relpath(path, files.path(files.home)) if is_near else path).as_posix()

    def _note(self, path: Path, digests: dict[str, str]) -> None:
        name, stamp = self._name(path), _stamp(path)
        if name not in self._use.written and (name not in digests or stamp != self._stamps[path]):
            self._is_noting = True
            digest, self._stamps[path], self._is_noting = _digest(path), stamp, False
            if digest and digests.setdefault(name, digest) != digest:
                digests[name] = TWO_VERSIONS

    def _see(self, file: object, is_written: bool) -> None:
        if self._is_noting or not isinstance(file, str | bytes | os.PathLike):
            return
        text = os.path.abspath(os.fsdecode(file))  # noqa: PTH100  (without "..")
        path, is_own = Path(text), bool(self._files.root) and text.startswith(self._files.root)
        if is_own and self._files.is_private:
            is_skipped = self._copied.get(path) != _stamp(path) or is_written
        else:
            is_skipped = text.startswith(self._never) or (text.startswith(self._elsewhere) and not is_own)
        if is_skipped or {*INSTALLED, "__pycache__"} & set(path.parts):
            return
        if is_written:
            self._use.written.add(self._name(path))
        else:
            self._note(path, self._use.read)

    def audit_hook(self) -> Callable[[str, tuple[Any, ...]], None]:
        """A hook for `sys.addaudithook`. Python calls it very often, so it is a plain function."""

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "open" or event == "os.rename":
                with contextlib.suppress(OSError, ValueError):  # which the agent's own call will raise
                    if event == "open":
                        self._see(arguments[0], is_written=bool(arguments[2] & WRITING))
                    else:
                        self._see(arguments[1], is_written=True)

        return hook

    def note_modules(self) -> None:
        for name in sys.modules.keys() - self._modules if len(sys.modules) != len(self._modules) else ():
            self._modules.add(name)
            if (file := getattr(sys.modules.get(name), "__dict__", {}).get("__file__")) and Path(
                file
            ) not in self._stamps:
                self._see(file, is_written=False)  # of which the hook may have seen only the bytecode

    def use(self) -> FileUse:
        unseen = self._use.named.keys() - self._use.read.keys() - self._use.written
        for name in unseen if not self._files.is_private else ():
            path = path_of(self._files, name)
            if _stamp(path) != self._stamps[path]:
                self._note(path, self._use.named)
                if self._use.named[name] == TWO_VERSIONS:
                    self._use.written.add(name)
        return self._use
