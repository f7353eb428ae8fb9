"""The keys that a config may have. Values are typed as people write them; `validate` narrows them."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

from mnk.support.errors import InputError, suggest

Number = int | float | str | None  # a string, because "1e6", "5%" and "10m" are numbers too


@dataclass
class PrecisionKeys:
    relative: Number = None
    absolute: Number = None
    floor: Number = None
    confidence: Number = None


@dataclass
class SprtKeys:
    elo0: Number = None
    elo1: Number = None
    alpha: Number = None
    beta: Number = None


@dataclass
class EngineKeys:
    kind: str = "local"
    workers: Number = None
    address: str | None = None


@dataclass
class Schema:
    boards: Any = None  # one, or a list
    matchups: Any = None
    players: Any = None
    agents: dict[str, Any] = field(default_factory=dict)
    anchor: str | None = None
    first: str | None = None
    opening_moves: Number = None
    seed: Number = None
    games: Number = None
    sprt: SprtKeys = field(default_factory=SprtKeys)
    precision: PrecisionKeys = field(default_factory=PrecisionKeys)
    max_time: Number = None
    move_timeout: Number = None
    exact: bool | str | None = None
    record: bool | int | float | str | None = None
    batch_size: Number = None
    engine: EngineKeys = field(default_factory=EngineKeys)


LIST_KEYS = ("boards", "matchups", "players")
GROUPS = {key: list(value) for key, value in dataclasses.asdict(Schema()).items() if isinstance(value, dict)}
TOP_KEYS = [*(item.name for item in dataclasses.fields(Schema)), "experiment", "resume"]
NESTED_KEYS = [f"{group}.{key}" for group, keys in GROUPS.items() for key in keys]
# Jobs run in turn on one engine, so Hydra's own ways to make and launch them would silently do nothing.
UNSUPPORTED_HYDRA = ("mode", "sweeper", "launcher", "callbacks", "searchpath")


def clean_key(key: str) -> str:
    """A dotted key in its one spelling; InputError if there is no such key."""
    parts = [part.strip() for part in key.split(".")]
    top = parts[0].lower().replace("-", "_").replace(" ", "_")
    if top == "agents":  # an agent's name and its own settings keep their letter case
        return ".".join([top, *parts[1:2], *(part.lower() for part in parts[2:3]), *parts[3:]])
    cleaned = ".".join([top, *(part.lower() for part in parts[1:])])
    if cleaned.startswith(("hydra.", "hydra/")) or cleaned == "hydra":
        if cleaned[len("hydra.") :].startswith(UNSUPPORTED_HYDRA):
            raise InputError(f'"{key}" is not supported; for a sweep, write as in -m seed=1,2')
        return cleaned
    if cleaned not in TOP_KEYS and cleaned not in NESTED_KEYS:
        meant = [nested for nested in NESTED_KEYS if nested.endswith(f".{cleaned}")]
        siblings = [nested for nested in NESTED_KEYS if nested.startswith(f"{top}.")]
        mend = f'did you mean "{meant[0]}"?' if meant else suggest(cleaned, siblings or TOP_KEYS)
        raise InputError(f'there is no key "{key}"; {mend}')
    return cleaned


def check_shape(key: str, value: Any) -> None:
    """Refuse a single value where keys belong, and the reverse, in better words than Hydra's."""
    is_group = key in GROUPS or (key.startswith("agents.") and key.count(".") == 1)
    if is_group and not isinstance(value, dict):
        example = GROUPS.get(key) or ["mine.python" if key == "agents" else "kind"]
        raise InputError(f'{key} holds keys, not the value "{value}"; set one, as in {key}.{example[0]}=...')
    if not is_group and not key.startswith(("agents.", "hydra")):
        if isinstance(value, dict) or (isinstance(value, list) and key not in LIST_KEYS):
            raise InputError(f"{key} takes {'a list' if key in LIST_KEYS else 'one value'}, not {value}")
        if isinstance(value, bool) and key not in ("exact", "record"):
            raise InputError(f'{key} cannot be "{str(value).lower()}"; see docs/configuration.md for its values')
