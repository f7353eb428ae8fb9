"""Eight levels for people to play. The weaker ones think less often and less deeply, and overlook more."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mnk.agents.base import Agent
from mnk.agents.expert import Expert
from mnk.agents.perfect import QuickestPerfect
from mnk.rules.board import Board, Chooser, State
from mnk.rules.grid import Move

if TYPE_CHECKING:
    import numpy as np


class Level(Agent):
    revision = 2
    oversight = 0.0  # the chance that it overlooks a line when it moves at a glance
    care = 0.0  # the chance that it thinks a move through instead
    nodes = 1  # how far it then thinks

    def chooser(self, board: Board) -> Chooser:
        from mnk.search.glance import glance_at

        glance = glance_at(board)
        think = Expert(self.name, self.nodes).chooser(board) if self.care else None

        def choose(state: State, rng: np.random.Generator) -> Move:
            return think(state, rng) if think and rng.random() < self.care else glance(state, rng, self.oversight)

        return choose

    def warm_up(self) -> None:
        if self.care:
            Expert(self.name).warm_up()


class ThinkingLevel(Level):
    revision = Expert.revision  # since it plays its moves; a change to `Level` itself must raise that too


class Level1(Level):
    kind, oversight = "level1", 0.55
    summary = "is the first of eight rungs made for people, and overlooks half the wins and blocks"


class Level2(Level):
    kind, oversight = "level2", 0.39
    summary = "is the second of eight rungs made for people, and often overlooks a win or a block"


class Level3(Level):
    kind, oversight = "level3", 0.18


class Level4(ThinkingLevel):
    kind, oversight, care, nodes = "level4", 0.11, 0.35, 100


class Level5(ThinkingLevel):
    kind, oversight, care, nodes = "level5", 0.08, 0.68, 500


class Level6(ThinkingLevel):
    kind, oversight, care, nodes = "level6", 0.05, 0.88, 3000


class Level7(ThinkingLevel):
    kind, oversight, care, nodes = "level7", 0.03, 0.97, 20_000


class Level8(ThinkingLevel):
    """Perfect play where a table holds the game, and else `expert`."""

    kind, care = "level8", 1.0

    def chooser(self, board: Board) -> Chooser:
        return (QuickestPerfect if board.fits_a_table else Expert)(self.name).chooser(board)


LADDER = (Level1, Level2, Level3, Level4, Level5, Level6, Level7, Level8)
MIDDLE = Level4
