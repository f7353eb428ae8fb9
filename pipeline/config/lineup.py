"""Who plays whom: agents, entrants, matchups and the anchor of the ratings."""

import copy
import itertools
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from mnk.agents.base import Agent, Keys
from mnk.agents.entrants import expand, name_key, names_for, own_folders, picks_code
from mnk.agents.external.base import COMMON_KEYS
from mnk.agents.registry import BUILT_IN, OWN_NAME, RESERVED, keys_of, make_agent
from mnk.support.errors import InputError, suggest
from mnk.support.text import some
from pipeline.config.keys import ONE_WORD, Config
from pipeline.config.readers import MAX_SCENARIOS
from pipeline.stats import scale

Matchup = tuple[Agent, Agent]
LEVELS = ("ai0", "ai1", "ai2")
STUDY = ("ai1-vs-ai0", "ai2-vs-ai0", "ai2-vs-ai1")


@dataclass(frozen=True)
class Entrants:
    keys: dict[str, Keys] = field(default_factory=dict)  # by name
    absent: dict[str, str] = field(default_factory=dict)  # those of them that do not load, with the cause
    own_folders: dict[str, str] = field(default_factory=dict)  # of those that have a folder to themselves
    picked: list[str] = field(default_factory=list)  # those whose code a pattern chose, and not the user
    hanging: list[str] = field(default_factory=list)  # those that were withdrawn by their trial, before any pairing
    counts_by_pairing: bool = True  # or else their time-outs add up over the whole run

    def enter(self, name: str, keys_or_cause: Keys | str, is_picked: bool) -> None:
        self.absent.pop(name, None)
        if isinstance(keys_or_cause, str):
            self.keys[name], self.absent[name] = {}, keys_or_cause
        else:
            self.keys[name] = keys_or_cause
        if is_picked and name not in self.picked:
            self.picked.append(name)


@dataclass(frozen=True)
class Lineup:
    matchups: tuple[Matchup, ...]
    players: tuple[str, ...]
    anchor: str | None  # set for a tournament
    entrants: Entrants
    notes: tuple[str, ...]
    is_tournament: bool = field(compare=False)  # it has entrants, or a matchup with all


def _keys_or_cause(word: str) -> Keys | str:
    """An entrant's keys as a stored run holds them, or why it has none."""
    try:
        keys = keys_of(word)
        return json.loads(json.dumps(make_agent(keys.get("kind", OWN_NAME), keys).config()))
    except InputError as error:
        return str(error)


def find_entrants(config: Config, patterns: Iterable[str], earlier: Entrants | None = None) -> Entrants:
    """The `earlier` ones of a stored run keep their names and their order, and those that did not load try again."""
    found, words_by_name = copy.deepcopy(earlier) or Entrants(), dict[str, str]()
    known = {json.dumps(keys, sort_keys=True): name for name, keys in found.keys.items() if keys}
    for pattern in patterns:
        words = expand(pattern)
        if len(words) > MAX_SCENARIOS:
            raise InputError(f'entrants "{pattern}" matches {len(words):,} files; the limit is {MAX_SCENARIOS:,}')
        all_keys = list(map(_keys_or_cause, words))
        old_names = [known.get(json.dumps(keys, sort_keys=True)) for keys in all_keys]
        taken = [name for name, keys in found.keys.items() if keys and name not in old_names]
        like = config.entrants[0] if earlier and config.entrants and words == [pattern] else pattern
        names = names_for(words, like, map(name_key, [*config.agents, *taken]))
        for word, keys, old_name, new_name in zip(words, all_keys, old_names, names, strict=True):
            name = old_name or (f"{new_name} (new)" if found.keys.get(new_name) else new_name)
            words_by_name[name] = word
            found.enter(name, keys, is_picked=picks_code(like))
    for name, folder in own_folders(words_by_name, config.entrants or ()).items():
        if not earlier or name in earlier.absent or name not in earlier.keys:
            found.own_folders[name] = folder
    return found


def _own_keys(config: Keys) -> Keys:
    """An agent's keys as mnk knows them, in lower case.

    Beside Hydra's `_target_`, any other key is an argument of that class or function.
    """
    if "_target_" not in config:
        return {key.lower(): value for key, value in config.items()}
    path = str(config["_target_"])
    module, name = re.split(r"\.(?=[A-Z]|\w+$)|$", path, maxsplit=1)
    ours = {key: value for key, value in config.items() if key in (*COMMON_KEYS, "path")}
    settings = {key: value for key, value in config.items() if key not in ours and not re.fullmatch(r"_\w+_", key)}
    return {"python": f"{module}:{name}", "settings": settings.pop("settings", {}) | settings, **ours}


def _defined_agents(configs: Mapping[str, Keys]) -> dict[str, Agent]:
    """The built-in agents and those under `agents`, by their `name_key`."""
    merged: dict[str, tuple[str, Keys]] = {name: (name, {}) for name in RESERVED}
    for name, config in configs.items():
        if not re.fullmatch(r"\w+(-\w+)*", name, re.ASCII) or re.search(r"^all$|(^|[-_])vs([-_]|$)", name.lower()):
            raise InputError(f'"{name}" cannot name an agent; use letters, digits, "_" and "-", and not "vs" or "all"')
        keys = {ONE_WORD: config} if isinstance(config, str) else _own_keys(config or {})
        word = keys_of(str(keys.pop(ONE_WORD))) if ONE_WORD in keys else {}
        nested = {
            key: word[key] | keys[key]
            for key in word.keys() & keys.keys()
            if isinstance(word[key], dict) and isinstance(keys[key], dict)
        }
        merged.setdefault(name.lower(), (name, {}))[1].update(word | keys | nested)
    merged |= {name: (name, {}) for name in BUILT_IN if name not in merged}
    return {key: make_agent(name, config) for key, (name, config) in merged.items()}


def _named(text: str, agents: Mapping[str, Agent]) -> Agent:
    if ":" in text and name_key(text) not in agents:
        raise InputError(f'a matchup holds names; give "{text}" one, as in agents.mine={text} matchups=mine-vs-ai2')
    if (name := name_key(text)) not in agents:
        mend = f"{suggest(name, agents)} (define your own as in +agents.mine.python=bot.py:choose)"
        raise InputError(f'there is no agent "{text}"; {mend}')
    return agents[name]


def _expand(text: str, agents: Mapping[str, Agent], players: list[Agent]) -> tuple[list[Matchup], bool]:
    """The matchups that one entry stands for, and whether it drew on the players."""
    lowered = text.lower()
    sides = ["all", "all"] if lowered == "all" else re.split(r"[\s_–-]+vs\.?[\s_–-]+", lowered)
    sides = lowered.split("vs") if len(sides) == 1 else sides
    if len(sides) != 2 or not all(side.strip(" -") for side in sides):
        raise InputError(f'matchup "{text}" needs two agents, as in ai2-vs-ai1, or the word all')
    if "all" not in sides:
        return [(_named(sides[0], agents), _named(sides[1], agents))], False
    if sides == ["all", "all"]:
        pairs = ((later, earlier) for index, later in enumerate(players) for earlier in players[:index])
        matchups = list(itertools.islice(pairs, 10 * MAX_SCENARIOS))
    else:
        a_side, b_side = (players if side == "all" else [_named(side, agents)] for side in sides)
        matchups = [(a, b) for a, b in itertools.product(a_side, b_side) if a != b]
    if not matchups:
        raise InputError(f'matchup "{text}" needs two different players; add one, as in players=[ai0,ai2]')
    return matchups, True


def _against_the_levels(config: Config, agents: Mapping[str, Agent], entrants: Entrants) -> list[Matchup]:
    """Where the levels have no published ratings, they also play each other."""
    levels = [agents[name] for name in scale.LEVELS]
    named = (_named(name, agents) for name in (*(config.players or ()), *config.agents, *entrants.keys))
    rated = [agent for agent in dict.fromkeys(named) if agent.name not in scale.LEVELS] or [agents["heuristic"]]
    if (config.games or 0) < (least := scale.FIRST_GAMES * len(levels)) or any(level.is_external for level in levels):
        raise InputError(f"rating needs the built-in levels, and games={least} or more for each agent")
    neighbours = [] if all(map(scale.level_ratings, config.boards)) else list(zip(levels[1:], levels, strict=False))
    return [*itertools.product(rated, levels), *neighbours]


def _all_agents(config: Config, entrants: Entrants) -> dict[str, Agent]:
    agents = _defined_agents(config.agents)
    for name, keys in entrants.keys.items():
        agents[name_key(name)] = Agent(name) if name in entrants.absent else make_agent(name, keys)
    return agents


def _playable(matchups: Iterable[Matchup], absent: Mapping[str, str]) -> tuple[Matchup, ...]:
    """The different matchups in which both agents load."""
    playable = tuple(dict.fromkeys((a, b) for a, b in matchups if a.name not in absent and b.name not in absent))
    if not playable:
        name, cause = next(iter(absent.items()))
        raise InputError(f'too few entrants load for a game; "{name}", for one, does not: {cause}')
    return playable


def _anchor(config: Config, agents: Mapping[str, Agent], candidates: list[str], playing: set[str]) -> str | None:
    """The agent that ratings are measured from. Unless the config names it, it is the first candidate that plays."""
    if config.rating:
        return scale.LEVELS[0]
    if not config.anchor:
        return next((name for name in candidates if name in playing), None)
    if (anchor := _named(config.anchor, agents).name) not in playing:
        raise InputError(f'anchor "{anchor}" plays in no matchup; set anchor to an agent that does')
    return anchor


def _notes(config: Config, unused: Iterable[str], hurried: list[str]) -> tuple[str, ...]:
    notes = [f'"{name}" plays in no matchup; to use it, add matchups={name}-vs-all' for name in unused]
    if hurried:
        notes.append(f"the turn_time of {some(hurried, 4)} is cut to fit within move_timeout")
    if config.rating and (unrated := [str(board) for board in config.boards if not scale.level_ratings(board)]):
        notes.append(f"the levels have no published ratings on {some(unrated, 4)}, so this run rates them too")
    return tuple(notes)


def lineup(config: Config, entrants: Entrants) -> Lineup:
    as_given = _all_agents(config, entrants)
    agents = {key: agent.within(config.move_timeout) for key, agent in as_given.items()}
    hurried = [agent.name for key, agent in as_given.items() if agent != agents[key]]
    listed = config.players or (() if entrants.keys or config.rating else LEVELS)
    players = list(dict.fromkeys(_named(name, agents) for name in (*listed, *entrants.keys)))
    listed_names = tuple(_named(name, agents).name for name in listed)

    expanded = [_expand(text, agents, players) for text in config.matchups or (("all",) if entrants.keys else STUDY)]
    if config.rating:
        expanded = [(_against_the_levels(config, agents, entrants), True)]
    matchups = _playable(itertools.chain.from_iterable(found for found, _ in expanded), entrants.absent)
    playing = {agent.name for matchup in matchups for agent in matchup}
    draws_on_players = any(drew for _, drew in expanded)

    mentioned = [agents[name.lower()].name for name in config.agents]
    if not draws_on_players and listed != LEVELS:
        mentioned += [agent.name for agent in players]
    unused = [name for name in dict.fromkeys(mentioned) if name not in playing and name not in entrants.absent]

    is_tournament = draws_on_players or bool(entrants.keys)
    candidates = [agent.name for agent in players] if is_tournament else []
    if entrants.keys:  # an agent that is no entrant makes the better yardstick
        candidates = [*listed_names, *sorted(playing - entrants.keys.keys()), *candidates]
    anchor = _anchor(config, agents, candidates, playing)
    return Lineup(matchups, listed_names, anchor, entrants, _notes(config, unused, hurried), is_tournament)
