"""Plays games with a referee wherever the agents are, and turns their hangs and crashes into forfeits."""

import contextlib
import functools
import math
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mnk.agents import asking
from mnk.agents.base import Agent
from mnk.agents.external import guest, hosts
from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.batched import Batched
from mnk.agents.external.desk import BUSY, OVERRUNS, ROW, STOP, THINKING, Desk, new_status
from mnk.agents.external.faults import AgentFault
from mnk.agents.external.guest import Guest, player_for
from mnk.agents.external.modules import users_modules_hidden
from mnk.agents.external.randomness import GlobalRandom, callers_globals_kept
from mnk.agents.external.reading import FileUse
from mnk.arena import turns
from mnk.arena.referee import Referee, Seat, Stretch, forfeit
from mnk.arena.scenario import Scenario
from mnk.arena.tally import Tally, tally_log
from mnk.rules.games import LENGTH, A, B, Game
from mnk.rules.state import Player
from mnk.support.arrays import Log

# A group of batched games starts small, in case the agent is slow, and grows while it takes under this long.
FIRST_GROUP, GROUP_GROWTH, GROUP_SECONDS = 64, 4, 0.2
MAX_GROUP = 8192


def _play_stretch(scenario: Scenario, seat: Seat, log: Log, stretch: Stretch, is_batched: bool) -> bool:
    """Returns whether the games must be played again, for having used a global generator unseeded."""
    if is_batched:
        from mnk.arena.batched import play_group

        play_group(scenario, seat, log, stretch)
        return False
    Referee(scenario, seat).play(log, stretch)
    return bool(seat.globals and seat.globals.was_missed())


def _in_guest(
    here: Guest,
    scenario: Scenario,
    side: int,
    desk_folder: Path,
    shape: tuple[int, ...],
    stretch: Stretch,
    is_batched: bool,
) -> bool:
    desk, has_peer = Desk(desk_folder), scenario.agents[1 - side].is_external
    is_here = [own == side or not has_peer for own in (A, B)]
    players = [player_for(scenario.agents[own], scenario.board) if is_here[own] else None for own in (A, B)]
    with contextlib.suppress(turns.PeerGone), turns.meeting() if has_peer else contextlib.nullcontext() as peer:
        seat = Seat(players, desk.status, here.tell, here.globals, True, peer)
        return _play_stretch(scenario, seat, desk.log(shape), stretch, is_batched)
    return False


@functools.cache
def _warm_code(built_in: tuple[Agent, ...], is_batched: bool) -> None:
    with users_modules_hidden():
        if is_batched:
            from mnk.arena import batched

            batched.warm_up()
        for agent in built_in:
            agent.warm_up()


def _warm_up(_: Guest | None, scenario: Scenario, is_batched: bool) -> bool:
    """Compile or load the built-in code. Returns whether this process has any."""
    _warm_code(tuple(agent for agent in scenario.agents if not agent.is_external), is_batched)
    return "numba" in sys.modules


class _Round:
    """The games of one log, and how far they have got."""

    def __init__(self, log: Log, start: int, seconds: float) -> None:
        self.log, self.start, self.deadline = log, start, time.monotonic() + seconds
        self.openings = log[:, LENGTH].copy()
        self.status = new_status()
        self.faults: dict[int, AgentFault] = {}
        self.singly_until = 0  # batched games up to here are played alone, to find the one that ends a process

    @property
    def row(self) -> int:
        return int(self.status[ROW])

    def forfeit(self, side: int, fault: AgentFault) -> None:
        if self.row < len(self.log):
            forfeit(self.log[self.row], side)
            self.faults[self.row] = fault
            self.status[ROW] += 1


class Supervisor:
    """For one scenario. It keeps, in `uses`, the files that each user's agent was seen to use."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self._group = scenario, FIRST_GROUP
        self.uses: dict[hosts.Host, FileUse] = {}
        self.set_up_seconds = 0.0
        self._users = {side: agent for side, agent in enumerate(scenario.agents) if agent.is_external}
        # Beside a live agent the referee is in this process, and asks an agent in another for each move.
        self._hosted = {side: agent for side, agent in self._users.items() if isinstance(agent, ExternalAgent)}
        self._hosted = self._hosted if self._hosted == self._users else {}
        self._globals = GlobalRandom() if self._users else None

    @functools.cached_property
    def _players(self) -> list[Player]:
        board, limit = self.scenario.board, self.scenario.move_timeout
        return [
            asking.Asker(agent, board, limit) if isinstance(agent, ExternalAgent) else
            agent.player(board) if agent.is_external else player_for(agent, board, threading.get_ident())
            for agent in self.scenario.agents
        ]  # fmt: skip

    def prepare(self) -> None:
        """Load all that the games need. A fault in that is left for the first game to meet."""
        if not self._hosted:
            _warm_up(None, self.scenario, False)
        with self._hosts() as (playing, _, _):
            self._note_uses(playing)

    @contextlib.contextmanager
    def _hosts(self) -> Iterator[tuple[dict[int, hosts.Host], bool, tuple[int, AgentFault] | None]]:
        """The processes; whether their games are batched; and the side that failed to get ready, with its fault."""
        scenario, began, failure, is_batched = self.scenario, time.monotonic(), None, True
        with contextlib.ExitStack() as leases:
            playing = {side: leases.enter_context(hosts.lease(agent)) for side, agent in self._hosted.items()}
            try:
                for side in playing:  # a plain agent of a user's is promised one game at a time
                    is_batched &= asking.load(playing[side], scenario.board, scenario.move_timeout)
                for side in playing:
                    if playing[side].call(math.inf, _warm_up, scenario, is_batched):
                        playing[side].megabytes = hosts.COMPILED_MEGABYTES
            except AgentFault as fault:
                failure = side, fault
            self.set_up_seconds += time.monotonic() - began
            yield playing, is_batched, failure

    def _note_uses(self, playing: dict[int, hosts.Host]) -> None:
        for host in playing.values():
            with contextlib.suppress(AgentFault):
                self.uses[host] = host.call(hosts.set_up_limit(self.scenario.move_timeout), guest.file_use)

    def _stretch(self, games: _Round, is_batched: bool) -> Stretch:
        width = len(games.log) if not is_batched else 1 if games.row < games.singly_until else self._group
        rows = range(games.row, min(games.row + width, len(games.log)))
        games.status[STOP] = games.status[BUSY + A] = games.status[BUSY + B] = 0
        return Stretch(games.start, rows, games.openings, games.deadline - time.monotonic())

    def _play_here(self, games: _Round) -> None:
        is_batched = bool(self._users) and all(isinstance(self._players[side], Batched) for side in self._users)
        stretch, told = self._stretch(games, is_batched), dict[int, AgentFault]()

        def tell(row: int, fault: AgentFault) -> None:
            if len(told) < 2 * guest.TOLD_FAULTS:
                told[row] = fault

        log, status = games.log.copy(), games.status.copy()
        with callers_globals_kept() if self._users else contextlib.nullcontext():
            if not _play_stretch(
                self.scenario, Seat(self._players, status, tell, self._globals), log, stretch, is_batched
            ):
                games.log, games.status, games.faults = log, status, games.faults | told

    def _play_hosted(self, games: _Round) -> None:
        with self._hosts() as (playing, is_batched, failure):
            side, limit, stretch = A, hosts.set_up_limit(self.scenario.move_timeout), self._stretch(games, is_batched)
            try:
                if len(playing) > 1 and not failure:
                    address, side = playing[A].call(limit, turns.listen), B
                    playing[B].call(limit, turns.connect, address)
            except AgentFault as fault:
                failure = side, fault
            if failure:
                return games.forfeit(*failure)
            desk = next(iter(playing.values())).desk
            desk.log(games.log.shape)[:], desk.status[:] = games.log, games.status
            for side, host in playing.items():
                host.begin(_in_guest, self.scenario, side, desk.scratch, games.log.shape, stretch, is_batched)
            hosts.watch(playing, desk.status, self.scenario.move_timeout)
            ended = {side: host.answer for side, host in playing.items() if isinstance(host.answer, AgentFault)}
            for side in ended:  # if the referee itself failed, the agent has spoilt its process
                playing[side].close()
            if ended and is_batched and len(stretch.rows) > 1:
                games.singly_until, self._group = stretch.rows.stop, max(self._group // GROUP_GROWTH, 2)
            elif not any(host.answer is True for host in playing.values()):
                games.log, games.status = desk.log(games.log.shape).copy(), desk.status.copy()
                for host in playing.values():
                    games.faults |= host.told
                if ended:
                    games.forfeit(*next(iter(ended.items())))
            self._note_uses({side: host for side, host in playing.items() if side not in ended})

    def play(self, log: Log, start: int, seconds: float) -> tuple[Tally, Log]:
        """Play the games of an opened log, or at least a game or pair of them if `seconds` run out."""
        games, step = _Round(log, start, seconds), 1 + self.scenario.is_paired
        while games.row < len(log) and not (games.row and games.row % step == 0 and time.monotonic() >= games.deadline):
            began, row = time.monotonic() - self.set_up_seconds, games.row
            (self._play_hosted if self._hosted else self._play_here)(games)
            if games.row - row >= self._group and time.monotonic() - self.set_up_seconds - began < GROUP_SECONDS:
                self._group = min(self._group * GROUP_GROWTH, MAX_GROUP)
        log, status = games.log[: games.row], games.status.tolist()
        forfeits = [
            Game.from_row(start + row, log[row], fault.cause, fault.trace) for row, fault in games.faults.items()
        ]
        tally = tally_log(log, start, self.scenario.is_paired, tuple(status[THINKING : THINKING + 2]), forfeits)
        return replace(tally, overruns=tuple(map(int, status[OVERRUNS : OVERRUNS + 2]))), log
