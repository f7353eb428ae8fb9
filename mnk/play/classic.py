"""What `python runner.py` does."""

from collections.abc import Sequence

from mnk import tictactoe
from mnk.agents.external.python import Live
from mnk.play.match import Match
from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.support.command import DONE, Parser, command


def choose(state: State, rng: object) -> Move:
    move = tictactoe.minimax([[state[row, col] for col in range(3)] for row in range(3)])
    assert move
    return move


@command
def main(arguments: Sequence[str]) -> int:
    description = "Tic-tac-toe against minimax. For other boards and agents, use mnk-play --window."
    Parser(prog="runner.py", description=description).parse_args(arguments)
    from mnk.play.window import play_in_window

    play_in_window(Match(Board(3, 3, 3), Live("minimax", choose), seed=None), first=None)
    return DONE
