"""Text that people typed and saved, and text that goes back to them."""

import math
import os
import re
import shlex
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path

from mnk.support.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
MAX_STEM = 180  # bytes


def decoded(content: bytes) -> str:
    """Bytes as text: as UTF-8 if they are valid as that, and otherwise in whichever common encoding they were saved."""
    import charset_normalizer

    readings = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    text = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    if text is None:
        raise InputError("it is not text; save it as plain text in UTF-8")
    return str(text)


def read_bytes(path: Path, most_bytes: int) -> bytes:
    """A longer file gives its start."""
    try:
        with path.open("rb") as file:
            return file.read(most_bytes)
    except OSError as error:
        raise InputError(f"cannot read it ({error.strerror}); give its path from the working folder") from None


def read_text(path: Path, most_bytes: int) -> str:
    if len(content := read_bytes(path, most_bytes + 1)) > most_bytes:
        raise InputError(f"it is larger than the limit of {most_bytes >> 10:,} KiB; shorten it")
    return decoded(content)


def file_stem(name: str, taken: Collection[str]) -> str:
    """A name for a file that is safe on every system, and in any letter case differs from those `taken`."""
    stem = re.sub(r'[<>:"/\\|?*]|^\.', "_", name).encode()[:MAX_STEM].decode(errors="ignore")
    return f"{stem} ({len(taken)})" if stem.casefold() in map(str.casefold, taken) else stem


def command_line(words: Sequence[str]) -> str:
    """`words` quoted to be pasted into this system's shell."""
    if os.name != "nt":
        return " ".join(
            f'"{word}"' if re.fullmatch(r"""(?=.*')[^"$`\\!]*""", word) else shlex.quote(word) for word in words
        )
    quoted = (subprocess.list2cmdline([word]) for word in words)
    # cmd.exe and PowerShell give these a meaning outside double quotes.
    return " ".join(f'"{word}"' if word[0] != '"' and set(word) & set("&|<>^()[]{},;'") else word for word in quoted)


def counted(count: float, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(items: Sequence[str], most: int) -> str:
    return ", ".join(items if len(items) <= most else [*items[:most], "..."])


def some(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def spreadsheet_text(text: str) -> str:
    """`text` for a CSV cell, in which a spreadsheet would run anything that starts like a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"-\d+(\.\d+)?", text)
    return f"'{text}" if is_formula else text


def percent(share: float, width: float | None = None) -> str:
    """A share to three digits, or to as many as an interval of `width` can tell apart; never 100% for less."""
    if share in (0, 1):
        return f"{share:.0%}"
    edge = min(share, 1 - share)
    scale = min(width, 10 * edge) if width else edge / 10
    return f"{share:.{min(max(-math.floor(math.log10(scale)) - 1, 0), 14)}%}"


def fenced(text: str) -> str:
    """`text` as a block of Markdown that nothing in it can end."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def markdown_text(text: str) -> str:
    """`text` as one line in which nothing is markup. An underscore inside a word never is."""
    escaped = re.sub(r"[\\`*\[\]|#~$]|(?<!\w)_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def listed(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)
