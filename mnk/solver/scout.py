"""One thread's tools for wins: the search of threats, and `expert`'s opinion of quiet moves."""

from functools import cached_property

import numpy as np

from mnk.kernels.stream import GAMMA
from mnk.rules.board import Board, State
from mnk.rules.win_trees import WORD
from mnk.search import shapes, threats
from mnk.search.expert import Expert
from mnk.solver.threat_trees import Sheet, new_sheet, spell_win
from mnk.solver.wins import Win

PROOF_ENTRIES = 1 << 22
QUICK_NODES, SPELLING_NODES = 30_000, 500_000
OPINION_NODES = (3000, 12_000, 50_000, 200_000)


class Scout:
    def __init__(self, board: Board, megabytes: float) -> None:
        self._board, self.nodes = board, 0
        self._experts: dict[int, Expert] = {}  # by their nodes
        entries = min(PROOF_ENTRIES, 1 << (int(megabytes * 2**20 / 64).bit_length() - 1))
        self._record, self._table = shapes.new_shapes(board), np.zeros(entries, threats.PROOF)

    @cached_property
    def _sheet(self) -> Sheet:
        return new_sheet(self._board)

    def _expert(self, wanted_nodes: float) -> Expert:
        nodes = max(nodes for nodes in OPINION_NODES if nodes <= max(wanted_nodes, OPINION_NODES[0]))
        if nodes not in self._experts:
            self._experts[nodes] = Expert(self._board, nodes)
        return self._experts[nodes]

    def _load(self, state: State, attacker: int) -> None:
        shapes.load(self._record, state)
        self._record[0]["salt"] = int(GAMMA) * (attacker + 1) % 2**64

    def threaten(self, state: State, attacker: int, nodes: int) -> tuple[int, int]:
        """Search for a win by threats, as `threats.prove` does. The attacker is 0 for X and 1 for O."""
        self._load(state, attacker)
        answer = threats.prove(self._record, self._table, attacker, nodes)
        self.nodes += int(self._record[0]["nodes"])
        return answer

    def quick_win(self, state: State, after_pass: bool = False, spelling_nodes: int = SPELLING_NODES) -> Win | None:
        """A win by threats that is soon found, for the side to move, or for the other if that one passes."""
        self._load(state, (state.ply + after_pass) % 2)
        count = spell_win(self._record, self._table, self._sheet, after_pass, QUICK_NODES, spelling_nodes)
        self.nodes += int(self._record[0]["nodes"])
        return Win(self._sheet.zones[0].copy(), self._sheet.words[:count].astype(WORD).tobytes()) if count else None

    def compile(self) -> None:
        start = self._board.start()
        self.quick_win(start)
        self.opinion(start)
        self.likely_cells(start)

    def opinion(self, state: State, nodes: float = 0) -> tuple[int, int]:
        """The best cell and the position's worth to the side to move, as a search of up to `nodes` guesses them."""
        expert = self._expert(nodes)
        move, worth = expert.think(state)
        self.nodes += expert.nodes
        return self._board.numbers[move], worth

    def likely_cells(self, state: State) -> list[int]:
        if not state.ply:
            return [self._board.numbers[self._board.rows // 2, self._board.cols // 2]]
        return self._expert(0).likely_cells(state)
