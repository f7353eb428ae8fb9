"""How each kind of value is read from what people type. A reader takes the key's name and the value."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from mnk.arena.scenario import MAX_GAMES
from mnk.rules.board import Board, as_board
from mnk.rules.ranges import names_in_ranges
from mnk.support import values
from mnk.support.errors import InputError

Value = TypeVar("Value")
Reader = Callable[[str, Any], Value]
MAX_SCENARIOS = 10_000
LEAST_SHARE = 1e-15  # what the longest run can resolve


def _word(value: object) -> str:
    return str(value).strip().lower()


def optional(read: Reader[Value], unset: Any = None) -> Reader[Any]:
    return lambda key, value: unset if _word(value) in ("none", "null") else read(key, value)


def or_word(word: str, read: Reader[Value]) -> Reader[Value | str]:
    return lambda key, value: word if _word(value) == word else read(key, value)


def whole(low: int, high: int) -> Reader[int]:
    return lambda key, value: values.whole(key, value, low, high)


def real(low: float, high: float, example: str) -> Reader[float]:
    return lambda key, value: values.real(key, value, low, high, example)


def share(example: str, high: float = 1) -> Reader[float]:
    return real(LEAST_SHARE, high, example)


def floor(key: str, value: object) -> float:
    return 0.0 if value == 0 else optional(share("1e-4"), 0.0)(key, value)


def text(key: str, value: object) -> str:
    return str(value).strip()


def texts(key: str, value: object) -> tuple[str, ...]:
    return tuple(text(key, item) for item in (value if isinstance(value, list) else [value]))


def listed(key: str, value: object) -> tuple[str, ...]:
    """One item or several, as a list or as text with commas."""
    items = value if isinstance(value, list) else [value]
    found = [part.strip() for item in items if item is not None for part in re.split("[,;]", str(item)) if part.strip()]
    if not found:
        raise InputError(f"{key} is empty; name at least one")
    return tuple(found)


def boards(key: str, value: object) -> tuple[Board, ...]:
    names = [
        name
        for item in listed(key, value)
        for name in re.split(r"(?<=[^\sxX×*–-])\s+(?=\d+\s*[-xX×*]|[cC]onnect)", item)
    ]
    return tuple(dict.fromkeys(as_board(board) for name in names for board in names_in_ranges(name)))


def switch_or_auto(key: str, value: object) -> bool | str:
    word = _word(value)
    return values.SWITCH[word] if word in values.SWITCH else values.choice(key, word, ("auto", "true", "false"))


def record(key: str, value: object) -> int:
    word = _word(value)
    if word in ("all", "none", "null", *values.SWITCH):
        return MAX_GAMES if word == "all" or values.SWITCH.get(word) else 0
    return values.whole(f"{key} (unless it is all)", value, 0, MAX_GAMES)
