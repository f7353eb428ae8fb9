"""Who plays whom: agents, matchups and the anchor of the ratings."""

import itertools
import re
from collections.abc import Mapping
from typing import Any

from mnk.agents.base import Agent
from mnk.agents.registry import BUILT_IN, make_agent
from mnk.support.errors import InputError, suggest

Matchup = tuple[Agent, Agent]


def listed(key: str, value: Any) -> list[str]:
    """One item or several, as a list or as text with commas."""
    items = value if isinstance(value, list) else [value]
    texts = [part.strip() for item in items if item is not None for part in re.split("[,;]", str(item)) if part.strip()]
    if not texts:
        raise InputError(f"{key} is empty; name at least one")
    return texts


def defined_agents(configs: Mapping[str, Any]) -> dict[str, Agent]:
    """The built-in agents and those under `agents`, by their names in lower case."""
    merged: dict[str, tuple[str, dict[str, Any]]] = {name: (name, {}) for name in BUILT_IN}
    for name, config in configs.items():
        if not re.fullmatch(r"\w+(-\w+)*", name, re.ASCII) or re.search(r"^all$|(^|[-_])vs([-_]|$)", name.lower()):
            raise InputError(f'"{name}" cannot name an agent; use letters, digits, "_" and "-", and not "vs" or "all"')
        merged.setdefault(name.lower(), (name, {}))[1].update(config or {})
    return {key: make_agent(name, config) for key, (name, config) in merged.items()}


def _named(text: str, agents: Mapping[str, Agent]) -> Agent:
    name = re.sub(r"\s", "", text).lower()
    if name not in agents:
        mend = f"{suggest(name, agents)} (define your own as in +agents.mine.python=bot.py:choose)"
        raise InputError(f'there is no agent "{text}"; {mend}')
    return agents[name]


def _expand(text: str, agents: Mapping[str, Agent], players: Any) -> tuple[list[Matchup], list[Agent]]:
    """The matchups that one entry stands for, and the players if it drew on them."""
    lowered = text.lower()
    sides = ["all", "all"] if lowered == "all" else re.split(r"[\s_–-]+vs\.?[\s_–-]+", lowered)
    sides = lowered.split("vs") if len(sides) == 1 else sides
    if len(sides) != 2 or not all(side.strip(" -") for side in sides):
        raise InputError(f'matchup "{text}" needs two agents, as in ai2-vs-ai1, or the word all')
    if "all" not in sides:
        return [(_named(sides[0], agents), _named(sides[1], agents))], []
    field = list(dict.fromkeys(_named(name, agents) for name in listed("players", players)))
    if sides == ["all", "all"]:
        matchups = [(later, earlier) for index, later in enumerate(field) for earlier in field[:index]]
    else:
        a_side, b_side = (field if side == "all" else [_named(side, agents)] for side in sides)
        matchups = [(a, b) for a, b in itertools.product(a_side, b_side) if a != b]
    if not matchups:
        raise InputError(f'matchup "{text}" needs two different players; add one, as in players=[ai0,ai2]')
    return matchups, field


def lineup(config: Mapping[str, Any], move_timeout: float, notes: list[str]) -> tuple[tuple[Matchup, ...], str | None]:
    """The matchups and the anchor's name."""
    agents = {name: agent.within(move_timeout) for name, agent in defined_agents(config["agents"]).items()}
    expanded = [_expand(text, agents, config["players"]) for text in listed("matchups", config["matchups"])]
    matchups = tuple(dict.fromkeys(matchup for found, _ in expanded for matchup in found))
    field = [player for _, players in expanded for player in players]
    playing = {agent for matchup in matchups for agent in matchup}
    mentioned = [agents[name.lower()] for name in config["agents"]]
    if not field and config["players"] != ["ai0", "ai1", "ai2"]:
        mentioned += [_named(name, agents) for name in listed("players", config["players"])]
    for agent in dict.fromkeys(mentioned):
        if agent not in playing:
            notes.append(f'"{agent.name}" plays in no matchup; to use it, add matchups={agent.name}-vs-all')
    anchor = _named(config["anchor"], agents) if config["anchor"] else field[0] if field else None
    if anchor and anchor not in playing:
        raise InputError(f'anchor "{anchor.name}" plays in no matchup; set anchor to an agent that does')
    return matchups, anchor.name if anchor else None
