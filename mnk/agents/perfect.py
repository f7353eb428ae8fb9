from mnk.agents.base import Agent, Player
from mnk.rules.board import Board
from mnk.support.errors import InputError

MAX_CELLS = 16  # its table has 3 ** cells bytes
PERFECT_LEVEL = 3


class Perfect(Agent):
    """Picks uniformly among the moves that keep the game's value; against a person, among the quickest wins."""

    kind, level = "perfect", PERFECT_LEVEL

    def check(self, board: Board) -> None:
        if board.size > MAX_CELLS:
            raise InputError(
                f"{self.name} plays boards of up to {MAX_CELLS} cells and {board} has {board.size}; use mcts instead"
            )

    def player(self, board: Board) -> Player:
        from mnk.solver import tablebase

        return tablebase.player(board, quickest=False)

    def player_for_people(self, board: Board) -> Player:
        from mnk.solver import tablebase

        return tablebase.player(board, quickest=True)
