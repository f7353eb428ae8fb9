"""Many agents from one pattern, such as a class's submissions or a training run's checkpoints, and their names."""

import glob
import itertools
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePath

from mnk.agents.external.files import absolute
from mnk.agents.registry import BUILT_IN, split_settings
from mnk.support.errors import InputError, printable

# The path in which a pattern's wildcards stand: the agent's file, or the value of one of its settings.
_PATH = re.compile(r"(?:(?<==)[^=,]*[*?][^,]*|^[^=]*?[*?].*?(?=:[\w.]+(?:[:=]|$)|$))")


_SUFFIX = re.compile(r"\.(py|exe|pth?|np[yz]|onnx|ckpt|safetensors|pkl|json|txt|bin|h5|keras)$", re.IGNORECASE)


def _natural(text: str) -> list[tuple[int, str]]:
    """Orders step_9 before step_10."""
    return [(int(part), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d{1,18})", text.casefold())]


def expand(pattern: str) -> list[str]:
    """An agent in one word for each file that matches. A file's name matches in any letter case."""
    if not (match := _PATH.search(pattern)):
        return [pattern]
    folder, name = os.path.split(os.path.expanduser(match[0].strip()))
    name = re.sub(
        r"\[.*?\]|([a-zA-Z])", lambda found: f"[{found[1].lower()}{found[1].upper()}]" if found[1] else found[0], name
    )
    found = [glob.glob(os.path.join(way, name), recursive=True) for way in (folder.replace("[", "[[]"), folder)]  # noqa: PTH118, PTH207
    paths = [path for path in found[0] or found[1] if not {"__MACOSX", "__pycache__"} & set(PurePath(path).parts)]
    if not paths:
        raise InputError(f'no file matches "{match[0]}"; give the pattern from the working folder, in quotes')
    return [_with_path(match, path) for path in sorted(paths, key=_natural)]


def _with_path(match: re.Match[str], path: str) -> str:
    quote = '"' if match.start() else ""  # a setting's value may hold commas
    return f"{match.string[: match.start()]}{quote}{path}{quote}{match.string[match.end() :]}"


def name_key(name: str) -> str:
    """What two spellings of one name share."""
    return re.sub(r"\s", "", unicodedata.normalize("NFC", name)).casefold()


def _shared_start(lists: list[list[str]]) -> int:
    return len(list(itertools.takewhile(lambda items: len(set(items)) == 1, zip(*lists, strict=False))))


def names_for(words: Sequence[str], pattern: str = "", used: Collection[str] = ()) -> list[str]:
    """Each is named after the folders or the file in which it differs from the rest, or the `pattern` from it."""
    like = [_with_path(match, os.path.expanduser(match[0].strip()))] if (match := _PATH.search(pattern)) else []
    pieces = [re.findall(r'[^/\\:"]+', word) for word in [*words, *like]]
    shared_head = _shared_start(pieces)
    shared_tail = _shared_start([[piece.lower() for piece in own[shared_head:]][::-1] for own in pieces])
    taken, names = {*BUILT_IN, "all", *used}, []
    for word, own in zip(words, pieces, strict=False):
        differing = own[shared_head : len(own) - shared_tail] or [piece for piece in own if piece.strip(".")][-2:][:1]
        stem = _SUFFIX.sub("", "-".join(differing))
        name = stem = " ".join(printable(unicodedata.normalize("NFC", stem or word)).split())
        for number in range(2, len(taken) + 2):
            name = f"{stem} ({number})" if name_key(name) in taken else name
        taken.add(name_key(name))
        names.append(name)
    return names


def _file_of(word: str) -> Path:
    return absolute(re.sub(r"(?<=..):\s*[\w.]+$", "", split_settings(word)[0]))


def own_folders(words: Mapping[str, str], patterns: Sequence[str] = ()) -> dict[str, str]:
    """For each name, the folder that its agent has to itself, if any. In subs/*/src/bot.py that is the one for *."""
    files = {name: path for name, word in words.items() if (path := _file_of(word)).is_file()}
    others = [_file_of(pattern) for pattern in patterns if pattern not in words.values()]  # which stand for more
    paths = [*files.values(), *others]
    if len(paths) < 2:
        return {}
    shared_tail = _shared_start([[part.lower() for part in path.parts[::-1]] for path in paths])
    holders = Counter(folder for path in [*paths, Path.cwd() / "*"] for folder in path.parents)
    folders = {name: path.parents[min(max(shared_tail, 1), len(path.parents)) - 1] for name, path in files.items()}
    return {name: str(folder) for name, folder in folders.items() if holders[folder] == 1}
