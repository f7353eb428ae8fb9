"""The command line, as people type it, turned into overrides that Hydra reads without surprises."""

import argparse
import itertools
import math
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
from pipeline.config.schema import LIST_KEYS, check_shape, clean_key

MAX_JOBS = 200  # each holds a lock, and some systems allow only 256 open files
FOLDER_KEYS = ("resume", "hydra.run.dir", "hydra.sweep.dir")
HELP = """\
examples:
  mnk-sweep                                    the standard study
  mnk-sweep boards=15x15x5 matchups=ai2-vs-ai1 games=1e6
  mnk-sweep +agents.mine.python=bot.py:choose matchups=mine-vs-all boards=3x3x3
  mnk-sweep experiment=tournament
  mnk-sweep -m seed=1,2,3                      three jobs and a combined table
  mnk-sweep resume=outputs/DATE/TIME           carry on, or extend, a stored run

`mnk-sweep --cfg job` prints every key with its value; docs/configuration.md explains them."""


@dataclass(frozen=True)
class Request:
    jobs: tuple[dict[str, str], ...]  # each job's keys, with their values in Hydra's syntax
    swept: tuple[str, ...]  # the keys in which the jobs differ
    is_multirun: bool
    config_dir: Path | None
    resume: Path | None
    only_show: bool


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def hydra_text(value: Any) -> str:
    """A plain value in Hydra's override syntax."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(hydra_text, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{hydra_text(item)}' for key, item in value.items())}}}"
    if isinstance(value, str):
        is_plain = re.fullmatch(r"[\w./:-]+", value, re.ASCII) and _parse(value).value() == value
        return value if is_plain else quoted(value.replace("${", r"\${"))
    return "null" if value is None else str(value).lower()


def _parse(text: str) -> Override:
    return OverridesParser.create().parse_override(f"key={text}")


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _parse_forgivingly(key: str, text: str) -> Override:
    """Quote what Hydra's grammar has no room for, such as accents and --flags."""
    if key in FOLDER_KEYS:
        return _parse(quoted(_unquoted(text)))
    try:
        return _parse(text)
    except HydraException:
        if text.startswith("[") != text.endswith("]"):
            raise InputError(f'{key}: the list "{text}" lacks a bracket; write it as in {key}=[one,two]') from None
        if text.startswith("["):
            items = [item.strip() for item in text[1:-1].split(",") if item.strip()]
            return _parse(f"[{','.join(quoted(_unquoted(item)) for item in items)}]")
        return _parse(quoted(text))


def _choices(key: str, text: str, is_multirun: bool) -> list[str]:
    """The values that one override stands for."""
    if not text:
        raise InputError(f"{key}= needs a value; for none, write {key}=null")
    override = _parse_forgivingly(key, text)
    if override.is_sweep_override() and not is_multirun:
        if key not in LIST_KEYS or not override.is_choice_sweep():
            raise InputError(f"{key}={text} is several values; write one (no commas in numbers), or add -m to sweep")
        override = _parse(f"[{','.join(override.sweep_string_iterator())}]")
    if not override.is_sweep_override():
        choices = [override.get_value_element_as_str()]
    elif override.is_choice_sweep() or override.is_range_sweep():
        choices = list(itertools.islice(override.sweep_string_iterator(), MAX_JOBS + 1))
    else:
        raise InputError(f"{key}={text}: a sweep lists its values, as in seed=1,2 or seed=range(5)")
    if key != "engine":
        for choice in choices:
            check_shape(key, _parse(choice).value())
    return choices


def _assignments(words: Sequence[str]) -> list[tuple[str, str]]:
    """Keys and values, with the pieces rejoined that the shell split at spaces around "=" or in a list."""
    joined: list[str] = []
    for word in (word.strip() for word in words):
        last = joined[-1] if joined else ""
        in_list = last.count("[") > last.count("]") or last.lower().startswith(LIST_KEYS)
        if last and (word.startswith("=") or ("=" not in word and (last.endswith(("=", ",")) or in_list))):
            joined[-1] += f" {word}"
        elif word:
            joined.append(word)
    for word in joined:
        if "=" not in word or word.startswith("~"):
            raise InputError(f'"{word}" is not a setting; write key=value, as in boards=3x3x3 or resume=FOLDER')
    pairs = (word.lstrip("+").partition("=") for word in joined)
    return [(clean_key(key), value.strip()) for key, _, value in pairs]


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
    parser.add_argument("-c", "--cfg", choices=["job"], help="print the resolved config and play nothing")
    options, unknown = parser.parse_known_intermixed_args([str(word) for word in words])
    if unknown:
        raise InputError(f"there is no option {unknown[0]}; settings are written key=value, as in games=1000")
    return options


def parse_arguments(words: Sequence[str]) -> Request:
    options = _options(words)
    texts = dict(_assignments(options.overrides))
    resume = _unquoted(texts.pop("resume", "null"))
    if not resume:
        raise InputError("resume= needs a run folder, as in resume=outputs/DATE/TIME")
    choices = {key: _choices(key, text, options.multirun) for key, text in texts.items()}
    if not 0 < math.prod(map(len, choices.values())) <= MAX_JOBS:
        raise InputError(f"a sweep must have 1 to {MAX_JOBS} jobs; a list such as boards=[3x3x3,4x4x4] is one job")
    return Request(
        tuple(dict(zip(choices, job, strict=True)) for job in itertools.product(*choices.values())),
        tuple(key for key in choices if len(choices[key]) > 1),
        options.multirun,
        options.config_dir,
        None if resume == "null" else Path(resume).expanduser(),
        options.cfg is not None,
    )
