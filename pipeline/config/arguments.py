"""The command line, as people type it, turned into overrides that Hydra reads without surprises."""

import argparse
import contextlib
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from mnk.support.command import Parser
from mnk.support.errors import InputError
from pipeline.config.keys import DECLARED, LIST_KEYS, clean_key

FOLDER_KEYS = ("resume", "hydra.run.dir", "hydra.sweep.dir")
MAX_BRACKETS = 20  # within one another
REMOVED = "~"  # in place of a value: the key is to have its default
HELP = """\
examples:
  mnk-sweep                                    the standard study
  mnk-sweep boards=15x15x5 matchups=ai2-vs-ai1 games=1e6
  mnk-sweep agents.mine=bot.py:choose matchups=mine-vs-all boards=3x3x3
  mnk-sweep entrants='subs/*/tictactoe.py' boards=3x3x3 first=alternate games=2
  mnk-sweep experiment=tournament
  mnk-sweep -m seed=1,2,3                      three jobs and a combined table
  mnk-sweep resume=outputs/DATE/TIME           carry on, or extend, a stored run

`mnk-sweep --cfg job` prints every key with its value; docs/configuration.md explains them."""


@dataclass(frozen=True)
class Request:
    overrides: dict[str, str]  # each key's value, or sweep of values, in Hydra's syntax
    is_multirun: bool = False
    config_dir: Path | None = None
    resume: Path | None = None
    show: str | None = None  # the part of the config to print, in place of playing
    completion: str | None = None  # what to ask of Hydra's tab completion, likewise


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


def _assignments(words: Sequence[str]) -> list[tuple[str, str]]:
    """Keys and values, with the pieces rejoined that the shell split at spaces around "=" or in a list."""
    joined: list[str] = []
    for word in (word.strip() for word in words):
        word = _unquoted(word) if "=" in word and word.count(word[0]) == 2 else word  # cmd.exe passes single quotes on
        last = joined[-1] if joined else ""
        in_list = last.count("[") > last.count("]") or last.lower().startswith(LIST_KEYS)
        if last and (
            word.startswith("=") or ("=" not in word and word[:1] != REMOVED and (last.endswith(("=", ",")) or in_list))
        ):
            joined[-1] += f" {word}"
        elif word:
            joined.append(word)
    for word in joined:
        if "=" not in word and not word.startswith(REMOVED):
            raise InputError(f'"{word}" is not a setting; write key=value, as in boards=3x3x3 or resume=FOLDER')
    pairs = (word.partition("=")[::2] for word in joined)
    return [(clean_key(key.lstrip("+~")), REMOVED if key[:1] == REMOVED else value.strip()) for key, value in pairs]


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
    parser.add_argument("-cd", "--config-dir", type=Path, metavar="DIR", help="a folder with your experiment files")
    parser.add_argument("-c", "--cfg", choices=["job", "hydra"], help="print the resolved config and play nothing")
    completion = 'for tab completion: eval "$(mnk-sweep -sc install=bash)"'
    parser.add_argument("-sc", "--shell-completion", metavar="install=SHELL", help=completion)
    options, unknown = parser.parse_known_intermixed_args([str(word) for word in words])
    if unknown:
        raise InputError(f"there is no option {unknown[0]}; settings are written key=value, as in games=1000")
    return options


def read_overrides(words: Sequence[str]) -> dict[str, str]:
    return {key: text if text == REMOVED else _in_hydras_syntax(key, text) for key, text in _assignments(words)}


def parse_arguments(words: Sequence[str]) -> Request:
    options = _options(words)
    overrides = read_overrides(options.overrides)
    resume = overrides.pop("resume", REMOVED)
    folder = None if resume in (REMOVED, "'null'") else Path(parse_value(resume).value()).expanduser()  # type: ignore[arg-type]
    return Request(overrides, options.multirun, options.config_dir, folder, options.cfg, options.shell_completion)
