from mnk.agents.base import Agent
from mnk.rules.board import Board, Chooser


class Heuristic(Agent):
    """Wins or blocks if it can, else takes the cell that counts most in both sides' open lines."""

    kind = "heuristic"

    def chooser(self, board: Board) -> Chooser:
        from mnk.search import greedy

        return greedy.chooser(board)
