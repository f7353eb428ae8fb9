from dataclasses import dataclass

from mnk.agents.base import Agent, Player, setting
from mnk.rules.board import Board


@dataclass(frozen=True)
class Mcts(Agent):
    """Monte Carlo tree search that knows about threats."""

    kind = "mcts"
    simulations: int = setting(30_000, 1, 10_000_000)

    def player(self, board: Board) -> Player:
        from mnk.search import mcts

        return mcts.player(board, self.simulations)

    def warm_up(self) -> None:
        Agent.warm_up(Mcts(self.name, 1))
