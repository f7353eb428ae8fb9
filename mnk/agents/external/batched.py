"""A player that is asked about many positions in one call."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mnk.agents.external.faults import ILLEGAL, AgentFault
from mnk.rules.state import Move, State
from mnk.rules.view import View, view_of
from mnk.support.arrays import Counts
from mnk.support.text import counted


@dataclass(frozen=True)
class Batched:
    choose_many: Callable[[View], object]

    def cells(self, view: View) -> Counts:
        """A whole number for each position, which may be no legal cell. AgentFault if the answer has another form."""
        answer, count = self.choose_many(view), len(view.random)
        try:
            cells = np.asarray(answer).reshape(-1)
        except (TypeError, ValueError):
            cells = np.zeros(0)
        if len(cells) != count or cells.dtype.kind not in "iu":
            wanted = counted(count, "whole number")
            raise AgentFault(f"{ILLEGAL}choose_many must return {wanted} (row * cols + column), not {answer!r}")
        return cells.astype(np.int64)

    def __call__(self, state: State, rng: np.random.Generator) -> Move:
        cell = operator.index(self.cells(view_of([state], rng.random(1)))[0])
        return divmod(cell, state.board.cols)
