"""Reading the YAML files that people type: configs and assignments."""

import collections
import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from mnk.support.errors import InputError
from mnk.support.text import read_text

MAX_BYTES, MAX_DEPTH, MAX_VALUES = 1 << 18, 20, 20_000
# What a page or a word processor leaves in text that is pasted from it, and YAML has no room for.
SPACES = {0xA0: " ", 0x200B: None, 0x1A: None}
CURLY_QUOTES = ("\u201c\u201d", "\u2018\u2019")


class _Loader(yaml.SafeLoader):
    """Refuses a key given twice, and reads 010, 1:30 and dates as text rather than as YAML 1.1's surprises."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode) and key.value != "<<"]
        for name, count in collections.Counter(names).items():
            if count > 1:
                raise InputError(f'the key "{name}" is given twice; keep one')
        return super().construct_mapping(node, deep)

    def construct_number(self, node: yaml.ScalarNode) -> Any:
        if ":" in node.value or re.match(r"[-+]?0[\dxb_]", node.value):
            return node.value
        return self.construct_yaml_int(node) if node.tag.endswith("int") else self.construct_yaml_float(node)

    def construct_text(self, node: yaml.ScalarNode) -> str:
        is_quoted = not node.style and node.value[:1] + node.value[-1:] in CURLY_QUOTES
        return node.value[1:-1] if is_quoted else node.value


_Loader.add_constructor("tag:yaml.org,2002:str", _Loader.construct_text)
_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_number)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_number)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


def _check_size(text: str) -> None:
    """Refuse YAML that is too large, before anything is built from it. An alias counts as all that it stands for."""
    counts, anchors, sizes = [0], [], {}
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            counts.append(1)
            anchors.append(event.anchor)
        elif isinstance(event, yaml.CollectionEndEvent):
            sizes[anchors.pop()] = size = counts.pop()
            counts[-1] += size
        elif isinstance(event, yaml.AliasEvent) and event.anchor in anchors:
            raise InputError(f"*{event.anchor} stands inside what it stands for; write the value out")
        else:
            counts[-1] += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(anchors) > MAX_DEPTH or counts[-1] > MAX_VALUES:
            raise InputError(f"it passes the limit of {MAX_DEPTH} levels or {MAX_VALUES:,} values; write it flatter")


def read_yaml(path: Path, example: str) -> dict[Any, Any]:
    """The one set of keys that a file holds. Call it inside `errors_of`."""
    if not (text := read_text(path, MAX_BYTES).translate(SPACES).expandtabs(2)).strip():
        raise InputError(f'the file is empty; write lines like "{example}" in it')
    _check_size(text)
    documents = [content for content in yaml.load_all(text, _Loader) if content is not None] or [{}]
    if len(documents) > 1 or not isinstance(documents[0], dict):
        raise InputError(f'it must hold one set of lines like "{example}", with a space after the colon')
    return documents[0]


@contextlib.contextmanager
def errors_of(path: Path) -> Iterator[None]:
    """Names the file in what goes wrong."""
    try:
        yield
    except yaml.MarkedYAMLError as error:
        where = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        mend = (
            "put a value that starts with * in quotes"
            if "alias" in str(error)
            else "check the indentation, colons and brackets"
        )
        raise InputError(f"{path}{where}: {error.problem}; {mend}") from None
    except (InputError, OSError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None
