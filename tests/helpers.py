import contextlib
import importlib.util
import math
import os
import re
import subprocess
import sys
import textwrap
import time
import uuid
from pathlib import Path

import pandas as pd
import psutil
import pytest
from hypothesis import strategies as st

from mnk import Board
from mnk.arena.batch import play_batch
from mnk.arena.referee import Referee
from mnk.players.sandbox import walls
from mnk.rules.variants import RULES

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
needs_posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals or terminals")
needs_ray = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="Ray has no build for this platform")
needs_sandbox = pytest.mark.skipif(bool(walls.why_unavailable()), reason="needs Landlock and seccomp")
COUNTS = ["scenario_id", "games", "wins_a", "wins_b", "draws", "forfeits_a", "forfeits_b", "mean_moves", "stop_reason"]


def boards(most=7, longest=6, rule="free"):
    if rule == "renju":
        return st.builds(Board, st.integers(1, max(most, 5)), st.integers(5, max(most, 5)), st.just(5), st.just(rule))
    return st.builds(Board, st.integers(1, most), st.integers(1, most), st.integers(1, longest), st.just(rule))


def any_boards(most=7, longest=6):
    return st.one_of(boards(most, longest, rule) for rule in RULES)


@st.composite
def states(draw, of=None, most_free=None):
    """A position that play can reach and that is not over."""
    state = draw(boards() if of is None else of).start()
    order = draw(st.permutations(state.board.cells))
    size = state.board.size
    wanted = draw(st.integers(max(size - (most_free or size), 0), size - 1))
    for _ in range(wanted):
        after = (state.play(move) for move in order if move in state.legal_moves)
        state = next((quiet for quiet in after if not quiet.is_over), state)
    return state


def play_games(scenario, start, stop, **options):
    with Referee(scenario) as referee:
        return play_batch(referee, start, stop, **options)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text), encoding="utf-8")


def documented(language):
    """The bot that the manual gives in that language."""
    page = (ROOT / "docs" / "programs.md").read_text(encoding="utf-8")
    return re.findall(rf"```{language}\b.*?\n(.*?)```", page, re.DOTALL)[0]


def report_of(folder):
    return Path(folder, "report.md").read_text(encoding="utf-8")


def recorded(folder):
    return pd.read_parquet(Path(folder, "games")).sort_values(["scenario_id", "game"], ignore_index=True)


def counts(summary):
    return summary[COUNTS].to_dict("records")


def assert_batches_sum_to(summary, folder):
    batches = pd.read_parquet(Path(folder, "batches")).sort_values("start")
    for row in summary.itertuples():
        own = batches[batches.scenario_id == row.scenario_id]
        assert [0, *own.stop] == [*own.start, row.games]
        assert (own.wins_a.sum(), own.wins_b.sum(), own.draws.sum()) == (row.wins_a, row.wins_b, row.draws)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


class Command:
    """A command in its own process. All that it starts inherits a mark in PATH, even in the sandbox."""

    def __init__(self, *arguments, **environment):
        self.mark = uuid.uuid4().hex
        self.process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            env={**os.environ, "PATH": f"{os.environ['PATH']}{os.pathsep}{self.mark}", **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def family(self, name=""):
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if self.mark in process.environ().get("PATH", "") and name in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def finish(self):
        self.out, err = self.process.communicate(timeout=180)
        self.err = re.sub(r"(?m)^(games: .* left|note: .* mostly waits; .*)\n", "", err)  # a busy machine adds these
        return self.process.returncode

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.process.returncode is None:
            self.process.kill()
            self.finish()


def sweep_command(*words, **environment):
    return Command("-m", "pipeline", *words, **environment)


def has_batches(folder, files=1):
    return len(list(Path(folder, "batches").glob("*.parquet"))) >= files


def move_value(solver, state, move):
    return -solver.solve(state.play(move), math.inf).value
