"""Which files an agent depends on, so that two versions of it are never counted as one.

In the agent's process, every file that Python opens is noted. Code in other languages opens files unseen, so those
that its code or settings name are watched too; one of these that changes while the agent plays is its own output.
"""

import builtins
import contextlib
import functools
import io
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from mnk.agents.external.faults import PACKAGE
from mnk.agents.external.files import Files, file_digest
from mnk.support.folders import cache_folder

MODEL_SUFFIXES = {".ckpt", ".gguf", ".h5", ".keras", ".nnue", ".npy", ".npz", ".onnx", ".pt", ".pth", ".safetensors"}
LOG_SUFFIXES = {".log", ".out", ".err"}
SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/", "/lib", "/System/", "/Library/", "C:\\Windows\\")
TWO_VERSIONS = "changed"  # in place of a digest
Stamp = tuple[int, int, int] | None


@dataclass
class FileUse:
    """Files by their path from the agent's folder, with a digest of each."""

    read: dict[str, str] = field(default_factory=dict)
    named: dict[str, str] = field(default_factory=dict)
    written: set[str] = field(default_factory=set)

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
        """One whose content here is not what was noted. A file that this machine lacks may be on the workers."""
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


class Watch:
    def __init__(self, files: Files, scratch: Path) -> None:
        self._files, self._use, self._modules = files, FileUse(), 0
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
        writes = os.O_WRONLY | os.O_RDWR | os.O_CREAT
        builtins.open = io.open = self._noting(io.open, "mode", lambda mode="r": bool(set(mode) & set("wax+")))
        os.open = self._noting(os.open, "flags", lambda flags=0: bool(flags & writes))
        os.replace, os.rename = self._noting_target(os.replace), self._noting_target(os.rename)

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
        is_own = bool(self._files.root) and text.startswith(self._files.root)
        if text.startswith(self._never) or "-packages" in text or (text.startswith(self._elsewhere) and not is_own):
            return
        if not is_written:
            self._note(Path(text), self._use.read)
        else:
            self._use.written.add(self._name(Path(text)))

    def _noting(self, opener: Callable[..., Any], how: str, is_writing: Callable[..., bool]) -> Any:
        """A partial, because a plain function would become a method in a class that keeps `os.open`."""

        def open_and_note(*arguments: Any, **keywords: Any) -> Any:
            with contextlib.suppress(TypeError, ValueError):  # for the opener to raise
                way = arguments[1:2] or [keywords[name] for name in {how} & keywords.keys()]
                self._see(arguments[0] if arguments else keywords.get("file"), is_writing(*way))
            return opener(*arguments, **keywords)

        return functools.partial(open_and_note)

    def _noting_target(self, mover: Callable[..., None]) -> Any:
        def move_and_note(source: object, target: object, **keywords: Any) -> None:
            self._see(target, is_written=True)
            mover(source, target, **keywords)

        return functools.partial(move_and_note)

    def use(self) -> FileUse:
        if self._modules != len(sys.modules):
            self._modules = len(sys.modules)
            for module in list(sys.modules.values()):
                if (file := getattr(module, "__dict__", {}).get("__file__")) and Path(file) not in self._stamps:
                    self._see(file, is_written=False)
        for name in self._use.named.keys() - self._use.read.keys() - self._use.written:
            path = path_of(self._files, name)
            if _stamp(path) != self._stamps[path]:
                self._note(path, self._use.named)
                if self._use.named[name] == TWO_VERSIONS:
                    self._use.written.add(name)
        return self._use

    def is_stale(self) -> bool:
        """Whether a file has changed since the agent used it, by another's hand."""
        return any(
            _stamp(path) != stamp and self._name(path) not in self._use.written for path, stamp in self._stamps.items()
        )
