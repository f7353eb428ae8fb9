from dataclasses import dataclass

from mnk.agents.base import Agent, setting
from mnk.rules.board import Board, Chooser


@dataclass(frozen=True)
class Expert(Agent):
    """The strongest built-in agent. `nodes` is the number of positions that it looks at for a move."""

    kind = "expert"
    nodes: int = setting(400_000, 1, 10**10)

    def chooser(self, board: Board) -> Chooser:
        from mnk.search import expert

        return expert.Expert(board, self.nodes)
