"""How near a sweep of an agent that waits comes to the time that its service needs."""

import tempfile
from pathlib import Path

from benchmarks.course import timed
from benchmarks.mock_model import MockModel
from benchmarks.tools import print_table

GAMES, CONCURRENCY = 300, 32


def main() -> None:
    with tempfile.TemporaryDirectory() as name, MockModel((1, 3), refused_share=0.05) as model:
        Path(name, "model.py").write_text(model.agent)
        words = "agents.mine=model.py:choose", f"agents.mine.concurrency={CONCURRENCY}", "matchups=mine-vs-ai2"
        row = timed(f"{GAMES} games", Path(name), "mnk-sweep", *words, "boards=connect4", f"games={GAMES}")
    ideal = f"{model.busy_seconds / CONCURRENCY:.0f} s"
    print_table(
        ["Connect Four", "time", "peak memory", "ideal time", "most requests at once"],
        [[*row, ideal, str(model.most_under_way)]],
    )


if __name__ == "__main__":
    main()
