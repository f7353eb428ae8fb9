"""All that can be refused about a job before a folder is made or Ray starts."""

import itertools
from pathlib import Path

from mnk.agents.base import Agent, Keys
from mnk.agents.external.base import ExternalAgent
from mnk.agents.faults import Fault
from mnk.arena.loading import first_fault
from mnk.arena.openings import check_openings
from mnk.arena.scenario import STREAM_VERSION
from mnk.arena.timed_player import TimedPlayer
from mnk.arena.trials import keeps_hanging
from mnk.players import pool
from mnk.players.external import ExternalPlayer
from mnk.players.file_use import FileUse
from mnk.players.sandbox import walls
from mnk.support.errors import InputError
from mnk.support.machine import usable_cores
from mnk.support.threads import in_threads
from pipeline.config.keys import as_plain
from pipeline.config.settings import Settings
from pipeline.store.manifest import RunManifest

FIXED_KEYS = ("seed", "first", "opening_moves", "move_timeout", "memory_limit", "sandbox", "rating")
LEAST_LOADERS = 4  # an import that hangs holds one up
START_ANEW = "or start a new run"


def check_stream(stored: RunManifest) -> None:
    if stored.stream_version != STREAM_VERSION:
        raise InputError(
            f"the run was played with stream_version {stored.stream_version} and this mnk has {STREAM_VERSION}, so "
            "its games would differ; start a new run (mnk-report still reads this one)"
        )


def check_revision(agent: Agent, stored: RunManifest) -> None:
    if agent.name in stored.agents and (was := stored.agents[agent.name].get("revision", 1)) != agent.revision:
        raise InputError(
            f'agent "{agent.name}" was at revision {was} in this run, and this mnk has {agent.revision}, which plays '
            "other games; start a new run (mnk-report still reads this one)"
        )


def _change_of(agent: Agent, identity: Keys, stored: RunManifest) -> str | None:
    """How the agent differs from the one of its name in a stored run, if it does."""
    if isinstance(agent, ExternalAgent) and (path := stored.files.get(agent.name, FileUse()).changed_file(agent.files)):
        return f'"{path}" differs'
    earlier = stored.agents.get(agent.name) or identity
    changed = [key for key in earlier | identity if earlier.get(key) != identity.get(key)]
    if key := next((key for key in changed if key != "files"), None):
        return f"{key} was {earlier.get(key)} and is now {identity.get(key)}"
    return "its files differ" if changed else None


def check_unchanged(settings: Settings, stored: RunManifest) -> None:
    """Refuse, by name, anything that would mix other games into a stored run."""
    check_stream(stored)
    for key in FIXED_KEYS:
        was, now = (as_plain(getattr(config, key)) for config in (stored.keys, settings.config))
        if was != now:
            raise InputError(f"{key} cannot change in a stored run: it is {was}, not {now}; leave it out, {START_ANEW}")
    identities = settings.identities
    for name, agent in settings.agents.items():
        check_revision(agent, stored)
        if change := _change_of(agent, identities[name], stored):
            raise InputError(f'agent "{name}" has changed since the run began: {change}; restore it, {START_ANEW}')
    if not {scenario.id for scenario in settings.scenarios()} >= {entry.scenario_id for entry in stored.scenarios}:
        book = settings.config.openings or stored.keys.openings
        what = f'the openings ("{book}") differ' if book else "the players differ"
        if settings.secrets and not book:
            what = f"the values of {', '.join(settings.secrets)} differ"
        raise InputError(f"{what} from those that the run began with; restore them, {START_ANEW}")


def _try_loading(agent: ExternalAgent, settings: Settings) -> FileUse | Fault:
    pool.drop_outdated(agent)
    for board in settings.config.boards:
        with TimedPlayer(agent, board, settings.limits) as timed:
            # An entrant that hangs must not cost a time-out here too.
            if fault := timed.load() if agent.name in settings.lineup.entrants.keys else first_fault(timed):
                return fault
            assert isinstance(timed.player, ExternalPlayer)
            timed.player.note_files()
            uses = timed.player.file_uses
    return uses[-1] if uses else FileUse()


def load_agents(settings: Settings, working_folder: Path | None) -> dict[str, FileUse | Fault]:
    """For each user's agent, the files that it uses on loading, or why it does not load."""
    config = settings.config
    for agent in settings.agents.values():
        for board in config.boards:
            agent.check(board)
    for scenario in {scenario.board: scenario for scenario in settings.scenarios()}.values():
        check_openings(scenario)
    users = {name: agent for name, agent in settings.agents.items() if isinstance(agent, ExternalAgent)}
    if working_folder:
        users = {name: agent.working_in(working_folder) for name, agent in users.items()}
    if not users:
        return {}
    if any(agent.files.is_confined for agent in users.values()):
        walls.check_available()
    found = in_threads(lambda agent: _try_loading(agent, settings), users.values(), max(usable_cores(), LEAST_LOADERS))
    return dict(zip(users, found, strict=True))


def hanging_entrants(settings: Settings, stored: RunManifest | None, working_folder: Path | None) -> list[str]:
    """The entrants that always hang.

    Each is tried once, when it joins the run, so that it does not hold up every pairing.
    """
    entrants = settings.lineup.entrants
    new = [name for name in entrants.keys if name in settings.agents and not (stored and name in stored.agents)]
    if not (new and entrants.counts_by_pairing):
        return entrants.hanging

    def hangs(name: str) -> bool:
        agent = settings.agents[name].working_in(working_folder) if working_folder else settings.agents[name]
        is_tried = agent.is_external and not agent.concurrency
        return is_tried and all(keeps_hanging(agent, board, settings.limits) for board in settings.config.boards)

    return [*entrants.hanging, *itertools.compress(new, in_threads(hangs, new))]
