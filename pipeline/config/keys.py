"""Every config key, declared once, with its default and its reader.

Hydra's defaults, the checks of spelling, shape and value, `--cfg job`, the stored config and a test of the table in
docs/configuration.md all follow from these classes.
"""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Keys
from mnk.arena.scenario import MAX_GAMES, MAX_SEED
from mnk.rules.board import MAX_SIDE, Board
from mnk.rules.games import FIRST_MOVERS
from mnk.support import values
from mnk.support.errors import InputError, suggest
from pipeline.config import readers
from pipeline.config.readers import Reader, optional, or_word, real, share, whole
from pipeline.stats.precision import Precision
from pipeline.stats.sprt import Sprt

Plain: TypeAlias = dict[str, Any]  # keys with their values as YAML or JSON holds them
MAX_ELO = 2000
ONE_WORD = "word"  # the key under which `agents.NAME=WORD` is kept, so that other keys can stand beside it
ENGINES = ("cluster", "inline", "local")


def key(
    default: object, read: Reader[Any], *, is_list: bool = False, is_switch: bool = False, is_path: bool = False
) -> Any:
    """`is_switch` allows true and false. On the command line, the value of one that `is_path` is taken as typed."""
    traits = {"is_list": is_list, "is_switch": is_switch, "is_path": is_path}
    return dataclasses.field(metadata={"default": default, "read": read, **traits})


@dataclass(frozen=True)
class SprtKeys:
    elo0: float | None = key(None, optional(real(-MAX_ELO, MAX_ELO, "10")))
    elo1: float | None = key(None, optional(real(-MAX_ELO, MAX_ELO, "10")))
    alpha: float = key(Sprt.alpha, share("0.05", 0.5))
    beta: float = key(Sprt.beta, share("0.05", 0.5))


@dataclass(frozen=True)
class PrecisionKeys:
    relative: float = key(Precision.relative, share("0.05 for 5%"))
    absolute: float | None = key(Precision.absolute, optional(share("0.01")))
    floor: float = key(Precision.floor, readers.floor)
    confidence: float = key(Precision.confidence, share("0.95"))


@dataclass(frozen=True)
class EngineKeys:
    kind: str = key("local", lambda name, value: values.choice("engine", value, ENGINES))
    workers: int | None = key(None, optional(whole(1, 10**6)))
    address: str | None = key(None, optional(readers.text))


@dataclass(frozen=True, kw_only=True)
class Config:
    boards: tuple[Board, ...] = key(["3x3x3", "4x4x4", "4x3x3"], readers.boards, is_list=True)
    matchups: tuple[str, ...] | None = key(None, optional(readers.listed), is_list=True)
    players: tuple[str, ...] | None = key(None, optional(readers.listed), is_list=True)
    entrants: tuple[str, ...] | None = key(None, optional(readers.texts), is_list=True, is_path=True)
    agents: dict[str, Keys] = key({}, lambda name, value: value or {})
    vars: dict[str, Any] = key({}, lambda name, value: value or {})
    anchor: str | None = key(None, lambda name, value: None if value is None else str(value))
    rating: bool = key(False, values.switch, is_switch=True)
    first: str = key("auto", lambda name, value: values.choice(name, value, [*FIRST_MOVERS, "auto"]))
    opening_moves: int | str = key("auto", or_word("auto", optional(whole(0, MAX_SIDE**2), 0)))
    openings: str | None = key(None, optional(or_word("balanced", readers.text)), is_path=True)
    seed: int = key(0, whole(0, MAX_SEED))
    games: int | None = key(None, optional(whole(1, MAX_GAMES)))
    sprt: SprtKeys
    precision: PrecisionKeys
    max_time: float | str | None = key("auto", or_word("auto", optional(values.seconds)))
    move_timeout: float = key(DEFAULT_MOVE_TIMEOUT, values.seconds)
    memory_limit: int | None = key(None, optional(values.memory))
    sandbox: bool | str = key("auto", readers.switch_or_auto, is_switch=True)
    exact: bool | str = key("auto", readers.switch_or_auto, is_switch=True)
    record: int | str = key("auto", or_word("auto", readers.record), is_switch=True)
    batch_size: int | None = key(None, optional(whole(1, MAX_GAMES)))
    engine: EngineKeys

    @property
    def given_opening_moves(self) -> int:
        return 0 if isinstance(self.opening_moves, str) else self.opening_moves


def _declared(group: Any, prefix: str = "") -> Iterator[tuple[str, Mapping[str, Any]]]:
    for field in dataclasses.fields(group):
        yield from (
            [(prefix + field.name, field.metadata)] if field.metadata else _declared(field.type, f"{field.name}.")
        )


DECLARED = dict(_declared(Config))
LIST_KEYS = tuple(name for name, traits in DECLARED.items() if traits["is_list"])
GROUPS = {"agents", "vars", *(name.partition(".")[0] for name in DECLARED if "." in name)}
TOP_KEYS = [*(field.name for field in dataclasses.fields(Config)), "experiment", "resume"]


def defaults(group: Any = Config) -> Plain:
    fields = dataclasses.fields(group)
    return {field.name: field.metadata["default"] if field.metadata else defaults(field.type) for field in fields}


def read_keys(plain: Plain, group: Any = Config, prefix: str = "") -> Any:
    """A `Config`, or InputError. A key that is missing, as from a run of an earlier release, has its default."""
    found, plain = {}, defaults(group) | plain
    for field in dataclasses.fields(group):
        name, value = prefix + field.name, plain[field.name]
        found[field.name] = (
            field.metadata["read"](name, value) if field.metadata else read_keys(value, field.type, f"{name}.")
        )
    return group(**found)


def as_plain(value: Any) -> Any:
    """What `read_keys` reads back."""
    if isinstance(value, Board):
        return str(value)
    if dataclasses.is_dataclass(value):
        plain = {field.name: as_plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return plain | ({"record": "all"} if plain.get("record") == MAX_GAMES else {})
    return [as_plain(item) for item in value] if isinstance(value, tuple) else value


def flat_keys(config: Plain, prefix: str = "") -> Plain:
    flat: Plain = {}
    for name, value in config.items():
        flat |= (
            flat_keys(value, f"{prefix}{name}.") if isinstance(value, dict) and value else {f"{prefix}{name}": value}
        )
    return flat


def clean_key(typed: str) -> str:
    """A dotted key in its one spelling; InputError if there is no such key."""
    parts = [part.strip() for part in typed.split(".")]
    top = parts[0].lower().replace("-", "_").replace(" ", "_")
    if top in ("agents", "vars"):  # the user's own names keep their letter case
        return ".".join([top, *parts[1:]])
    if top.partition("/")[0] == "hydra":
        return ".".join([top, *(part.lower() for part in parts[1:2]), *parts[2:]])
    cleaned = ".".join([top, *(part.lower() for part in parts[1:])])
    if cleaned not in TOP_KEYS and cleaned not in DECLARED:
        meant = [name for name in DECLARED if name.endswith(f".{cleaned}")]
        siblings = [name for name in DECLARED if name.startswith(f"{top}.")]
        mend = f'did you mean "{meant[0]}"?' if meant else suggest(cleaned, siblings or TOP_KEYS)
        raise InputError(f'there is no key "{typed}"; {mend} (keys of your own go under vars)')
    return cleaned


def is_one_agent(name: str) -> bool:
    return name.startswith("agents.") and name.count(".") == 1


def check_shape(name: str, value: object) -> None:
    """Refuse a single value where keys belong, and the reverse, in better words than Hydra's."""
    if (name in GROUPS and not isinstance(value, dict)) or (is_one_agent(name) and not isinstance(value, dict | str)):
        usual = {"agents": "agents.mine.python", "vars": "vars.n"}.get(name, f"{name}.kind")
        example = next((known for known in DECLARED if known.startswith(f"{name}.")), usual)
        raise InputError(f'{name} holds keys, not the value "{value}"; set one, as in {example}=...')
    if name not in GROUPS and not name.startswith(("agents.", "vars.", "hydra")):
        if isinstance(value, dict) or (isinstance(value, list) and name not in LIST_KEYS):
            raise InputError(f"{name} takes {'a list' if name in LIST_KEYS else 'one value'}, not {value}")
        if isinstance(value, bool) and not DECLARED.get(name, {}).get("is_switch"):
            raise InputError(f'{name} cannot be "{str(value).lower()}"; see docs/configuration.md for its values')


def cleaned_keys(content: Mapping[Any, Any], prefix: str = "") -> Plain:
    """Nested keys as dotted ones, each in its one spelling; InputError for a misspelt one, or a wrong shape."""
    flat: Plain = {}
    for name, value in content.items():
        key = clean_key(f"{prefix}{name}")
        if value is None and (key in GROUPS or key == "hydra" or is_one_agent(key)):
            continue
        if isinstance(value, str) and (key == "engine" or is_one_agent(key)):
            key += ".kind" if key == "engine" else f".{ONE_WORD}"
        check_shape(key, value)
        is_leaf = not isinstance(value, dict) or key == "hydra.sweeper.params" or ".settings." in key
        entries = {key: value} if is_leaf else cleaned_keys(value, f"{key}.")
        if twice := flat.keys() & entries.keys():
            raise InputError(f'the key "{twice.pop()}" is given twice; keep one')
        flat |= entries
    return flat


def nested(flat: Plain) -> Plain:
    """The reverse of `flat_keys`. Of two keys that overlap, the later wins."""
    config: Plain = {}
    for key, value in flat.items():
        *groups, name = key.split(".")
        node = config
        for group in groups:
            node[group] = dict(node[group]) if isinstance(node.get(group), dict) else {}
            node = node[group]
        node[name] = value
    return config
