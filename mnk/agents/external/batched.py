"""A user's function that is asked about many positions in one call."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mnk.agents.faults import illegal_move
from mnk.rules.board import State
from mnk.rules.grid import Move
from mnk.rules.view import View, view_of
from mnk.support.arrays import Counts
from mnk.support.background import awaited
from mnk.support.text import counted


@dataclass(frozen=True)
class Batched:
    choose_many: Callable[[View], object]

    def cells(self, view: View) -> Counts:
        """A whole number for each position, which may be no legal cell. Fault if the answer has another form."""
        answer, count = awaited(self.choose_many(view)), len(view.random)
        try:
            cells = np.asarray(answer).reshape(-1)
        except (TypeError, ValueError):
            cells = np.zeros(0)
        if len(cells) != count or cells.dtype.kind not in "iu":
            wanted = counted(count, "whole number")
            raise illegal_move(f"choose_many must return {wanted} (row * cols + column), not {answer!r}")
        return cells.astype(np.int64)

    def __call__(self, state: State, rng: np.random.Generator) -> Move:
        cell = operator.index(self.cells(view_of([state], rng.random(1)))[0])
        return divmod(cell, state.board.cols)
