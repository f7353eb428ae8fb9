"""From overrides that may be sweeps to the overrides of each job."""

import itertools
import math

from hydra.core.override_parser.types import Glob

from mnk.support.errors import InputError
from pipeline.config.arguments import REMOVED, hydra_text, parse_value
from pipeline.config.compose import Composer
from pipeline.config.keys import LIST_KEYS

MAX_JOBS = 200  # all are read again for the combined report


def is_sweep(text: str) -> bool:
    return text != REMOVED and parse_value(text).is_sweep_override()


def choices(key: str, text: str, is_multirun: bool, composer: Composer) -> list[str]:
    """The values that one override stands for."""
    if text == REMOVED:
        return [text]
    override = parse_value(text)
    if not override.is_sweep_override():
        found = [text]
    elif isinstance(pattern := override.value(), Glob):
        with composer.hydra() as instance:
            names = instance.config_loader.get_group_options(key.partition("@")[0])
        if not (is_multirun and (found := list(map(hydra_text, pattern.filter(names))))):
            raise InputError(
                f"{key}={text} needs -m, and picks among the names of experiments or of another group, as in glob(*)"
            )
    elif is_multirun and not override.is_interval_sweep():
        found = list(itertools.islice(override.sweep_string_iterator(), MAX_JOBS + 1))
    elif is_multirun:
        raise InputError(f"{key}={text}: list the values, as in seed=1,2 or range(5), or add hydra/sweeper=optuna")
    elif key in LIST_KEYS and override.is_choice_sweep():
        found = [f"[{','.join(override.sweep_string_iterator())}]"]
    else:
        raise InputError(f"{key}={text} is several values; write one (no commas in numbers), or add -m to sweep")
    return found


def check_job_count(count: int) -> None:
    if not 0 < count <= MAX_JOBS:
        raise InputError(f"a sweep must have 1 to {MAX_JOBS} jobs; a list such as boards=[3x3x3,4x4x4] is one job")


def grid(overrides: dict[str, str], is_multirun: bool, composer: Composer) -> tuple[list[dict[str, str]], list[str]]:
    """Every combination, and the keys in which they differ."""
    values = {key: choices(key, text, is_multirun, composer) for key, text in overrides.items()}
    check_job_count(math.prod(map(len, values.values())))
    jobs = [dict(zip(values, job, strict=True)) for job in itertools.product(*values.values())]
    return jobs, [key for key in values if len(values[key]) > 1]
