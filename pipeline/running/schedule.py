"""Which games to hand out next, and how many at once. Nothing here can change a count."""

import heapq
import math
from dataclasses import dataclass

from mnk.arena.batch import Batch
from mnk.arena.scenario import Scenario
from mnk.rules.games import DRAW, MOVES, A, B
from pipeline.config.settings import Settings
from pipeline.running.task import PlayedTask, Task
from pipeline.store.ledger import Ledger

TASK_SECONDS = 0.5
TASK_SECONDS_PER_WORKER = 0.003  # with many workers tasks grow, so that the driver keeps up
SHORTEST_SHARE = 0.02  # of the usual task: any less, and the overhead outweighs the play
MAX_BATCHES_A_TASK = 256
MAX_RECORDED_BYTES = 1 << 23  # in one task
TRUSTED_GROWTH = 16  # a forecast is followed up to this many times the games that it rests on


@dataclass
class ScenarioProgress:
    """One scenario's progress."""

    scenario: Scenario
    ledger: Ledger
    unassigned: list[tuple[int, int]]  # a heap of ranges
    needed: int
    speed: float | None = None  # games a second on one worker
    measured: float = 0.0  # seconds of play that `speed` rests on
    charged: float = 0.0  # seconds of work received or under way
    is_queued: bool = False

    @property
    def horizon(self) -> int:
        """The games that will very likely count."""
        ledger = self.ledger
        if ledger.rule.games and (ledger.games > sum(ledger.tally.forfeits) or self.scenario.is_compiled):
            return self.needed
        return min(self.needed, ledger.rule.next_checkpoint(TRUSTED_GROWTH * ledger.games * bool(ledger.checkpoints)))

    @property
    def is_ahead(self) -> bool:
        return self.unassigned[0][0] >= self.horizon

    @property
    def planned_speed(self) -> float:
        return self.speed or (3e8 / self.scenario.board.size**1.25 if self.scenario.is_compiled else 2.0)


class Schedule:
    """Shares time fairly: the next task goes to the scenario that has had the least."""

    def __init__(self, settings: Settings, scenarios: list[Scenario], ledgers: dict[str, Ledger]) -> None:
        self._settings = settings
        pairs = ((scenario, ledgers[scenario.id]) for scenario in scenarios)
        self.open = {
            scenario.id: ScenarioProgress(scenario, ledger, ledger.missing(), ledger.games_needed())
            for scenario, ledger in pairs
            if not ledger.stop_reason
        }
        self._queue: list[tuple[float, str]] = []
        self._ahead: dict[str, ScenarioProgress] = {}  # those with all their likely games handed out
        self._charges: dict[tuple[str, int], float] = {}
        for track in self.open.values():
            self._enqueue(track)

    def _enqueue(self, track: ScenarioProgress) -> None:
        self._ahead.pop(track.scenario.id, None)
        if track.ledger.stop_reason or not track.unassigned or track.is_queued:
            return
        if track.is_ahead:
            self._ahead[track.scenario.id] = track
        else:
            track.is_queued = True
            heapq.heappush(self._queue, (track.charged, track.scenario.id))

    def _next_track(self, is_idle: bool) -> ScenarioProgress | None:
        while self._queue:
            if track := self.open.get(heapq.heappop(self._queue)[1]):
                track.is_queued = False
                return track
        # Rather than wait for a checkpoint, an idle worker plays games that may turn out not to count.
        near = (track for track in self._ahead.values() if track.unassigned[0][0] < 4 * track.horizon)
        return min(near, key=lambda track: track.charged, default=None) if is_idle else None

    def next_task(self, workers: int, is_idle: bool, seconds_left: float) -> Task | None:
        track = self._next_track(is_idle)
        if not track:
            return None
        usual = max(TASK_SECONDS, TASK_SECONDS_PER_WORKER * workers)
        fair = max(seconds_left, 0) * min(workers / len(self.open), 1) / 2
        ranges = self._take(track, self._size(track, workers, min(usual, fair)))
        charge = (ranges[-1][1] - ranges[0][0]) / track.planned_speed
        self._charges[track.scenario.id, ranges[0][0]] = charge
        track.charged += charge
        self._enqueue(track)
        seen = track.ledger.tally.outcomes
        samples = tuple(outcome for outcome in (A, B, DRAW) if not seen[outcome])
        seconds = fair if self._settings.batch_size else min(4 * usual, fair)
        return Task(track.scenario, ranges, seconds, self._settings.record, samples)

    def _size(self, track: ScenarioProgress, workers: int, seconds: float) -> int:
        start, speed = track.unassigned[0][0], track.planned_speed
        # Towards the end tasks shrink, so that all workers finish together.
        size = min(speed * seconds, max((track.horizon - start) / workers / 2, speed * seconds * SHORTEST_SHARE))
        if batch_size := self._settings.batch_size:
            size = batch_size * min(max(size // batch_size, 1), MAX_BATCHES_A_TASK)
        if start < self._settings.record:
            most = MAX_RECORDED_BYTES // (2 * (MOVES + track.scenario.board.size))
            size = size if self._settings.record - start <= most else min(size, most)
        step = 2 if track.scenario.is_paired else 1
        return max(int(size) // step, 1) * step

    def _take(self, track: ScenarioProgress, games: int) -> tuple[tuple[int, int], ...]:
        start, end = heapq.heappop(track.unassigned)
        while track.unassigned and track.unassigned[0][0] == end:
            end = heapq.heappop(track.unassigned)[1]
        stop, ranges = min(start + games, end), []
        if stop < end:
            heapq.heappush(track.unassigned, (stop, end))
        while start < stop:
            cut = min(stop, track.ledger.rule.next_checkpoint(start), start + (self._settings.batch_size or games))
            ranges.append((start, cut))
            start = cut
        return tuple(ranges)

    def accept(self, task: Task, result: PlayedTask) -> list[Batch]:
        """Enter a result in its ledger, and return the batches worth storing."""
        charge = self._charges.pop((task.scenario.id, task.ranges[0][0]))
        track = self.open.get(task.scenario.id)
        if not track:
            return []
        kept = [batch for batch in result.batches if track.ledger.add(batch)]
        start, reached, stop = task.ranges[0][0], result.batches[-1].stop, task.ranges[-1][1]
        if reached < stop:
            heapq.heappush(track.unassigned, (reached, stop))
        speed = (reached - start) / max(result.seconds, 1e-6)
        track.speed = math.sqrt(track.speed * speed) if track.speed and track.measured > 1 else speed
        track.measured += result.seconds
        track.charged += result.seconds - charge
        track.needed = track.ledger.games_needed()
        if track.ledger.stop_reason:
            del self.open[task.scenario.id]
        self._enqueue(track)
        return kept

    def work_left(self, measured: float = 0.0) -> float:
        """A forecast of the seconds of one worker, over the scenarios that were timed for longer than `measured`."""
        tracks = (track for track in self.open.values() if track.speed and track.measured > measured)
        return sum((track.needed - track.ledger.games) / track.planned_speed for track in tracks)
