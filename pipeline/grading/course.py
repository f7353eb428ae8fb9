"""Grading from top to bottom: unpack, build, assess, play the tournament. Only what the cache lacks is played."""

import hashlib
import importlib.util
import itertools
import re
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from mnk.agents.base import Agent
from mnk.agents.external.base import ExternalAgent
from mnk.agents.faults import Fault
from mnk.analysis.fixed_sets import code_digest
from mnk.arena.loading import check_playable
from mnk.arena.openings import check_openings
from mnk.arena.scenario import STREAM_VERSION
from mnk.players import pool
from mnk.support.errors import InputError, RunError
from mnk.support.machine import usable_cores
from mnk.support.watchdog import remove_scratch
from pipeline.config.keys import EngineKeys
from pipeline.engine.pool import EnginePool
from pipeline.grading.assignment import Assignment
from pipeline.grading.cache import ResultCache
from pipeline.grading.exports import Student
from pipeline.grading.folder import WORK
from pipeline.grading.submissions import AGENT_NAME, Submission, agent_of, build_once, unpack
from pipeline.grading.tasks import Assessment, Pairings, Plain, not_loading, scenario_of
from pipeline.running.listener import Listener
from pipeline.running.schedule import TILE

CACHE = "results.jsonl"
KEY = re.compile("[0-9a-f]{20}")  # of a submission
POLL_SECONDS = 0.05
INLINE_PAIRINGS = 300  # with one submission to assess and no more than these, starting Ray would not pay
PAIRINGS_AN_ASSESSMENT = 200  # about as much work, for the forecast


@dataclass(frozen=True)
class Graded:
    student: Student
    submission: Submission | None
    result: Plain  # it has a "cause" if there is nothing usable, or if that does not load

    @property
    def status(self) -> str:
        return "nothing usable" if not self.submission else "does not load" if "cause" in self.result else "ok"


class Course:
    def __init__(self, assignment: Assignment, out: Path, sources: Path, listener: Listener) -> None:
        self.assignment, self._work, self._listener = assignment, out / WORK, listener
        self._hidden = (str(Path.cwd()), str(out), str(sources))
        self._work.mkdir(exist_ok=True)
        self._cache, self._engines = ResultCache(self._work / CACHE), EnginePool(pool.close)
        self._agents: dict[str, Agent] = {}  # by the submission's key
        self._used: set[str] = set()  # keys of the cache
        opponents = [
            (name, agent.identity(), isinstance(agent, ExternalAgent) and agent.files.content_digest())
            for name, agent in assignment.opponents.items()
        ]
        shared = (
            assignment.board,
            assignment.limits,
            assignment.opening_moves,
            assignment.seed,
            STREAM_VERSION,
            assignment.is_confined,
        )
        self._alone = _digest(shared, opponents, assignment.games, assignment.positions, code_digest())
        self._together = _digest(shared, assignment.tournament_games)

    def _assessment_key(self, submission: Submission) -> str:
        return f"{self._alone} {submission.key}"

    def pairing(self, one: Submission, other: Submission) -> tuple[str, bool]:
        """Its key in the cache, and whether `one` is side A there."""
        return " ".join([self._together, *sorted([one.key, other.key])]), one.key <= other.key

    def games_between(self, one: Graded, other: Graded) -> tuple[Plain, bool] | None:
        """None if either has been withdrawn."""
        assert one.submission and other.submission
        key, is_a = self.pairing(one.submission, other.submission)
        return None if one.result["is_withdrawn"] or other.result["is_withdrawn"] else (self._cache[key], is_a)

    def grade(self, students: list[Student]) -> list[Graded]:
        for agent in self.assignment.opponents.values():
            check_playable(agent, self.assignment.board, self.assignment.limits)
        check_openings(scenario_of(self.assignment, Agent(AGENT_NAME), Agent(AGENT_NAME), False))
        self._listener.waiting("Unpacking and building")
        try:
            unpacked = [self._unpack(student) for student in students]
            submissions = list({own.key: own for own in unpacked if isinstance(own, Submission)}.values())
            self._assess(submissions)
            graded = [
                Graded(student, own, self._cache[self._assessment_key(own)])
                if isinstance(own, Submission)
                else Graded(student, None, {"cause": own})
                for student, own in zip(students, unpacked, strict=True)
            ]
            self._play_tournament(
                [own.submission for own in graded if own.submission and own.result.get("is_withdrawn") is False]
            )
        finally:
            self._listener.waiting(None)
            self._engines.close()
            pool.close()
        return graded

    def tidy(self, graded: list[Graded]) -> None:
        """Forget the submissions that are no longer there."""
        self._cache.keep_only(sorted(self._used))
        present = {own.submission.key for own in graded if own.submission}
        for path in self._work.iterdir():
            if KEY.fullmatch(path.stem) and path.stem not in present:
                remove_scratch(path) if path.is_dir() else path.unlink()

    def _unpack(self, student: Student) -> Submission | str:
        try:
            return unpack(student, self.assignment, self._work)
        except InputError as error:
            return str(error)

    def _assess(self, submissions: list[Submission]) -> None:
        self._used |= set(map(self._assessment_key, submissions))
        playable = [own for own in submissions if "cause" not in self._cache.get(self._assessment_key(own), ())]
        with ThreadPool(usable_cores()) as threads:
            faults = threads.map(lambda own: build_once(own, self.assignment, self._hidden), playable, 1)
        tasks = []
        for submission, fault in zip(playable, faults, strict=True):
            key, agent = self._assessment_key(submission), fault or agent_of(submission, self.assignment, self._hidden)
            if isinstance(agent, Fault):
                self._cache.add({key: not_loading(agent)})
                continue
            self._agents[submission.key] = agent
            tasks += [Assessment(self.assignment, key, agent)] if key not in self._cache else []
        pairings = len(tasks) * (len(playable) - (len(tasks) + 1) / 2) if self.assignment.tournament_games else 0
        self._run(tasks, "submissions assessed", later_work=pairings / PAIRINGS_AN_ASSESSMENT)

    def _play_tournament(self, submissions: list[Submission]) -> None:
        """In blocks of a few submissions a side, so that a worker's processes are used again."""
        blocks: dict[tuple[int, int], dict[str, tuple[Agent, Agent]]] = {}
        numbered = enumerate(submissions if self.assignment.tournament_games else ())
        for (first, one), (second, other) in itertools.combinations(numbered, 2):
            key, is_a = self.pairing(one, other)
            if key not in self._cache and key not in self._used:
                pair = self._agents[one.key], self._agents[other.key]
                blocks.setdefault((first // TILE, second // TILE), {})[key] = pair if is_a else pair[::-1]
            self._used.add(key)
        self._run([Pairings(self.assignment, pairs) for pairs in blocks.values()], "pairings played")

    def _run(self, tasks: Iterable[Assessment | Pairings], what: str, later_work: float = 0) -> None:
        """`later_work` is in units of this work, for the forecast."""
        waiting, began, done = deque(tasks), time.monotonic(), 0
        if not (total := sum(len(task.pairs) if isinstance(task, Pairings) else 1 for task in waiting)):
            return
        is_small = total <= (INLINE_PAIRINGS if isinstance(waiting[0], Pairings) else 1)
        is_inline = is_small or usable_cores() == 1 or not importlib.util.find_spec("ray")
        keys = EngineKeys("inline" if is_inline else "local", None, None)
        engine = (is_small and self._engines.running) or self._engines.get(keys, wants_gpus=False)
        self._listener.waiting("Starting the workers")
        while waiting or engine.in_flight:
            while waiting and engine.workers is not None and engine.has_room:
                engine.submit(waiting.popleft())
            if not (finished := engine.poll(POLL_SECONDS)):
                continue
            task, results = finished
            if isinstance(results, RunError):
                raise results
            self._cache.add(results)
            if isinstance(task, Pairings) and (
                rest := {key: task.pairs[key] for key in task.pairs if key not in results}
            ):
                waiting.appendleft(replace(task, pairs=rest))
            done, elapsed = done + len(results), time.monotonic() - began
            self._listener.progress(
                f"{done:,} of {total:,} {what}", elapsed, elapsed * (total - done + later_work) / done
            )


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:8]
