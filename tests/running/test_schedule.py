import math
from random import Random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mnk.arena.batch import Batch
from mnk.arena.tally import Tally
from pipeline.config.arguments import parse_arguments
from pipeline.running.plan import make_plan
from pipeline.running.schedule import Schedule
from pipeline.running.task import PlayedTask
from pipeline.store import manifest
from pipeline.store.ledger import Ledger


def prepared(*words):
    settings = make_plan(parse_arguments(words)).jobs[0].settings
    rules = manifest.for_run(settings, None, False).rules
    ledgers = {scenario.id: Ledger(scenario.board, rules[scenario.id]) for scenario in settings.scenarios()}
    return Schedule(settings, settings.scenarios(), ledgers, dict.fromkeys(rules, 0)), ledgers


def tallies_when_played(workers, random):
    schedule, ledgers = prepared(
        "boards=3x3x3", "precision.relative=0.3", f"batch_size={random.choice(['null', 7, 90])}"
    )
    flying = []
    while schedule.open:
        while len(flying) < 2 * workers and (task := schedule.next_task(workers, len(flying) < workers, math.inf)):
            flying.append(task)
        task = flying.pop(random.randrange(len(flying)))
        batches = task.run({}).batches
        schedule.accept(
            task, PlayedTask(batches[: random.randint(1, len(batches) or 1)], random.choice([1e-4, 0.1, 30]))
        )
    return [ledger.tally for ledger in ledgers.values()]


def test_counts_do_not_depend_on_the_order_size_or_speed_of_results():
    alone = tallies_when_played(1, Random(0))

    @settings(max_examples=6)
    @given(st.integers(1, 40), st.randoms(use_true_random=True))
    def check(workers, random):
        assert tallies_when_played(workers, random) == alone

    check()


def pretend(start, stop):
    ends = np.zeros((10, 2, 3), np.int64)
    ends[9, 0, 2] = stop - start
    return Batch(start, stop, Tally(ends))


def test_slow_and_fast_scenarios_keep_every_worker_busy_to_the_end():
    """On a simulated clock, with a trillion games each."""
    workers, speeds = 50, {"ai2": 1e9, "mcts": 2e8}
    schedule, ledgers = prepared("boards=3x3x3", "matchups=[ai2-vs-ai0,mcts-vs-ai0]", "games=1e12")
    now, busy, running = 0.0, 0.0, []
    while schedule.open:
        while len(running) < workers and (task := schedule.next_task(workers, True, math.inf)):
            seconds = 0.001 + sum(stop - start for start, stop in task.ranges) / speeds[task.scenario.a.name]
            running.append((now + seconds, seconds, task))
        running.sort(key=lambda entry: entry[0])
        now, seconds, task = running.pop(0)
        busy += seconds
        schedule.accept(task, PlayedTask([pretend(*games) for games in task.ranges], seconds))
    assert [ledger.tally.draws for ledger in ledgers.values()] == [10**12] * 2
    assert busy / (now * workers) > 0.98


def test_a_ledger_counts_no_game_twice():
    (ledger,) = prepared("boards=3x3x3", "matchups=ai2-vs-ai0", "games=16")[1].values()
    taken = [
        ledger.add(pretend(*games)) for games in [(8, 12), (8, 12), (6, 9), (11, 14), (12, 17), (0, 4), (2, 6), (4, 8)]
    ]
    assert taken == [True, False, False, False, False, True, False, True]
    assert (ledger.games, ledger.missing()) == (12, [(12, 16)])
