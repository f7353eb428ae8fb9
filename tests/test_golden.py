"""Scenario ids and the games that they give, for every built-in agent and every path through the kernels.

A change here is a change to users' stored runs: raise the agent's `revision`, or `STREAM_VERSION` for a kernel.
"""

import hashlib
import json

import pandas as pd
import pytest

from tests.helpers import DATA

GOLDEN = json.loads((DATA / "golden.json").read_text())


def fingerprints(run, words):
    summary = run(*words.split(), "record=all")
    games = pd.read_parquet(f"{summary.attrs['folder']}/games").sort_values("game")
    found = {}
    for row in summary.itertuples():
        own = games[games.scenario_id == row.scenario_id]
        text = json.dumps([[game.first, game.outcome, game.moves.tolist()] for game in own.itertuples()])
        digest = hashlib.sha256(text.encode()).hexdigest()[:12]
        found[f"{row.board} {row.agent_a}-vs-{row.agent_b}"] = f"{row.scenario_id} {digest}"
    return found


@pytest.mark.parametrize("words", GOLDEN)
def test_a_seed_gives_the_games_that_it_always_gave(run, agents, words):
    assert fingerprints(run, words) == GOLDEN[words]
