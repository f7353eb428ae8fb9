"""What `python runner.py` does."""

import sys
from collections.abc import Sequence
from pathlib import Path

from mnk import tictactoe
from mnk.agents.base import Agent
from mnk.agents.external.python import Live
from mnk.agents.registry import make_agent
from mnk.arena.loading import check_playable
from mnk.play.match import Match
from mnk.players.base import Limits
from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.support.command import DONE, Parser, command


def choose(state: State, rng: object) -> Move:
    move = tictactoe.minimax([[state[row, col] for col in range(3)] for row in range(3)])
    assert move
    return move


def opponent_in(folder: Path) -> Agent:
    """The minimax of the tictactoe.py in that folder, or else ours."""
    if not (path := folder / "tictactoe.py").is_file():
        return Live("minimax", choose)
    check_playable(agent := make_agent(path.name, {"cs50": str(path)}), Board(3, 3, 3), Limits())
    return agent


@command
def main(arguments: Sequence[str]) -> int:
    description = (
        "Tic-tac-toe against the tictactoe.py beside this file, or else ours. For more, use mnk-play --window."
    )
    Parser(prog="runner.py", description=description).parse_args(arguments)
    from mnk.play.window import play_in_window

    play_in_window(Match(Board(3, 3, 3), opponent_in(Path(sys.argv[0]).parent), seed=None), first=None)
    return DONE
