"""Which games to hand out next, and how many at once. Nothing here can change a count."""

import heapq
import math
import statistics
from collections import Counter, deque
from dataclasses import dataclass, replace

from mnk.arena.batch import Batch
from mnk.arena.scenario import Scenario
from mnk.rules.games import DRAW, MOVES, A, B
from pipeline.config.lineup import Entrants
from pipeline.config.settings import Settings
from pipeline.running.entrant_order import EntrantOrder, round_end
from pipeline.running.forecast import Cost
from pipeline.running.speeds import AgentSpeeds
from pipeline.running.task import PlayedTask, Task
from pipeline.store.ledger import Ledger

TASK_SECONDS = 0.5  # long beside the millisecond that a task costs, and short beside a person's patience
TASK_SECONDS_PER_WORKER = 0.003  # with many workers tasks grow, so that the driver keeps up
SET_UP_MULTIPLE, LONGEST_TASK_SECONDS = 4, 5.0  # they also grow while workers keep having to load agents
FIRST_TASK_SECONDS = 0.1
SHORTEST_SHARE = 0.02  # of the usual task: any less, and the overhead outweighs the play
MAX_BATCHES_A_TASK = 256
MAX_RECORDED_BYTES = 1 << 23  # in one task
TRUSTED_GROWTH = 16  # a forecast is followed up to this many times the games that it rests on
GUESSED_SPEED = 32.0  # games a second, before any is known; a task that finds them slower returns early
TILE = 8  # matchups go in blocks of this many agents a side, so that a worker's kept processes are used again


@dataclass
class ScenarioProgress:
    scenario: Scenario
    ledger: Ledger
    record: int  # its games below this number are kept
    batch_size: int | None
    place: int  # in the order of first tasks
    unassigned: list[tuple[int, int]]  # a heap of ranges
    needed: int
    speed: float | None = None  # games a second on one worker, lately
    measured: float = 0.0  # seconds of play so far
    played: int = 0  # in those
    charged: float = 0.0  # seconds of work received or under way
    is_queued: bool = False

    def __post_init__(self) -> None:
        self.began_at = self.ledger.games
        self.sure_to_count = self.ledger.rule.sure_to_count(self.ledger.tally) if self.scenario.concurrency else 0

    @property
    def horizon(self) -> int:
        """The games that will very likely count."""
        ledger = self.ledger
        may_fail = ledger.games == sum(ledger.tally.forfeits) and not (
            self.scenario.is_compiled or ledger.rule.plays_all
        )
        if ledger.rule.games and not may_fail:
            return self.needed
        trusted = TRUSTED_GROWTH * ledger.games if ledger.checkpoints else 0
        return min(self.needed, ledger.rule.next_rung(trusted))

    @property
    def is_ahead(self) -> bool:
        return self.unassigned[0][0] >= self.horizon

    @property
    def planned_speed(self) -> float:
        compiled = 3e8 / self.scenario.board.size**1.25  # a fit to the kernels' measured speeds
        return self.speed or (compiled if self.scenario.is_compiled else GUESSED_SPEED)


def _whole_pairs(batch_size: int | None, scenario: Scenario) -> int | None:
    return max(batch_size // 2 * 2, 2) if batch_size and scenario.is_paired else batch_size


class Schedule:
    """Shares time fairly: the next task goes to the scenario that has had the least."""

    def __init__(
        self,
        settings: Settings,
        scenarios: list[Scenario],
        ledgers: dict[str, Ledger],
        records: dict[str, int],
        sample_seconds: float = 0,
    ) -> None:
        """With `sample_seconds`, each scenario is only played for about so long, to learn its cost."""
        self._sample_seconds, self._sampled = sample_seconds, list[ScenarioProgress]()
        self._speeds, self._loaded = AgentSpeeds(), set[str]()
        tiles = {name: number // TILE for number, name in enumerate(settings.agents)}
        scenarios = sorted(scenarios, key=lambda scenario: (tiles[scenario.a.name], tiles[scenario.b.name]))
        self.order = EntrantOrder(Entrants() if sample_seconds else settings.lineup.entrants, scenarios, ledgers)
        self.open = {
            scenario.id: ScenarioProgress(
                scenario,
                ledger,
                records[scenario.id],
                _whole_pairs(settings.config.batch_size, scenario),
                place,
                ledger.missing(),
                ledger.games_needed(),
            )
            for place, scenario in enumerate(scenarios)
            if not (ledger := ledgers[scenario.id]).stop_reason
        }
        self.loading: list[Task] = []  # those in flight that only load agents
        self._queue: list[tuple[float, int, str]] = []
        self._ahead: dict[str, ScenarioProgress] = {}  # those with all their likely games handed out
        self._charges: dict[tuple[str, int], float] = {}
        self._set_up = 0.0  # seconds, in a recent task
        self._paused: deque[Task] = deque()
        self._waiting = [progress for progress in self.open.values() if progress.scenario.concurrency]
        self._under_way = Counter[str]()  # the games of each agent that waits
        for progress in self.open.values():
            self._enqueue(progress)

    def _enqueue(self, progress: ScenarioProgress) -> None:
        self._ahead.pop(progress.scenario.id, None)
        if progress.ledger.stop_reason or not progress.unassigned or progress.is_queued:
            return
        if progress.scenario.concurrency or not self.order.may_play(progress.scenario):
            return
        if progress.is_ahead:
            self._ahead[progress.scenario.id] = progress
        else:
            progress.is_queued = True
            heapq.heappush(self._queue, (progress.charged, progress.place, progress.scenario.id))

    def _next_scenario(self, is_idle: bool) -> ScenarioProgress | None:
        while self._queue:
            if progress := self.open.get(heapq.heappop(self._queue)[2]):
                progress.is_queued = False
                return progress
        # Rather than wait for a checkpoint, an idle worker plays games that may turn out not to count.
        near = (ahead for ahead in self._ahead.values() if ahead.unassigned[0][0] < 4 * ahead.horizon)
        return min(near, key=lambda ahead: ahead.charged, default=None) if is_idle else None

    def next_task(self, workers: int, is_idle: bool, seconds_left: float) -> Task | None:
        if self._paused:
            return self._paused.popleft()
        if not (progress := self._next_scenario(is_idle)):
            return None
        if all(agent.name in self._loaded for agent in progress.scenario.agents) or self._is_forfeited(progress):
            task = self._games_of(progress, workers, seconds_left)
        else:
            self.loading.append(task := Task(progress.scenario))
        self.order.sent(task.scenario)
        may_wait = not task.ranges and (task.cpus, task.gpus) != (1, 0)  # for a node, and then one such task is enough
        if not (may_wait or self._sample_seconds):
            self._enqueue(progress)
        return task

    def next_waiting_task(self) -> Task | None:
        """A task of one game or pair with an agent that has `concurrency`.

        Its answers are dear, so the game must count.
        """

        def may_begin(progress: ScenarioProgress) -> bool:
            agents = (agent for agent in progress.scenario.agents if agent.concurrency)
            if any(self._under_way[agent.name] >= agent.concurrency for agent in agents) or not progress.unassigned:
                return False
            if self._sample_seconds:
                return progress.unassigned[0][0] == progress.began_at
            return progress.scenario.id in self.open and progress.unassigned[0][0] < progress.sure_to_count

        if not (ready := list(filter(may_begin, self._waiting))):
            return None
        progress = min(ready, key=lambda progress: progress.unassigned[0][0])
        scenario = progress.scenario
        self._under_way.update({agent.name for agent in scenario.agents})
        return Task(scenario, self._take(progress, 2 if scenario.is_paired else 1), math.inf, progress.record)

    def _is_forfeited(self, progress: ScenarioProgress) -> bool:
        return not all(self.order.timeouts_left(progress.scenario))

    def _games_of(self, progress: ScenarioProgress, workers: int, seconds_left: float) -> Task:
        scenario = progress.scenario
        usual = max(
            TASK_SECONDS, TASK_SECONDS_PER_WORKER * workers, min(SET_UP_MULTIPLE * self._set_up, LONGEST_TASK_SECONDS)
        )
        fair = max(seconds_left, 0) * min(workers / len(self.open), 1) / 2
        if self._sample_seconds:
            fair = self._sample_seconds
        elif not progress.played and len(self.open) > 4 * workers:  # so that all are soon timed, for the forecast
            fair = min(fair, FIRST_TASK_SECONDS)
        if not progress.speed and not scenario.is_compiled and (seconds := self._speeds.seconds_a_game(scenario)):
            progress.speed = 1 / max(seconds, 1e-7)
        ranges = self._take(progress, self._size(progress, workers, min(usual, fair)))
        self._charges[scenario.id, ranges[0][0]] = charge = (ranges[-1][1] - ranges[0][0]) / progress.planned_speed
        progress.charged += charge
        samples = tuple(outcome for outcome in (A, B, DRAW) if not progress.ledger.tally.outcomes[outcome])
        seconds = min(LONGEST_TASK_SECONDS if progress.batch_size else 4 * usual, fair)
        timeouts_left = self.order.timeouts_left(scenario)
        return Task(scenario, ranges, seconds, progress.record, samples, timeouts_left, progress.batch_size or 1)

    def _size(self, progress: ScenarioProgress, workers: int, seconds: float) -> int:
        start, speed = progress.unassigned[0][0], progress.planned_speed
        # Towards the end tasks shrink, so that all workers finish together.
        pieces = max(2 * workers / len(self.open), 1)
        size = min(
            speed * seconds, max(math.ceil((progress.horizon - start) / pieces), speed * seconds * SHORTEST_SHARE)
        )
        if batch_size := progress.batch_size:
            size = batch_size * min(max(size // batch_size, 1), MAX_BATCHES_A_TASK)
        if start < progress.record:
            most = MAX_RECORDED_BYTES // (2 * (MOVES + progress.scenario.board.size))
            size = size if progress.record - start <= most else min(size, most)
        step = 2 if progress.scenario.is_paired else 1
        return max(int(size) // step, 1) * step

    def _take(self, progress: ScenarioProgress, games: int) -> tuple[tuple[int, int], ...]:
        start, end = heapq.heappop(progress.unassigned)
        while progress.unassigned and progress.unassigned[0][0] == end:
            end = heapq.heappop(progress.unassigned)[1]
        stop, ranges, rule = min(start + games, end), [], progress.ledger.rule
        if self.order.accounts_of(progress.scenario):  # an entrant must play no game that may turn out not to count
            stop = min(stop, round_end(start), rule.games or rule.next_checkpoint(start))
        if stop < end:
            heapq.heappush(progress.unassigned, (stop, end))
        while start < stop:
            cut = min(stop, rule.next_checkpoint(start), start + (progress.batch_size or games))
            ranges.append((start, cut))
            start = cut
        return tuple(ranges)

    def accept(self, task: Task, result: PlayedTask) -> list[Batch]:
        """Enter a result in its ledger, and return the batches worth storing."""
        if task.ranges:
            kept = self._enter(task, result)
        else:
            kept = []
            self.loading.remove(task)
            self._loaded.update(agent.name for agent in task.scenario.agents)
        for scenario_id in [task.scenario.id, *self.order.returned(task.scenario)]:
            if scenario_id in self.open:
                self._enqueue(self.open[scenario_id])
        return kept

    def _enter(self, task: Task, result: PlayedTask) -> list[Batch]:
        self._speeds.note(task.scenario, result)
        charge = self._charges.pop((task.scenario.id, task.ranges[0][0]), 0.0)
        if task.scenario.concurrency:
            self._under_way.subtract({agent.name for agent in task.scenario.agents})
        self._set_up = (self._set_up + result.set_up_seconds) / 2
        if not (progress := self.open.get(task.scenario.id)):
            return []
        kept = [batch for batch in result.batches if progress.ledger.add(batch)]
        reached, stop = result.groups_end or result.batches[-1].stop, task.ranges[-1][1]
        if reached < stop:
            heapq.heappush(progress.unassigned, (reached, stop))
        if result.paused:
            ranges = tuple((start, min(end, reached)) for start, end in task.ranges if start < reached)
            self._paused.append(replace(task, ranges=ranges, paused=result.paused))
        speed = result.games / max(result.seconds, 1e-6)
        progress.speed = math.sqrt(progress.speed * speed) if progress.speed and progress.measured > 1 else speed
        progress.measured, progress.played = progress.measured + result.seconds, progress.played + result.games
        progress.charged += result.seconds - charge
        progress.needed = progress.ledger.games_needed()
        if task.scenario.concurrency:
            progress.sure_to_count = progress.ledger.rule.sure_to_count(progress.ledger.tally)
        if progress.ledger.stop_reason or 0 < self._sample_seconds <= progress.measured:
            if self._sample_seconds:
                self._sampled.append(progress)
            del self.open[task.scenario.id]
            self._ahead.pop(task.scenario.id, None)
        return kept

    @property
    def is_timed(self) -> bool:
        """Whether every scenario's speed is known, from its own games or from its agents' others."""
        return all(self._seconds_a_game(progress) is not None for progress in self.open.values())

    def costs(self) -> list[Cost]:
        """A scenario that has not been timed is taken to be like the rest, cell for cell."""
        left = [(progress, self._seconds_a_game(progress)) for progress in [*self._sampled, *self.open.values()]]
        left.sort(key=lambda entry: entry[0].place)
        rates = [seconds / progress.scenario.board.size for progress, seconds in left if seconds is not None]
        usual_games = statistics.fmean([progress.needed for progress, _ in left if progress.ledger.games] or [0])
        costs = []
        for progress, seconds in left:
            scenario, ledger = progress.scenario, progress.ledger
            needed = progress.needed if ledger.games or ledger.rule.games else max(progress.needed, round(usual_games))
            games = needed - (progress.began_at if self._sample_seconds else ledger.games)
            seconds = statistics.fmean(rates or [0]) * scenario.board.size if seconds is None else seconds
            seconds /= scenario.concurrency or 1
            is_least = not ledger.stop_reason and ledger.rule.is_open_ended(ledger.tally)
            costs.append(
                Cost(f"{scenario.board} {scenario.a.name}-vs-{scenario.b.name}", games, games * seconds, is_least)
            )
        return costs

    def _seconds_a_game(self, progress: ScenarioProgress) -> float | None:
        if self._is_forfeited(progress):
            return 0.0
        if progress.scenario.is_compiled:  # its first small tasks are mostly overhead
            return 1 / progress.planned_speed
        return (
            progress.measured / progress.played if progress.played else self._speeds.seconds_a_game(progress.scenario)
        )
