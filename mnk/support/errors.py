"""The errors that users see, and help with their wording."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the cause and the mend; commands exit with status 2."""


class RunError(RuntimeError):
    """Good input, but the work could not be done; commands exit with status 1."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: the likely spelling, or else the choices."""
    choices = list(known)
    close = difflib.get_close_matches(word, choices, n=2, cutoff=0.7)
    return f'did you mean "{close[0]}"?' if len(close) == 1 else f"choose from {', '.join(choices)}"


def printable(text: str) -> str:
    """`text` without the control characters that would steer a terminal."""
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)
