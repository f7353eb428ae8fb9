"""The door: a composed config becomes `Settings`, or is refused with the cause and the mend."""

import os
import re
from collections.abc import Mapping
from typing import Any

from mnk.arena.scenario import MAX_GAMES, MAX_SEED
from mnk.rules.board import MAX_SIDE, as_board
from mnk.rules.games import FIRST_MOVERS
from mnk.support import values
from mnk.support.errors import InputError
from pipeline.config.lineup import lineup, listed
from pipeline.config.settings import EngineSettings, Settings
from pipeline.stats.precision import Precision
from pipeline.stats.sprt import Sprt
from pipeline.stats.stopping import StoppingRule

MAX_SCENARIOS = 10_000
MAX_ELO = 2000
LEAST_SHARE = 1e-15  # what the longest run can resolve
DEFAULT_MAX_TIME = 600.0
SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def _is_unset(value: Any) -> bool:
    return value is None or str(value).strip().lower() in ("none", "null")


def _count(key: str, value: Any, high: int) -> int | None:
    return None if _is_unset(value) else values.whole(key, value, 1, high)


def _precision(keys: Mapping[str, Any]) -> Precision:
    def share(name: str, example: str) -> float:
        return values.real(f"precision.{name}", keys[name], LEAST_SHARE, 1, example)

    return Precision(
        share("relative", "0.05 for 5%"),
        None if _is_unset(keys["absolute"]) else share("absolute", "0.01"),
        0.0 if _is_unset(keys["floor"]) or keys["floor"] == 0 else share("floor", "1e-4"),
        share("confidence", "0.95"),
    )


def _sprt(keys: Mapping[str, Any], notes: list[str]) -> Sprt | None:
    alpha, beta = (values.real(f"sprt.{name}", keys[name], LEAST_SHARE, 0.5, "0.05") for name in ("alpha", "beta"))
    if _is_unset(keys["elo0"]) and _is_unset(keys["elo1"]):
        if (alpha, beta) != (Sprt.alpha, Sprt.beta):
            notes.append("sprt.alpha and sprt.beta have no effect without sprt.elo0 and sprt.elo1")
        return None
    if _is_unset(keys["elo0"]) or _is_unset(keys["elo1"]):
        raise InputError("a sequential test needs both bounds, as in sprt.elo0=0 sprt.elo1=10")
    elo0, elo1 = (values.real(f"sprt.{name}", keys[name], -MAX_ELO, MAX_ELO, "10") for name in ("elo0", "elo1"))
    if elo0 >= elo1:
        raise InputError(f"sprt.elo1 ({elo1:g}) must be above sprt.elo0 ({elo0:g}), as in sprt.elo0=0 sprt.elo1=10")
    return Sprt(elo0, elo1, alpha, beta)


def _engine(keys: Mapping[str, Any]) -> EngineSettings:
    kind, address = keys["kind"], keys["address"]
    most = 10**6 if kind == "cluster" else max(64, 4 * (os.cpu_count() or 1))
    workers = _count("engine.workers", keys["workers"], most)
    if kind != "cluster":
        if address:
            raise InputError(f"engine.address has no effect with engine={kind}; add engine=cluster")
        return EngineSettings(kind, workers, None)
    address = (address or os.environ.get("RAY_ADDRESS", "")).strip()
    match = re.fullmatch(r"(?:[\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", address)
    if not match or int(match[1]) > 65535:
        given = f', not "{address}"' if address else " (or RAY_ADDRESS)"
        raise InputError(f"engine=cluster needs the head's HOST:PORT in engine.address{given}, as in head:6379")
    return EngineSettings(kind, workers, address)


def _max_time(value: Any, games: int | None) -> float | None:
    if str(value).strip().lower() == "auto":
        return None if games else DEFAULT_MAX_TIME
    return None if _is_unset(value) else values.seconds("max_time", value)


def _record(value: Any) -> int:
    word = str(value).strip().lower()
    if word == "all" or word in SWITCH or _is_unset(value):
        return MAX_GAMES if word == "all" or SWITCH.get(word) else 0
    return values.whole("record (unless it is all)", value, 0, MAX_GAMES)


def validate(config: Mapping[str, Any]) -> Settings:
    notes: list[str] = []
    names = [name for text in listed("boards", config["boards"]) for name in re.split(r"(?<=\d)\s+(?=\d)", text)]
    boards = tuple(dict.fromkeys(map(as_board, names)))
    move_timeout = values.seconds("move_timeout", config["move_timeout"])
    matchups, anchor = lineup(config, move_timeout, notes)
    if len(boards) * len(matchups) > MAX_SCENARIOS:
        raise InputError(
            f"{len(boards) * len(matchups):,} scenarios pass the limit of {MAX_SCENARIOS:,}; split the run"
        )
    rule = StoppingRule(
        _count("games", config["games"], MAX_GAMES), _sprt(config["sprt"], notes), _precision(config["precision"])
    )
    if rule.games and rule.sprt:
        notes.append("games overrules the sequential test; for a verdict, add games=null")
    first = values.choice("first", config["first"], FIRST_MOVERS)
    opening = config["opening_moves"]
    opening = 0 if _is_unset(opening) else values.whole("opening_moves", opening, 0, MAX_SIDE**2)
    batch_size = _count("batch_size", config["batch_size"], MAX_GAMES)
    if opening:
        if rule.games and rule.games % 2:
            raise InputError(f"with opening_moves, games are played in pairs; use games={rule.games + 1}")
        if first != "random":
            notes.append("first has no effect with opening_moves: each side starts one game of every pair")
        first, batch_size = "random", batch_size and max(batch_size // 2 * 2, 2)
    exact = str(config["exact"]).strip().lower()
    return Settings(
        boards=boards,
        matchups=matchups,
        anchor=anchor,
        first=first,
        opening_moves=opening,
        seed=values.whole("seed", config["seed"], 0, MAX_SEED),
        rule=rule,
        max_time=_max_time(config["max_time"], rule.games),
        move_timeout=move_timeout,
        exact=SWITCH[exact] if exact in SWITCH else values.choice("exact", exact, ("auto", "true", "false")),
        record=_record(config["record"]),
        batch_size=batch_size,
        engine=_engine(config["engine"]),
        notes=tuple(notes),
    )
