"""Many agents from one pattern, such as a class's submissions or a training run's checkpoints, and their names."""

import glob
import itertools
import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path, PurePath

from mnk.agents.base import Agent
from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.files import absolute
from mnk.agents.registry import BUILT_IN, RESERVED
from mnk.agents.settings import split_settings, split_target
from mnk.support.errors import InputError, printable

# The path in which a pattern's wildcards stand: the value of one of the agent's settings, or else its file.
_IN_A_SETTING = re.compile(r"[:,]\s*[\w.]+\s*=(?P<path>[^,]*[*?][^,]*)")
_IN_THE_FILE = re.compile(r"(?P<path>.*?[*?].*?)(?=:[\w.]+(?:[:=(]|$)|$)")
NUMBER = r"\d+(?:\.\d+)?(?:e[-+]?\d+)?"
CHECKPOINT_WORDS = r"step|epoch|iter|gen|ckpt|checkpoint|model|net|^v\d"  # unlike the numbered folders of a class
_SUFFIX = re.compile(r"\.(py|ipynb|exe|pth?|np[yz]|onnx|ckpt|safetensors|pkl|json|txt|bin|h5|keras)$", re.IGNORECASE)


def natural_order(text: str) -> list[tuple[int, str]]:
    """Orders step_9 before step_10."""
    return [(int(part), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d{1,18})", text.casefold())]


def _wildcards(pattern: str) -> re.Match[str] | None:
    in_the_file = _IN_THE_FILE.match(split_settings(pattern)[0]) and _IN_THE_FILE.match(pattern)
    return in_the_file or _IN_A_SETTING.search(pattern)


def picks_code(pattern: str) -> bool:
    """Whether its wildcards choose programs, and not just their checkpoints."""
    return bool((match := _wildcards(pattern)) and match.re is _IN_THE_FILE)


def isolated(
    agents: Mapping[str, Agent], own_folders: Mapping[str, str], confined: Collection[str], results: Iterable[Path]
) -> dict[str, Agent]:
    """The agents by name, each in its own folder if it has one, with its rivals' files and the `results` hidden."""
    users = {name: agent for name, agent in agents.items() if isinstance(agent, ExternalAgent)}
    homes = [own_folders.get(name) or str(agent.files.path(agent.files.home)) for name, agent in users.items()]
    folders = tuple(dict.fromkeys([*(str(path.absolute()) for path in results), *homes]))
    main_files, found = {agent.main_file for agent in users.values()}, dict(agents)
    for name, agent in users.items():
        if name in own_folders or name in confined:
            named = set(map(agent.files.path, agent.files.names)) - {agent.main_file}
            rivals = sorted(str(path) for path in named if path in main_files and name in confined)
            found[name] = agent.isolated(own_folders.get(name, ""), (*folders, *rivals), name in confined)
    return found


def _refuse_loops(folder: str) -> None:
    """** follows links, and would follow one to a folder above it for ever."""
    for top in glob.glob(folder.partition("**")[0] or ".") if "**" in folder else ():  # noqa: PTH207
        seen = set()
        for parent, _, _ in os.walk(top, followlinks=True):
            if (real := os.path.realpath(parent)) in seen and any(
                real == os.path.realpath(above) for above in Path(parent).parents
            ):
                raise InputError(
                    f'the link "{parent}" leads round in a circle; remove it, or write the pattern without **'
                )
            seen.add(real)


def expand(pattern: str) -> list[str]:
    """An agent in one word for each file that matches. A file's name matches in any letter case."""
    if not (match := _wildcards(pattern)):
        return [pattern]
    folder, name = os.path.split(os.path.expanduser(match["path"].strip()))
    _refuse_loops(folder)
    name = re.sub(
        r"\[.*?\]|([a-zA-Z])", lambda found: f"[{found[1].lower()}{found[1].upper()}]" if found[1] else found[0], name
    )
    found = [glob.glob(os.path.join(way, name), recursive=True) for way in (folder.replace("[", "[[]"), folder)]  # noqa: PTH118, PTH207
    paths = [path for path in found[0] or found[1] if not {"__MACOSX", "__pycache__"} & set(PurePath(path).parts)]
    if not paths:
        raise InputError(f'no file matches "{match["path"]}"; give the pattern from the working folder, in quotes')
    return [_with_path(match, path) for path in sorted(paths, key=natural_order)]


def _with_path(match: re.Match[str], path: str) -> str:
    quote = '"' if match.start("path") else ""  # a setting's value may hold commas
    return f"{match.string[: match.start('path')]}{quote}{path}{quote}{match.string[match.end() :]}"


def name_key(name: str) -> str:
    """What two spellings of one name share."""
    return re.sub(r"\s", "", unicodedata.normalize("NFC", name)).casefold()


def _shared_start(lists: list[list[str]]) -> int:
    return len(list(itertools.takewhile(lambda items: len(set(items)) == 1, zip(*lists, strict=False))))


def names_for(words: Sequence[str], pattern: str = "", used: Iterable[str] = ()) -> list[str]:
    """A name for each word, from the folders or the file in which it differs from the rest or from the `pattern`."""
    like = [_with_path(match, os.path.expanduser(match["path"].strip()))] if (match := _wildcards(pattern)) else []
    pieces = [re.findall(r'[^/\\:"]+', word) for word in [*words, *like]]
    shared_head = _shared_start(pieces)
    shared_tail = _shared_start([[piece.lower() for piece in parts[shared_head:]][::-1] for parts in pieces])
    taken, names = {*RESERVED, "all", *used}, []
    for word, path_pieces in zip(words, pieces, strict=False):
        differing = (
            path_pieces[shared_head : len(path_pieces) - shared_tail]
            or [piece for piece in path_pieces if piece.strip(".")][-2:][:1]
        )
        stem = _SUFFIX.sub("", "-".join(differing))
        name = stem = " ".join(printable(unicodedata.normalize("NFC", stem or word)).split())
        for number in range(2, len(taken) + 2):
            name = f"{stem} ({number})" if name_key(name) in taken else name
        taken.add(name_key(name))
        names.append(name)
    return names


def _typed_file(word: str) -> str:
    return split_target(split_settings(word)[0])[0]


def _file_of(word: str) -> Path:
    return absolute(_typed_file(word))


def in_full(word: str) -> str:
    """The word with its file's full path, so that it means the same from any working folder."""
    path, typed = _file_of(word), _typed_file(word)
    return word.strip().replace(typed, str(path), 1) if path.is_file() and word not in BUILT_IN else word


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


def varying_numbers(labels: Sequence[str]) -> list[float] | None:
    """The one number in which the labels differ."""
    signed = [[label] if re.fullmatch(f"-{NUMBER}", label) else re.findall(NUMBER, label) for label in labels]
    if len({re.sub(f"^-(?={NUMBER}$)|{NUMBER}", "", label) for label in labels}) > 1 or len(set(map(len, signed))) > 1:
        return None
    varying = [column for column in zip(*signed, strict=True) if len(set(column)) > 1]
    places = list(map(float, varying[0])) if len(varying) == 1 else []
    return places if len(set(places)) == len(labels) and all(map(math.isfinite, places)) else None


def names_a_model(word: str) -> bool:
    """Whether one of its settings is a file that is not code."""
    given = [value for value in split_settings(word)[1].values() if isinstance(value, str)]
    return any(PurePath(value).suffix.lower() not in ("", ".py", ".exe") for value in given)


def checkpoint_numbers(names: Sequence[str], words: Iterable[str]) -> list[float] | None:
    """The number of each, if the names are those of a training run's checkpoints rather than of a class's students."""
    is_by_file = any(map(names_a_model, words))
    are_checkpoints = len(names) > 1 and (is_by_file or re.search(CHECKPOINT_WORDS, names[0], re.IGNORECASE))
    return varying_numbers(names) if are_checkpoints else None
