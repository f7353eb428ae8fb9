"""Every kind of agent, and the one loader that makes agents from configs, from command lines and from live objects."""

import os
import re

from mnk.agents.alphabeta import AlphaBeta
from mnk.agents.base import Agent, Keys
from mnk.agents.expert import Expert
from mnk.agents.external.base import COMMON_KEYS
from mnk.agents.external.cs50 import Cs50
from mnk.agents.external.files import existing_file
from mnk.agents.external.modules import ARCHIVES, PYTHON_FILES
from mnk.agents.external.program import Program
from mnk.agents.external.python import CALL_KEYS, Live, Python, is_file_name
from mnk.agents.external.sources import CS50, interface_of
from mnk.agents.heuristic import Heuristic
from mnk.agents.ladder import LADDER
from mnk.agents.levels import Ai0, Ai1, Ai2
from mnk.agents.mcts import Mcts
from mnk.agents.perfect import Perfect
from mnk.agents.settings import split_settings, split_target
from mnk.support.errors import InputError, suggest
from mnk.support.values import choice

METHODS = (Ai0, Ai1, Ai2, Heuristic, AlphaBeta, Mcts, Expert, Perfect)  # from the weakest to the strongest
KINDS: dict[str, type[Agent]] = {kind.kind: kind for kind in (*METHODS, *LADDER, Python, Cs50, Program)}
RESERVED = [kind.kind for kind in METHODS]  # a user's agent may be called level1, as it could before there were levels
BUILT_IN = [name for name, kind in KINDS.items() if not kind.is_external]
EXTERNAL = [name for name, kind in KINDS.items() if kind.is_external]
OWN_NAME = "mine"


def make_agent(name: str, config: Keys) -> Agent:
    """The agent that `agents.NAME` describes. A user's agent is named by a key such as `python`; others by `kind`."""
    settings = {key: value for key, value in config.items() if value is not None}
    ways_in = [key for key in (*EXTERNAL, "kind") if key in settings]
    if len(ways_in) > 1:
        raise InputError(f'agent "{name}" has both {ways_in[0]} and {ways_in[1]}; keep one')
    if not ways_in and name not in BUILT_IN:
        raise InputError(
            f'agent "{name}" needs one of the keys {", ".join(EXTERNAL)} or kind, as in agents.{name}.kind=mcts; '
            f"for a built-in agent, {suggest(name, BUILT_IN)}"
        )
    kind = ways_in[0] if ways_in else name
    if kind in ("kind", "python"):
        word, given = split_settings(str(settings[kind]))
        settings[kind] = word
        if kind == "kind":
            kind, settings = choice(f"agents.{name}.kind", settings.pop("kind"), BUILT_IN), _lower(given) | settings
        else:
            kind, settings = _python_keys(name, given, settings)
    if name in RESERVED and kind != name:
        raise InputError(f'"{name}" is a built-in agent; give yours another name')
    return KINDS[kind].from_config(name, settings)


def _python_keys(name: str, given: Keys, keys: Keys) -> tuple[str, Keys]:
    """The kind and the keys of a Python agent, with the settings that were `given` in its one word."""
    module, target = split_target(keys["python"])
    if not isinstance(settings := keys.pop("settings", {}), dict):
        return "python", keys | {"settings": settings}
    settings = given | settings
    if "(" in target or "call" in keys:  # then settings are for us, and not for its code
        return "python", _lower(settings) | keys if settings.keys() <= {*CALL_KEYS, *COMMON_KEYS} else keys | {
            "settings": settings
        }
    is_source = is_file_name(module) and not module.lower().endswith(ARCHIVES)
    if not target and is_source and interface_of(existing_file(f"agents.{name}.python", module)) == CS50:
        return "cs50", {"cs50": keys.pop("python")} | settings | keys
    return "python", keys | {"settings": settings}


def _lower(settings: Keys) -> Keys:
    return {key.lower(): value for key, value in settings.items()}


def keys_of(text: str) -> Keys:
    """The keys under `agents.NAME` that one word stands for, such as `mcts:simulations=500` or `bot.py:choose`."""
    word, settings = split_settings(text)
    name = re.sub(r"\s", "", word).lower().removesuffix(":")
    if name in BUILT_IN:
        return {"kind": name, **_lower(settings)}
    if split_target(word)[1] or (
        word.lower().endswith((*PYTHON_FILES, *ARCHIVES)) and "protocol" not in _lower(settings)
    ):
        return {"python": word, "settings": settings}
    if os.sep in word or "/" in word or os.path.isfile(word):
        info = {key.partition(".")[2]: settings.pop(key) for key in list(settings) if key.lower().startswith("info.")}
        return {"command": [word], "info": info, **_lower(settings)}
    raise InputError(f'there is no agent "{text}"; {suggest(name, BUILT_IN)} (your own is written as bot.py:choose)')


def parse_agent(agent: object) -> Agent:
    """An agent from one word, or from a live function or object."""
    if isinstance(agent, str | os.PathLike):
        keys = keys_of(os.fspath(agent))
        return make_agent(keys.get("kind", OWN_NAME), keys)
    if callable(agent) or hasattr(agent, "choose") or hasattr(agent, "choose_many"):
        return Live(OWN_NAME, agent)
    raise InputError(f'an agent is a name such as "ai2" or "bot.py:choose", or a function or object, not {agent!r}')
