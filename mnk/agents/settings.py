"""The settings that follow an agent in one word, as in bot.py:Bot:depth=3,layers=[64,64]."""

import os
import re
from typing import Any, ClassVar

import yaml

from mnk.agents.base import Keys
from mnk.support.errors import InputError

MAX_BRACKETS = 100
# An item runs up to the next comma that is outside quotes and has a key after it.
ITEM = re.compile(r"""(?:=\s*"[^"]*"|=\s*'[^']*'|[^,]|,(?!\s*(?:[\w.]+\s*=|$)))+""")


class _Loader(yaml.SafeLoader):
    """Knows the types that Hydra's overrides have, so that 010, no and 1:30 stay text, and 1e-3 is a number."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


for _kind, _pattern in {
    "bool": r"true|false",
    "null": r"null",
    "int": r"[-+]?(0|[1-9](_?\d)*)",
    "float": r"[-+]?((0|[1-9](_?\d)*)(\.\d*)?|\.\d+)(e[-+]?\d+)?",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_kind}", re.compile(f"^({_pattern})$", re.IGNORECASE), None)


def _typed(text: str) -> Any:
    if len(text) > 1 and text[0] + text[-1] in ("''", '""'):
        return text[1:-1]  # as it stands, since a backslash in it may belong to a path
    if re.fullmatch(r"[-+]?(inf|nan)", text, re.IGNORECASE):
        return float(text)
    if text[0] + text[-1] == "[]" or re.fullmatch(r"[-+.]?\w[\w.+-]*", text):
        return yaml.load(text, _Loader)
    if "," in text:
        raise yaml.YAMLError
    return text


def split_settings(text: str) -> tuple[str, Keys]:
    """`bot.py:Bot:depth=3,name=x` as `bot.py:Bot` and its settings."""
    match = re.fullmatch(r"(.+?):(\s*[\w.]+\s*=.*)", text := text.strip(), re.DOTALL)
    if not match or os.path.isfile(text):
        return text, {}
    settings: Keys = {}
    example = "as in bot.py:Bot:depth=3,layers=[8,8]"
    for item in filter(str.strip, ITEM.findall(match[2])):
        key, _, value = (part.strip() for part in item.partition("="))
        if not value or key in settings or value.count("[") > MAX_BRACKETS:
            raise InputError(f'"{text}" needs each setting once, with a value, {example}')
        try:
            settings[key] = _typed(value)
        except (yaml.YAMLError, ValueError):
            raise InputError(
                f'"{item.strip()}" is not one setting; put text with commas in quotes, or write a list, {example}'
            ) from None
    return match[1].strip(), settings


def split_target(word: str) -> tuple[str, str]:
    """`bot.py:choose` or `bot.py:get_move(board,player)` as the file or module, and what follows it, if anything."""
    match = re.fullmatch(r"(.+?\.(?:py|ipynb)|[\w.]{2,})\s*:(?![\\/])(.*[(\[].*)", word, re.IGNORECASE | re.DOTALL)
    match = match or re.fullmatch(r"(.+):\s*([^\W\d][\w.]*)\s*", word, re.DOTALL)
    return (match[1].strip(), match[2].strip()) if match and not os.path.isfile(word) else (word.strip(), "")
