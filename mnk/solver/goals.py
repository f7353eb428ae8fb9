"""What the two alpha-beta searches share. Each answers: does the side to move reach a score, as in `scores.py`?"""

from abc import ABC, abstractmethod

from mnk.rules.board import State
from mnk.solver.sharing import Threads
from mnk.support.arrays import Records, Words


class GoalSearch(ABC):
    table: Words  # an entry is one word, so threads read and write it whole
    slice_nodes: int  # about a tenth of a second's worth

    def __init__(self, threads: Threads) -> None:
        self.nodes, self._threads = 0, threads
        self._records: list[Records] = []  # a thread's working space, with the fields `nodes` and `limit`

    @abstractmethod
    def _new_record(self) -> Records: ...

    @abstractmethod
    def _search(self, record: Records, state: State, goal: int, width: int | None) -> tuple[bool, int]:
        """The answer and the cell to play. They count only if the record's nodes stay below its limit."""

    def reaches(self, state: State, goal: int, nodes: int, width: int | None = None) -> tuple[bool | None, int]:
        """Whether the side to move reaches the goal, and if so by which cell.

        It is None if `nodes` were too few, and asking again goes on from the table. With a `width`, the side that needs
        a win may try only so many moves, so that only its win is a proof.
        """
        while len(self._records) < self._threads.count(self.nodes):
            self._records.append(self._new_record())
        for record in self._records:
            record["nodes"], record["limit"] = 0, nodes

        def search(record: Records) -> tuple[bool, int] | None:
            answer = self._search(record, state, goal, width)
            is_cut_short = record["nodes"][0] >= record["limit"][0]
            for other in self._records:
                other["limit"] = 0
            return None if is_cut_short else answer

        answers = self._threads.map(search, self._records)
        self.nodes += sum(int(record["nodes"][0]) for record in self._records)
        return next(filter(None, answers), (None, -1))
