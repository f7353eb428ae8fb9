"""Writing a file whole or not at all."""

import os
import sys
from pathlib import Path


class FileInUse(OSError):
    """Windows lets no one replace a file that a program such as a spreadsheet has open."""


def as_bytes(content: bytes | str) -> bytes:
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def write_whole(path: Path, content: bytes | str) -> None:
    draft = path.with_name(f".{path.name}.tmp")  # Parquet readers pass over names that start with a dot
    try:
        path.parent.mkdir(exist_ok=True)
        with draft.open("wb") as file:
            file.write(as_bytes(content))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if isinstance(error, PermissionError) and draft.exists() and sys.platform == "win32":
            raise FileInUse(f'cannot replace "{path}"; close the program that has it open') from None
        raise OSError(f'cannot write "{path}": {error.strerror}') from None
    finally:
        if draft.exists():
            draft.unlink()
