"""Measures the levels' ratings and writes them to the file that is shipped. Then tries the scale on other agents."""

import itertools
import json
import sys
import tempfile

import pandas as pd

import pipeline
from benchmarks.tools import print_table
from mnk.agents.ladder import LADDER
from mnk.rules.board import as_board
from pipeline.stats.scale import LEVELS, PUBLISHED

GAMES = {  # of each level against the one below it; the higher ones are slower
    "connect4": (10_000, 10_000, 5000, 5000, 3000, 1500, 400),
    "gomoku": (5000, 5000, 3000, 2000, 1000, 500, 150),
}
OTHERS = ["heuristic", "alphabeta", "mcts"]


def _run(folder: str, *words: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    summary = pipeline.run([*words, "exact=false", f"hydra.run.dir={folder}"])
    return summary, pd.read_csv(f"{folder}/standings.csv", index_col="agent")


def measure(folder: str) -> None:
    published, rows = {}, []
    for board, counts in GAMES.items():
        elo, margins = {LEVELS[0]: 0.0}, []
        for (lower, upper), games in zip(itertools.pairwise(LEVELS), counts, strict=True):
            terms = f"matchups={upper}-vs-{lower}", f"anchor={lower}", f"games={games}", "first=alternate"
            lead = _run(f"{folder}/{board}-{upper}", f"boards={board}", *terms)[1].loc[upper]
            elo[upper] = elo[lower] + lead.elo
            margins.append(f"±{(lead.elo_high - lead.elo_low) / 2:.0f}")
        ratings = {level.kind: {"elo": round(elo[level.kind]), "revision": level.revision} for level in LADDER}
        published[str(as_board(board))] = ratings
        rows += [[board, *(f"{rating:,.0f}" for rating in elo.values())], ["its lead over the last", "", *margins]]
    PUBLISHED.write_text(json.dumps(published, indent=1) + "\n")
    print_table(["board", *LEVELS], rows)


def check(folder: str) -> None:
    """How far the ratings foresee the agents' games against each other."""
    terms = "boards=connect4", f"players=[{','.join(OTHERS)}]", "agents.mcts.simulations=1000"
    ratings = _run(f"{folder}/rated", "experiment=rating", *terms)[1].loc[OTHERS]
    rows = [[name, f"{row.elo:,.0f}", f"{(row.elo_high - row.elo_low) / 2:.0f}"] for name, row in ratings.iterrows()]
    print_table(["agent", "rating", "margin"], rows)
    rows = []
    for row in _run(f"{folder}/direct", *terms, "matchups=all", "openings=balanced", "games=600")[0].itertuples():
        foreseen = 1 / (1 + 10 ** ((ratings.elo[row.agent_b] - ratings.elo[row.agent_a]) / 400))
        rows.append([f"{row.agent_a} against {row.agent_b}", f"{foreseen:.0%}", f"{row.score_a:.0%}"])
    print_table(["on Connect Four", "foreseen", "scored"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (check if "--check" in sys.argv else measure)(scratch)
