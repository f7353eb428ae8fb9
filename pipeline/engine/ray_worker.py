"""What a Ray worker runs. Tasks and results pass through Ray as bytes, so its driver needs none of our imports."""

import os
import pickle
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

HOME_VARIABLE, FOLDER_VARIABLE = "MNK_USER_HOME", "MNK_USER_FOLDER"
_unpacked: dict[tuple[str, str], Any] = {}


def _at_home(agent: Any, parcels: Mapping[str, Any], fetch: Callable[[Any], Any]) -> Any:
    """The agent with its files on this machine."""
    name = repr(getattr(agent, "files", None))
    if name not in parcels:
        return agent
    key = (name, parcels[name].hex())
    if key not in _unpacked:
        _unpacked[key] = agent.files.unpack(fetch(parcels[name]))
    return replace(agent, files=_unpacked[key])


def play(payload: bytes, parcels: Mapping[str, Any], fetch: Callable[[Any], Any]) -> bytes:
    if HOME_VARIABLE in os.environ:  # the private home was for Ray; users' agents expect the real one
        os.environ["HOME"] = os.environ["USERPROFILE"] = os.environ.pop(HOME_VARIABLE)
        os.chdir(os.environ.pop(FOLDER_VARIABLE))
    from pipeline.running.task import play_task

    task = pickle.loads(payload)
    if parcels:
        a, b = (_at_home(agent, parcels, fetch) for agent in task.scenario.agents)
        task = replace(task, scenario=replace(task.scenario, a=a, b=b))
    return pickle.dumps(play_task(task), pickle.HIGHEST_PROTOCOL)
