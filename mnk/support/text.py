"""Text that people typed and saved, and text that goes back to them."""

import codecs
import math
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from mnk.support.errors import InputError

# What word processors, web pages and old editors put in place of plain characters.
PLAIN = {0xA0: " ", 0xFEFF: "", 0x200B: "", 0x1A: "", 0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"'}


def read_typed(path: Path, most_bytes: int) -> str:
    """A file's text, in whichever common encoding and line ending it was saved."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read it ({error.strerror}); give its path from the working folder") from None
    if len(content) > most_bytes:
        raise InputError(f"it is larger than the limit of {most_bytes >> 10:,} KiB; shorten it")
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = content.decode("cp1252", errors="replace")
    return "\n".join(text.translate(PLAIN).splitlines())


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


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def spreadsheet_text(text: str) -> str:
    """`text` for a CSV cell, in which a spreadsheet would run anything that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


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
