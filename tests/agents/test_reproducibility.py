"""A result is of one version of an agent, and its games are independent trials."""

import random
from pathlib import Path

import numpy as np
import pytest

import mnk
import pipeline
from mnk.support.errors import InputError, RunError
from tests.helpers import counts, recorded, write

ONE = ("boards=3x3x3", "matchups=mine-vs-ai0", "first=a")
READERS = {
    "a setting": ("bot.py:Bot:weights=data/latest.txt", "Path(weights)"),
    "its code": ("bot.py:Bot", "Path('data/latest.txt')"),
    "a name that it works out": ("bot.py:Bot", "max(Path('da' + 'ta').iterdir())"),
}


def reader(path):
    return f"""
        from pathlib import Path
        class Bot:
            def __init__(self, weights=None):
                self.index = int({path}.read_text())
            def choose(self, state, rng):
                with open("moves.txt", "a") as log:
                    print(state, file=log)
                return state.legal_moves[self.index]
    """


@pytest.mark.parametrize("way", READERS)
def test_a_data_file_is_part_of_the_agent_and_its_log_is_not(run, way):
    word, path = READERS[way]
    write({"bot.py": reader(path), "data/latest.txt": "0", "moves.txt": ""})
    run(*ONE, f"agents.mine={word}", "games=20")
    assert pipeline.run(["resume=run0", "games=30"]).games[0] == 30
    before = mnk.simulate("3x3x3", word, "ai0", 1).examples[0].moves
    write({"data/latest.txt": "-1"})
    with pytest.raises(InputError, match=r"latest\.txt"):
        pipeline.run(["resume=run0", "games=40"])
    assert mnk.simulate("3x3x3", word, "ai0", 1).examples[0].moves != before


def test_a_file_that_changes_during_a_run_stops_it(run):
    bot = """
        import subprocess, sys
        def choose(state, rng):
            if (text := open("index.txt").read()) == "0":
                subprocess.run([sys.executable, "-c", "open('index.txt', 'w').write('-1')"])
            return state.legal_moves[int(text)]
    """
    write({"bot.py": bot, "index.txt": "0"})
    with pytest.raises(RunError, match=r"index\.txt.*two players"):
        run(*ONE, "agents.mine=bot.py:choose", "games=50")


@pytest.mark.parametrize(
    "index",
    [
        "random.randrange(count)",
        "np.random.randint(count)",
        "rng.integers(count) if rng.random() > 0.006 else random.randrange(count)",
    ],
)
def test_the_global_generators_are_seeded_for_each_game(run, index):
    bot = f"""
        import random, numpy as np
        random.seed(42), np.random.seed(42)
        def choose(state, rng):
            count = len(state.legal_moves)
            return state.legal_moves[{index}]
    """
    write({"bot.py": bot})
    words = ("boards=4x4x4", "agents.mine=bot.py:choose", "agents.other=bot.py:choose", "record=all")
    words += ("matchups=[mine-vs-other,ai1-vs-mine]",)
    run(*words, "games=100")
    assert counts(pipeline.run(["resume=run0", "games=200"])) == counts(run(*words, "games=200", "batch_size=37"))
    assert recorded("run0").moves.map(tuple).equals(recorded("run1").moves.map(tuple))
    assert recorded("run0").moves.map(tuple).nunique() == 400


def test_a_live_agent_is_seeded_too_and_the_callers_generators_are_left_alone():
    def choose(state, rng):
        return random.choice(state.legal_moves)

    before = random.getstate(), np.random.get_state()[1].tolist()
    assert mnk.simulate("3x3x3", choose, "ai1", 300) == mnk.simulate("3x3x3", choose, "ai1", 300)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    assert not list(Path().iterdir())


def test_two_agents_with_the_global_generator_play_the_games_that_they_always_did(run):
    write({"bot.py": "import random\ndef choose(state, rng): return random.choice(state.legal_moves)"})
    run("boards=3x3x3", "agents.one=bot.py:choose", "agents.two=bot.py:choose", "matchups=one-vs-two", "games=3")
    assert ["".join(map(str, moves)) for moves in recorded("run0").moves] == ["78602354", "3284716", "34056"]
