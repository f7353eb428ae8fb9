"""The one scale of ratings: the levels' values, as `python -m benchmarks.levels` measured them."""

import functools
import json
from pathlib import Path

from mnk.agents.ladder import LADDER
from mnk.rules.board import Board

PUBLISHED = Path(__file__).with_name("level_ratings.json")
LEVELS = [level.kind for level in LADDER]
FIRST_GAMES = 16  # against each level, which show where an agent stands
NEIGHBOUR_GAMES = 200  # between two levels, on a board without published values


@functools.cache
def _published() -> dict[str, dict[str, dict[str, float]]]:
    return json.loads(PUBLISHED.read_bytes())


def level_ratings(board: Board, revisions: dict[str, int] | None = None) -> dict[str, float]:
    """Empty unless they were measured on this board, with these `revisions` of the levels or else today's."""
    levels = _published().get(str(board), {})
    revisions = revisions or {level.kind: level.revision for level in LADDER}
    is_same = all(facts["revision"] == revisions.get(name) for name, facts in levels.items())
    return {name: facts["elo"] for name, facts in levels.items()} if is_same else {}
