"""The command line, as people type it, turned into overrides that Hydra reads without surprises."""

import argparse
import contextlib
import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from mnk.support.command import Parser
from mnk.support.errors import InputError
from pipeline.config.keys import DECLARED, GROUPS, LIST_KEYS, TOP_KEYS, clean_key

FOLDER_KEYS = ("resume", "hydra.run.dir", "hydra.sweep.dir")
INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")
MAX_BRACKETS = 20  # within one another
REMOVED = "~"  # in place of a value: the key is to have its default
HELP = """\
examples:
  mnk-sweep                                    the standard study
  mnk-sweep boards=15x15x5 matchups=ai2-vs-ai1 games=1e6
  mnk-sweep agents.mine=bot.py:choose matchups=mine-vs-all boards=3x3x3
  mnk-sweep entrants='subs/*/tictactoe.py' boards=3x3x3 games=2
  mnk-sweep experiment=tournament
  mnk-sweep -m seed=1,2,3                      three jobs and a combined table
  mnk-sweep resume=outputs/DATE/TIME           carry on, or extend, a stored run

`mnk-sweep --cfg job` prints every key with its value; docs/configuration.md explains them."""


@dataclass(frozen=True)
class Request:
    overrides: dict[str, str]  # each key's value, or sweep of values, in Hydra's syntax
    is_multirun: bool = False
    config_dirs: tuple[Path, ...] = ()
    config_name: str | None = None
    groups: dict[str, str] = field(default_factory=dict)  # the keys that name a config group, each as it was typed
    resume: Path | None = None
    show: str | None = None  # the part of the config to print, in place of playing
    resolves: bool = False  # whether that has its interpolations resolved, as the job's always has
    info: str | None = None  # what Hydra is to tell of itself, likewise
    completion: str | None = None  # what to ask of Hydra's tab completion, likewise
    is_dry_run: bool = False


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def hydra_text(value: Any) -> str:
    """A plain value in Hydra's override syntax. A reference to the environment stays one."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(hydra_text, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{hydra_text(item)}' for key, item in value.items())}}}"
    if isinstance(value, str):
        is_plain = re.fullmatch(r"[\w./:-]+", value, re.ASCII) and parse_value(value).value() == value
        return value if is_plain else quoted(re.sub(r"\$\{(?!oc\.(env|decode):)", r"\\${", value))
    return "null" if value is None else str(value).lower()


@functools.lru_cache(maxsize=4096)
def parse_value(text: str) -> Override:
    return OverridesParser.create().parse_override(f"key={text}")


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _in_hydras_syntax(key: str, text: str) -> str:
    """Quote what Hydra's grammar has no room for, such as accents and --flags."""
    if not text:
        raise InputError(f"{key}= needs a value; for none, write {key}=null")
    if max(itertools.accumulate((char in "[{(") - (char in "]})") for char in text)) > MAX_BRACKETS:
        raise InputError(f"{key} has brackets more than {MAX_BRACKETS} deep; write it flatter")
    is_path = DECLARED.get(key, {}).get("is_path") and not re.search(r"^\[.*\]$|,|^null$", text)
    if key in FOLDER_KEYS or is_path or (key.startswith("agents.") and key.endswith(".call") and text != "null"):
        return quoted(_unquoted(text))
    with contextlib.suppress(HydraException):
        parse_value(text)
        return text
    if text.startswith("[") != text.endswith("]") and not set("=(") & set(text):
        raise InputError(f'{key}: the list "{text}" lacks a bracket; write it as in {key}=[one,two]')
    if text.startswith("["):
        return f"[{','.join(quoted(_unquoted(item.strip())) for item in text[1:-1].split(',') if item.strip())}]"
    return quoted(text)


def _continues(last: str, word: str) -> bool:
    """Whether the shell cut `word` off `last`, at a space around "=" or in a list."""
    if word.startswith("="):
        return True
    if "=" in word or word.startswith(REMOVED):
        return False
    is_in_list = last.count("[") > last.count("]") or last.lower().startswith(LIST_KEYS)
    return is_in_list or last.endswith(("=", ","))


def _assignments(words: Sequence[str]) -> list[tuple[str, str]]:
    """Keys and values, with the pieces rejoined that the shell split."""
    joined: list[str] = []
    for word in (word.strip() for word in words):
        word = _unquoted(word) if "=" in word and word.count(word[0]) == 2 else word  # cmd.exe passes single quotes on
        if joined and _continues(joined[-1], word):
            joined[-1] += f" {word}"
        elif word:
            joined.append(word)
    for word in joined:
        if "=" not in word and not word.startswith(REMOVED):
            raise InputError(f'"{word}" is not a setting; write key=value, as in boards=3x3x3 or resume=FOLDER')
    pairs = (word.partition("=")[::2] for word in joined)
    return [(key.strip(), REMOVED if key[:1] == REMOVED else value.strip()) for key, value in pairs]


def _options(words: Sequence[str]) -> argparse.Namespace:
    parser = Parser(
        prog="mnk-sweep",
        description="How often does agent A beat agent B on this board, and how sure are we?",
        epilog=HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="Hydra overrides")
    parser.add_argument("-m", "--multirun", action="store_true", help="a job for each combination of key=one,two")
    parser.add_argument("--dry-run", action="store_true", help="print the plan and its cost, and keep nothing")
    folder = "a folder with your experiment files and config groups"
    parser.add_argument(
        "-cd", "--config-dir", "-cp", "--config-path", type=Path, action="append", metavar="DIR", help=folder
    )
    parser.add_argument("-cn", "--config-name", metavar="NAME", help="a config in that folder to start from")
    parser.add_argument("-c", "--cfg", choices=["job", "hydra"], help="print the resolved config and play nothing")
    parser.add_argument("--resolve", action="store_true", help="with --cfg hydra, resolve its interpolations too")
    parser.add_argument("-i", "--info", nargs="?", const="all", choices=INFO, help="print what Hydra composed, and how")
    completion = 'for tab completion: eval "$(mnk-sweep -sc install=bash)"'
    parser.add_argument("-sc", "--shell-completion", metavar="install=SHELL", help=completion)
    options, unknown = parser.parse_known_intermixed_args([str(word) for word in words])
    if unknown:
        raise InputError(f"there is no option {unknown[0]}; settings are written key=value, as in games=1000")
    return options


def _is_group(key: str, text: str, folders: Sequence[Path]) -> bool:
    """Whether the key names a folder of the user's, from which the value picks a file."""
    group = key.partition("@")[0]
    is_ours = group in TOP_KEYS and (group not in GROUPS or group == "engine" or text.startswith("{"))
    return not is_ours and not group.startswith("hydra") and any((folder / group).is_dir() for folder in folders)


def with_overrides(request: Request, words: Sequence[str]) -> Request:
    overrides, groups = dict(request.overrides), dict(request.groups)
    for typed, text in _assignments(words):
        if _is_group(key := typed.lstrip("+~"), text, request.config_dirs):
            groups[key] = typed
        else:
            key = clean_key(key)
        overrides[key] = text if text == REMOVED else _in_hydras_syntax(key, text)
    return replace(request, overrides=overrides, groups=groups)


def parse_arguments(words: Sequence[str]) -> Request:
    options = _options(words)
    folders = tuple(folder.expanduser() for folder in options.config_dir or ())
    if options.config_name and not folders:
        folders = (Path(),)
    for folder in (folder for folder in folders if not folder.is_dir()):
        raise InputError(f'--config-dir "{folder}" is not a folder; name the one that holds your config files')
    request = with_overrides(Request({}, options.multirun, folders, options.config_name), options.overrides)
    resume = request.overrides.pop("resume", REMOVED)
    return replace(
        request,
        resume=None if resume in (REMOVED, "'null'") else Path(str(parse_value(resume).value())).expanduser(),
        show=options.cfg,
        resolves=options.resolve,
        info=options.info,
        completion=options.shell_completion,
        is_dry_run=options.dry_run,
    )
