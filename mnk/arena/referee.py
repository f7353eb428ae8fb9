"""The referee: it owns the games of a scenario, asks each side in turn, and writes the moves down."""

import contextlib
import math
import threading
import time
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mnk.agents.external.base import ExternalAgent
from mnk.agents.faults import Fault
from mnk.arena.keeping_player import timed_player
from mnk.arena.kept_answers import KeptAnswers
from mnk.arena.scenario import Scenario
from mnk.arena.tally import FORFEIT_EXAMPLES, Tally, tally_log
from mnk.players.external import ExternalPlayer
from mnk.players.file_use import FileUse
from mnk.players.randomness import GameRandom, Seed, seed_from
from mnk.rules.board import State
from mnk.rules.games import DRAW, FAULT, FIRST, LENGTH, MOVES, OUTCOME, A, B, FaultKind, Game
from mnk.rules.memo import start_of
from mnk.support.arrays import Log
from mnk.support.machine import usable_cores

if TYPE_CHECKING:
    from mnk.arena.groups import Group

MOST_TIMEOUTS = 3  # in one pairing, after which an entrant or a submission is withdrawn from it
WITHDRAWN = Fault(FaultKind.WITHDRAWN, f"withdrawn after {MOST_TIMEOUTS} time-outs")
# A group of batched games starts small, in case the agent is slow, and grows while it takes under this long.
GROUP_GROWTH, GROUP_SECONDS, MAX_GROUP = 8, 0.2, 4096
CORES = threading.Semaphore(usable_cores())


class Referee:
    """Play inside `with`. A side that has no time-outs left forfeits every further game without playing it."""

    def __init__(
        self,
        scenario: Scenario,
        timeouts_left: tuple[float, ...] = (math.inf, math.inf),
        first_group: int = 1,
        kept: Mapping[int, KeptAnswers] | None = None,
    ) -> None:
        """`kept` has, by side, the answers of an agent whose answers are kept."""
        self.scenario, self._timeouts_left = scenario, list(timeouts_left)
        self._players = [
            timed_player(agent, scenario.board, scenario.limits, (kept or {}).get(side))
            for side, agent in enumerate(scenario.agents)
        ]
        self._start, self._key = start_of(scenario.board), scenario.keys[0].tolist()
        self._load_faults: dict[int, Fault] = {}  # which the next game is to meet
        self._group, self._max_group = min(first_group, MAX_GROUP), MAX_GROUP
        self.is_batched = False
        self._forfeits: list[Game] = []  # the first few of each side and kind
        self._forfeit_counts: Counter[tuple[int, FaultKind]] = Counter()

        # Against an agent that waits, many games are under way. The other side takes a core before its clock starts.
        waits = [bool(agent.concurrency) for agent in scenario.agents]
        self._thinker = waits.index(False) if waits.count(True) == 1 else None
        is_live = [timed.is_live for timed in self._players]
        in_process = [isinstance(agent, ExternalAgent) for agent in scenario.agents]
        self._share_globals = all(is_live)
        # The two processes of a game get different seeds for their global generators.
        self._globals_seeds = [self._key[0] << 64, self._key[0] << 64 | all(in_process) << 63]
        # Against a live function, an agent in a process is seeded for each move from its side's stream.
        self._move_seeders = {side: GameRandom() for side in (A, B) if in_process[side] and is_live[1 - side]}

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as held:
            if not self.scenario.is_compiled and all(self._timeouts_left):
                for side, timed in enumerate(self._players):
                    if fault := held.enter_context(timed).load():
                        self._load_faults[side] = fault
                users = [timed.player for timed in self._players if timed.agent.is_external]
                # A user's plain agent is promised one game at a time.
                self.is_batched = bool(users) and all(user.is_batched for user in users) and not self._move_seeders
            self._held = held.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._held.__exit__(*error)

    @property
    def waiting_agents(self) -> list[str]:
        """The names of those that mostly wait, and have no `concurrency`."""
        return [timed.agent.name for timed in self._players if timed.mostly_waits]

    def file_uses(self) -> list[tuple[str, FileUse]]:
        """The files that each user's agent was seen to use, by its name."""
        players = [timed.player for timed in self._players if isinstance(timed.player, ExternalPlayer)]
        for player in players:
            player.note_files()
        return [(player.agent.name, use) for player in players for use in player.file_uses]

    def play(self, log: Log, start: int, seconds: float) -> tuple[Tally, Log]:
        """Play the games of an opened log, or at least a game or pair of them if `seconds` run out."""
        deadline, played, step = time.monotonic() + seconds, 0, 1 + self.scenario.is_paired
        items, width = log.reshape(-1).data, log.shape[1]  # a memoryview's items are far quicker to reach
        while played < len(log):
            if not all(self._timeouts_left):
                self._forfeit_all(log[played:], start + played, self._timeouts_left.index(0))
                played = len(log)
            elif self._load_faults:
                self._forfeit(log[played], start + played, *self._load_faults.popitem())
                played += 1
            elif self.is_batched:
                played += self._play_group(log[played : played + self._group], start + played)
            else:
                self._play_game(items[played * width : (played + 1) * width], start + played)
                played += 1
            if played and played % step == 0 and time.monotonic() >= deadline:
                break
        return self._tally(log[:played], start), log[:played]

    def advance(self, group: "Group", seconds: float, cuts: Collection[int]) -> list[tuple[int, Tally, Log]]:
        """Play on in a group for about so long. Returns the runs of games that ended, each with its first number."""
        group.play(self._players, time.monotonic() + seconds)
        finished = []
        for rows in group.take_finished(cuts):
            for row in sorted(group.faults.keys() & rows):
                self._forfeit(group.log[row], group.start + row, *group.faults[row])
            log, start = group.log[rows.start : rows.stop], group.start + rows.start
            finished.append((start, self._tally(log, start), log))
        return finished

    def _tally(self, log: Log, start: int) -> Tally:
        a, b = (timed.take_usage() for timed in self._players)
        counts_distinct = not (self.scenario.varies or self.scenario.is_paired)
        tally = tally_log(log, start, self.scenario.is_paired, self._forfeits, counts_distinct)
        self._forfeits, self._forfeit_counts = [], Counter()
        return replace(
            tally,
            seconds=(a.seconds, b.seconds),
            overruns=(a.overruns, b.overruns),
            peak_memory=(a.peak_memory, b.peak_memory),
            retries=(a.retries, b.retries),
            cost=(a.cost, b.cost),
        )

    def _forfeit(self, row: Any, number: int, side: int, fault: Fault) -> None:
        row[OUTCOME], row[FAULT] = 1 - side, fault.kind
        self._forfeit_counts[side, fault.kind] += 1
        if self._forfeit_counts[side, fault.kind] <= FORFEIT_EXAMPLES:
            self._forfeits.append(Game.from_row(number, np.asarray(row), fault.cause, fault.trace, fault.cell))
        if fault.kind == FaultKind.TIMEOUT:
            self._timeouts_left[side] -= 1

    def _forfeit_all(self, log: Log, start: int, side: int) -> None:
        log[:, OUTCOME], log[:, FAULT] = 1 - side, FaultKind.WITHDRAWN
        self._forfeit(log[0], start, side, WITHDRAWN)

    def _seed(self, side: int, number: int, seeds_globals: bool) -> Seed:
        seeds_globals = seeds_globals and self._players[side].agent.is_external
        if self.scenario.has_common_dice:  # A starts the even games
            side, number = side ^ (number & 1), number // 2
        return self._key[0], self._key[1], side, number, self._globals_seeds[side] + number if seeds_globals else None

    def _play_game(self, row: Any, number: int) -> None:
        """Play on from the opening in a row of the log, and write the moves and the outcome there."""
        state, moves = self._start, row[MOVES : MOVES + row[LENGTH]].tolist()
        for cell in moves:
            state = state.play_cell(cell)
        side = row[FIRST] ^ (len(moves) & 1)
        seeds = self._begin_game(number, side)
        while True:
            cell = self._ask(side, state, moves, seeds.pop(side, None))
            if isinstance(cell, Fault):
                row[LENGTH] = len(moves)
                self._forfeit(row, number, side, cell)
                return
            row[MOVES + len(moves)] = cell
            moves.append(cell)
            state = state.play_cell(cell)
            if state.is_over:
                row[LENGTH], row[OUTCOME] = len(moves), side if state.winner else DRAW
                return
            side = 1 - side

    def _begin_game(self, number: int, first_side: int) -> dict[int, Seed]:
        """Tell the players of a new game. Returns the seed that each side gets with its first question."""
        for timed in self._players:
            timed.new_game(number)
        for side, seeder in self._move_seeders.items():
            seeder.seed(self._seed(side, number, False))
        return {
            first_side: self._seed(first_side, number, True),
            1 - first_side: self._seed(1 - first_side, number, not self._share_globals),
        }

    def _ask(self, side: int, state: State, moves: list[int], seed: Seed | None) -> int | Fault:
        timed = self._players[side]
        if side in self._move_seeders:
            return timed.answer(state, moves, seed_from(self._move_seeders[side].generator.random()))
        if side == self._thinker:
            with CORES:
                return timed.move(state, moves, seed)
        return timed.move(state, moves, seed)

    def _play_group(self, log: Log, start: int) -> int:
        """Play games side by side, and return how many count: none, if they must be played again one at a time."""
        from mnk.arena.groups import Group

        began, counts_timeouts = time.monotonic(), min(self._timeouts_left) < math.inf
        if min(self._timeouts_left) < MOST_TIMEOUTS:
            self._max_group = 1
        for timed in self._players:
            timed.new_game(start)
        group = Group(self.scenario, log.copy() if counts_timeouts else log, start)
        group.play(self._players, stops_at_hang=counts_timeouts)
        if counts_timeouts and len(log) > 1 and group.has_hung:
            self._group = self._max_group = 1
            return 0
        log[:] = group.log
        for row, (side, fault) in sorted(group.faults.items()):
            self._forfeit(log[row], start + row, side, fault)
        is_quick = len(log) == self._group and time.monotonic() - began < GROUP_SECONDS and not group.faults
        self._group = min(self._group * GROUP_GROWTH if is_quick else self._group, self._max_group)
        return len(log)
