from mnk.agents.base import Agent
from mnk.rules.board import Board
from mnk.rules.state import Player


class Heuristic(Agent):
    """Wins or blocks if it can, else takes the cell that counts most in both sides' open lines."""

    kind = "heuristic"

    def player(self, board: Board) -> Player:
        from mnk.search import greedy

        return greedy.player(board)
