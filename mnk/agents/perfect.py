from mnk.agents.base import Agent
from mnk.rules.board import MAX_TABLE_CELLS, Board, Chooser
from mnk.rules.games import PERFECT_LEVEL
from mnk.support.errors import InputError


class Perfect(Agent):
    """Picks uniformly among the moves that keep the game's value; against a person, among the quickest wins."""

    kind, level = "perfect", PERFECT_LEVEL
    summary = "takes a random move among those that keep the value of the game"
    wins_quickest = False

    def check(self, board: Board) -> None:
        if board.variant.has_forbidden_cells:
            raise InputError(f"{self.name} does not support the rule {board.rule}; use mcts or expert instead")
        if not board.fits_a_table:
            limit = f"up to {MAX_TABLE_CELLS} cells and {board} has {board.size}"
            raise InputError(f"{self.name} plays boards of {limit}; use mcts or expert instead")

    def for_people(self) -> Agent:
        return QuickestPerfect(self.name)

    def chooser(self, board: Board) -> Chooser:
        from mnk.solver import tablebase

        return tablebase.chooser(board, self.wins_quickest)


class QuickestPerfect(Perfect):
    wins_quickest = True
