"""Every kind of agent, and the one loader that makes agents from configs and from command lines."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mnk.agents.alphabeta import AlphaBeta
from mnk.agents.base import Agent
from mnk.agents.external.cs50 import Cs50
from mnk.agents.external.gomocup import Gomocup
from mnk.agents.external.python import Python
from mnk.agents.heuristic import Heuristic
from mnk.agents.levels import Ai0, Ai1, Ai2
from mnk.agents.mcts import Mcts
from mnk.agents.perfect import Perfect
from mnk.support.errors import InputError, suggest
from mnk.support.values import choice

KINDS: dict[str, type[Agent]] = {
    kind.kind: kind for kind in (Ai0, Ai1, Ai2, Heuristic, AlphaBeta, Mcts, Perfect, Python, Cs50, Gomocup)
}
BUILT_IN = [name for name, kind in KINDS.items() if not kind.is_external]
EXTERNAL = [name for name, kind in KINDS.items() if kind.is_external]


def make_agent(name: str, config: Mapping[str, Any]) -> Agent:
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
    if kind == "kind":
        kind = choice(f"agents.{name}.kind", settings.pop("kind"), BUILT_IN)
    if name in BUILT_IN and kind != name:
        raise InputError(f'"{name}" is a built-in agent; give yours another name')
    return KINDS[kind].from_config(name, settings)


def parse_agent(text: str) -> Agent:
    """An agent from one word: `ai2`, `mcts:simulations=500`, `bot.py:choose`, a CS50 `file.py` or an engine."""
    if not isinstance(text, str):
        raise InputError(f'an agent is given by name, such as "ai2" or "bot.py:choose", not {text!r}')
    text = text.strip()
    name, _, settings = re.sub(r"\s", "", text).lower().partition(":")
    if name in BUILT_IN and ("=" in settings or not settings):
        return make_agent(name, dict(pair.partition("=")[::2] for pair in settings.split(",") if pair))
    if re.search(r".:[\w.]+$", text):
        return make_agent("mine", {"python": text})
    if text.lower().endswith(".py"):
        return make_agent("mine", {"cs50": text})
    if os.sep in text or Path(text).is_file():
        return make_agent("mine", {"command": [text]})
    raise InputError(f'there is no agent "{text}"; {suggest(name, BUILT_IN)} (your own is written as bot.py:choose)')
