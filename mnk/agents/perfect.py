from mnk.agents.base import Agent
from mnk.rules.board import MAX_TABLE_CELLS, Board
from mnk.rules.games import PERFECT_LEVEL
from mnk.rules.state import Player
from mnk.support.errors import InputError


class Perfect(Agent):
    """Picks uniformly among the moves that keep the game's value; against a person, among the quickest wins."""

    kind, level = "perfect", PERFECT_LEVEL

    def check(self, board: Board) -> None:
        if board.variant.has_forbidden_cells:
            raise InputError(f"{self.name} does not support the rule {board.rule}; use mcts or expert instead")
        if not board.fits_a_table:
            limit = f"up to {MAX_TABLE_CELLS} cells and {board} has {board.size}"
            raise InputError(f"{self.name} plays boards of {limit}; use mcts or expert instead")

    def player(self, board: Board) -> Player:
        from mnk.solver import tablebase

        return tablebase.player(board, quickest=False)

    def player_for_people(self, board: Board) -> Player:
        from mnk.solver import tablebase

        return tablebase.player(board, quickest=True)
