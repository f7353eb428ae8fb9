from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from mnk.agents.base import Agent, setting, time_setting
from mnk.rules.board import Board, Chooser, State
from mnk.rules.grid import Move

if TYPE_CHECKING:
    import numpy as np

DEFAULT_NODES, MOST_NODES = 400_000, 10**10
PROOF_SCALE = 1000  # a proof gets nodes² over this: enough for Connect Four by default, and little with a small budget


@dataclass(frozen=True)
class Expert(Agent):
    """The strongest built-in agent. For a move it looks at `nodes` positions, or else thinks for `seconds`."""

    kind, revision = "expert", 2
    nodes: int = setting(DEFAULT_NODES, 1, MOST_NODES)
    seconds: float = time_setting()
    clock: float = math.inf  # the seconds that a manager allows for the next move

    @property
    def is_reproducible(self) -> bool:
        return not self.seconds

    def on_clock(self, seconds: float) -> Agent:
        """A budget in nodes that the user chose is kept, so that its games repeat."""
        return replace(self, clock=seconds) if self.seconds or self.nodes == DEFAULT_NODES else self

    def chooser(self, board: Board) -> Chooser:
        from mnk.search.expert import NODES_A_SECOND, shared_expert
        from mnk.solver import second_opinion

        nodes = math.ceil(min(self.seconds * NODES_A_SECOND, MOST_NODES)) or self.nodes
        proof_nodes = math.inf if self.seconds else nodes**2 // PROOF_SCALE
        search, seconds = shared_expert(board, nodes, bool(self.seconds)), min(self.seconds or math.inf, self.clock)

        def choose(state: State, rng: np.random.Generator) -> Move:
            if not second_opinion.is_worth_asking(state):
                return search.choose(state, rng, seconds)
            deadline = time.monotonic() + seconds
            guess = search.choose(state, rng, seconds / 8)
            return second_opinion.checked_move(state, guess, proof_nodes, deadline)

        return choose

    def warm_up(self) -> None:
        import numpy as np

        for small in (Board(4, 4, 4), Board(4, 4, 4, "gravity")):
            Expert(self.name, nodes=100).chooser(small)(small.start().play((3, 1)), np.random.default_rng(0))
