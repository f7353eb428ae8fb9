"""What a sweep costs beside its games, and how well --dry-run foresees it: python -m benchmarks.sweeps [PART...]."""

import contextlib
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.tools import print_table, seconds_of

SMALL = ("matchups=ai2-vs-ai1", "games=100", "exact=false")
FORESEEN = {
    "the standard study": (),
    "mcts on 50 boards": ("boards=5-9x5-9x4-5", "agents.m=mcts:simulations=1000", "matchups=m-vs-m", "games=16"),
    "a tournament": ("experiment=tournament", "games=60"),
}
BOT = "def choose(state, rng):\n    return state.legal_moves[rng.integers(len(state.legal_moves))]\n"


def command(*words: str) -> list[str]:
    return [sys.executable, "-m", "pipeline", *words]


def sweep(*words: str) -> float:
    return seconds_of(lambda: subprocess.run(command(*words), capture_output=True, check=True))


def multirun() -> None:
    one = sweep("boards=3-12x3-12x3-4", *SMALL)
    many = sweep("-m", "seed=range(200)", "boards=7x7x4", *SMALL, "hydra.sweep.dir=many")
    shutil.rmtree("many/199/batches")
    began = time.perf_counter()
    with subprocess.Popen(command("resume=many", "engine=inline"), stdout=subprocess.DEVNULL):
        while not Path("many/199/batches").exists():
            time.sleep(0.01)
        waited = time.perf_counter() - began
    heads = ["one job of 200 scenarios", "200 jobs", "ratio", "until a resume has played the last job"]
    print_table(heads, [[f"{one:.1f} s", f"{many:.1f} s", f"{many / one:.1f}", f"{waited:.1f} s"]])


def forecasts() -> None:
    rows = []
    for name, words in FORESEEN.items():
        printed = subprocess.run(command("--dry-run", *words), capture_output=True, check=True, text=True).stdout
        ((amount, unit),) = re.findall(r"Wall time: \D*([\d.]+) (s|min)", printed)
        foreseen, taken = float(amount) * (60 if unit == "min" else 1), sweep(*words)
        rows.append([name, f"{foreseen:.0f} s", f"{taken:.0f} s", f"{foreseen / taken:.2f}"])
    print_table(["run", "foreseen", "taken", "ratio"], rows)


def records() -> None:
    Path("bot.py").write_text(BOT)
    words = ("agents.mine=bot.py:choose", "matchups=mine-vs-ai1", "boards=3x3x3", "games=1e6")
    without, recording = sweep(*words, "record=0"), sweep(*words, "hydra.run.dir=kept")
    size = sum(path.stat().st_size for path in Path("kept/games").iterdir())
    heads = ["a million games, not recorded", "recorded", "on disk"]
    print_table(heads, [[f"{without:.0f} s", f"{recording:.0f} s", f"{size / 1e6:.1f} MB"]])


def main() -> None:
    parts = {part.__name__: part for part in (multirun, forecasts, records)}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
