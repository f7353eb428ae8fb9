"""Numbers and choices as people type them, in arguments and config files alike."""

import math
import re
from collections.abc import Collection
from decimal import Decimal, InvalidOperation

from mnk.support.errors import InputError, suggest

SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
SECONDS_IN |= {"millisecond": 0.001, "sec": 1, "second": 1, "min": 60, "minute": 60, "hour": 3600}


def _decimal(value: object) -> Decimal | None:
    try:
        number = Decimal(str(value).strip())
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def whole(key: str, value: object, low: int, high: int) -> int:
    """A whole number from `low` to `high`; 1e6 and 1_000_000 count as one."""
    number = _decimal(value)
    if number is None or not low <= number <= high or number != number.to_integral_value():
        raise InputError(f'{key} must be a whole number from {low} to {high:_}, not "{value}"')
    return int(number)


def real(key: str, value: object, low: float, high: float, example: str) -> float:
    """A number strictly between `low` and `high`; 5% is 0.05."""
    text = str(value).strip()
    number = _decimal(text.removesuffix("%"))
    if number is not None and text.endswith("%"):
        number /= 100
    if number is None or not low < float(number) < high:
        raise InputError(f'{key} must be a number above {low:g} and below {high:g}, as in {example}, not "{value}"')
    return float(number)


def seconds(key: str, value: object, may_be_zero: bool = False) -> float:
    """A time above zero: 90, 90s, 1.5m or 2h."""
    match = re.fullmatch(rf"(.*?)\s*(?:({'|'.join(SECONDS_IN)})s?)?", str(value).strip().lower(), re.DOTALL)
    assert match
    number = _decimal(match[1])
    if number is None or not (0 < float(number) < math.inf or (may_be_zero and number == 0)):
        raise InputError(f'{key} must be a time above zero, as in 30, 90s, 10m or 2h, not "{value}"')
    return float(number) * SECONDS_IN[match[2] or "s"]


def memory(key: str, value: object) -> int:
    """A number of bytes: 500MB, 1.5GB or 512MiB. One without a unit is in bytes."""
    match = re.fullmatch(r"(.*?)\s*(?:([kmgt])(i?)b?|b)?", str(value).strip().lower(), re.DOTALL)
    assert match
    unit = (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " ")
    number = _decimal(match[1])
    if number is None or not 10**6 <= float(number) * unit <= 10**15:
        raise InputError(f'{key} must be a size of 1MB or more with its unit, as in 500MB or 2GB, not "{value}"')
    return int(number * unit)


def address(key: str, value: object) -> str:
    """The address of a Ray head: HOST:PORT, or auto."""
    text = str(value).strip()
    if text.lower() == "auto":
        return "auto"
    match = re.fullmatch(r"(?:[\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", text)
    if not match or int(match[1]) > 65535:
        raise InputError(f'{key} must be the head\'s HOST:PORT, as in head:6379, or auto, not "{text}"')
    return text


def choice(key: str, value: object, choices: Collection[str]) -> str:
    """One of `choices`, in any letter case."""
    word = str(value).strip().lower()
    if word not in choices:
        raise InputError(f'{key} cannot be "{value}"; {suggest(word, choices)}')
    return word


def switch(key: str, value: object) -> bool:
    return SWITCH[choice(key, value, SWITCH)]
