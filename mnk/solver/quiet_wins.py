"""A best-first search for wins that need quiet moves, for five or more in a row under the free rule.

Its leaves are wins by threats, whose zones answer most of the loser's moves at once. The winner tries only the moves
that `expert` finds likely, so this can prove wins and nothing else. Each open position has a cost: the work that it
may still take, guessed from `expert`'s opinion, in units of one search of threats. The winner's cheapest move is
followed, and there the loser's dearest.
"""

from __future__ import annotations

import contextlib
import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from weakref import WeakValueDictionary

from mnk.rules.board import Board, State
from mnk.rules.win_trees import PASS
from mnk.search import network
from mnk.solver.scout import OPINION_NODES, Scout
from mnk.solver.wins import Replies, Win, twins

WIDTH = 8  # the winner's moves in a position
# Below the least worth a position is given up. Its cost grows e-fold for each WORTH_SCALE that it is short of sure.
LEAST_WORTH, SURE_WORTH, WORTH_SCALE, LEAST_COST = 0, 1100, 150, 50
UNTRIED_SHARE = 0.1  # of the cost of the last reply, for each weaker one
SECOND_CHOICE = 10  # a move that was not the favourite seems so much dearer, so that the search does not dither
NODES_FOR_COST = 4  # a dearer position is worth a longer thought
KEPT_ROOTS, IDLE_SECONDS = 256, 0.001


def suits(board: Board) -> bool:
    """Whether this search is tried on the board.

    On a small one `expert` is too hopeful, and the full search does better.
    """
    return board.is_free and network.suits(board) and min(board.rows, board.cols) >= 2 * board.k - 1


def _cost(worth: int) -> float:
    if worth < LEAST_WORTH:
        return math.inf
    return LEAST_COST * math.exp(max(SURE_WORTH - worth, 0) / WORTH_SCALE)


def _candidates(state: State, favourite: int, scout: Scout) -> list[int]:
    """The winner's moves, the most likely first, without mirror images of each other."""
    likely = scout.likely_cells(state)
    first_twins, by_first_twin = twins(state)[1].min(axis=0), dict[int, int]()
    for cell in sorted(likely, key=lambda cell: cell != favourite):
        by_first_twin.setdefault(first_twins[cell], cell)
    return list(by_first_twin.values())[:WIDTH]


class _Position:
    def __init__(self, state: State, cost: float, win: Win | None = None) -> None:
        self.state, self.cost, self.win = state, cost, win
        self.is_busy = False  # a thread is at work on it

    @property
    def is_open(self) -> bool:
        return not self.win and self.cost < math.inf


class Attack(_Position):
    """The winner is to move."""

    def __init__(self, state: State, cost: float, favourite: int = -1, win: Win | None = None) -> None:
        super().__init__(state, cost, win)
        self.favourite = favourite
        self.moves: dict[int, Defence] = {}

    def best_move(self) -> tuple[int, Defence]:
        return min(self.moves.items(), key=lambda move: move[1].cost)

    def update(self) -> None:
        if self.moves:
            cell, best = self.best_move()
            self.cost = best.cost
            if best.win:
                self.win, self.moves = best.win.reached_by(cell), {}


class Defence(_Position):
    """The loser is to move."""

    def __init__(self, state: State, cost: float, win: Win | None = None, is_rated: bool = True) -> None:
        super().__init__(state, cost, win)
        self.is_rated = is_rated  # or its cost comes only from its place among the winner's moves
        self.replies: Replies | None = None
        self.untried: list[int] = []  # the strongest first
        self.hard: dict[int, Attack] = {}  # the replies after which no quick win was found
        self.answered: list[Win] = []  # those of the hard replies, held so that a checkpoint finds them
        self.last_cost = 1.0  # of the reply that was last tried, which stands for the untried ones

    def update(self) -> None:
        if not self.replies or self.is_busy:
            return
        for cell, attack in list(self.hard.items()):
            if attack.win and self.replies.distinct([cell]):
                self.replies.add(cell, attack.win)
                self.answered.append(attack.win)
        self.hard = {cell: self.hard[cell] for cell in self.replies.distinct(self.hard)}
        self.untried = self.replies.distinct(self.untried)
        untried_cost = len(self.untried) * self.last_cost * UNTRIED_SHARE if self.untried else 0
        self.cost = sum(attack.cost for attack in self.hard.values()) + untried_cost
        if self.replies.are_answered:
            self.win, self.replies, self.answered = self.replies.win(), None, []

    def in_order(self) -> list[Attack]:
        """The hard replies as they are taken up. One that is begun comes first, since its zones may answer others.

        The dearest would soonest show that the winner's move fails. But a game's first move has no rival, so there the
        cheapest go first, and a run that is cut short has something to keep.
        """
        if self.state.ply == 1:
            return sorted(self.hard.values(), key=lambda attack: (not attack.moves, attack.cost))
        return sorted(self.hard.values(), key=lambda attack: (not attack.moves, -attack.cost))


Node = Attack | Defence


def progress_below(node: Node, most: int) -> list[tuple[int, int]]:
    """How many of how many hard replies have fallen, in the loser's first positions of the line that is searched."""
    counts: list[tuple[int, int]] = []
    while len(counts) < most:
        if isinstance(node, Attack) and node.moves:
            node = node.best_move()[1]
        if not (isinstance(node, Defence) and node.hard):
            break
        counts.append((len(node.answered), len(node.answered) + len(node.hard) + len(node.untried)))
        node = node.in_order()[0]
    return counts


class QuietSearch:
    """Any number of threads may `work` at once, each with a scout of its own."""

    def __init__(self) -> None:
        # Both hold a position only while an open one needs it, so that a finished subtree is kept as its proof alone.
        self.wins: WeakValueDictionary[State, Win] = WeakValueDictionary()
        self._attacks: WeakValueDictionary[State, Attack] = WeakValueDictionary()
        self._roots: deque[Node] = deque(maxlen=KEPT_ROOTS)
        self._restored: dict[State, Win] = {}
        self._lock = threading.Lock()

    def restore(self, wins: dict[State, Win]) -> None:
        self._restored = wins
        self.wins.update(wins)

    def root(self, state: State, is_winners_turn: bool, scout: Scout) -> Node:
        """The node at which to search a position, which may be kept from an earlier question."""
        kind = Attack if is_winners_turn else Defence
        if root := next((root for root in self._roots if root.state == state and isinstance(root, kind)), None):
            return root
        if is_winners_turn:
            root = self._attack_at(state, self.known(state, True) or scout.quick_win(state), scout)
        else:
            root = Defence(state, _cost(-scout.opinion(state)[1]), self.known(state, False))
        self._roots.append(root)
        return root

    def known(self, state: State, is_winners_turn: bool) -> Win | None:
        win = self.wins.get(state)
        return win if win and bool(win.words) == is_winners_turn else None

    def work(self, root: Node, scout: Scout, nodes: int) -> None:
        """Search until the root is no longer open, or the scout has taken about so many `nodes`."""
        until = scout.nodes + nodes
        while root.is_open and scout.nodes < until:
            with self._lock:
                has_worked = self._step(root, scout)
            if not has_worked:
                time.sleep(IDLE_SECONDS)

    @contextlib.contextmanager
    def _working_on(self, node: Node) -> Iterator[None]:
        """Other threads may go on meanwhile, and leave `node` alone."""
        node.is_busy = True
        self._lock.release()
        try:
            yield
        finally:
            self._lock.acquire()
            node.is_busy = False

    def _step(self, node: Node, scout: Scout) -> bool:
        """Do one piece of work at or below `node`. False if other threads have all that there is."""
        if not node.is_open:
            return True
        has_worked = self._attack(node, scout) if isinstance(node, Attack) else self._defend(node, scout)
        node.update()
        if node.win:
            node.cost, self.wins[node.state] = 0, node.win
        return has_worked

    def _attack(self, node: Attack, scout: Scout) -> bool:
        if node.is_busy:
            return False
        if node.moves:
            return self._step(node.best_move()[1], scout)
        with self._working_on(node):
            cost, favourite = node.cost, node.favourite
            if cost * NODES_FOR_COST >= OPINION_NODES[1]:
                favourite, worth = scout.opinion(node.state, cost * NODES_FOR_COST)
                cost = _cost(worth)
            moves = {}
            for rank, cell in enumerate(_candidates(node.state, favourite, scout)):
                after = node.state.play_cell(cell)
                win = self.known(after, False)
                guess = math.inf if after.is_over else cost * (1 + rank * SECOND_CHOICE)
                moves[cell] = Defence(after, 0 if win else guess, win, is_rated=not rank)
        node.moves = moves
        if not moves:
            node.cost = math.inf
        return True

    def _defend(self, node: Defence, scout: Scout) -> bool:
        if not (node.is_busy or node.is_rated):
            with self._working_on(node):
                worth = -scout.opinion(node.state, node.cost * NODES_FOR_COST / SECOND_CHOICE)[1]
            node.cost, node.is_rated = SECOND_CHOICE * _cost(worth), True
            return True
        if not node.is_busy and (node.untried or not node.replies):
            with self._working_on(node):
                self._try_replies(node, scout)
            return True
        return any(self._step(attack, scout) for attack in node.in_order() if attack.is_open or not node.is_busy)

    def _try_replies(self, node: Defence, scout: Scout) -> None:
        """Go on until one of them has no quick answer."""
        state = node.state
        if not (replies := node.replies):
            replies = Replies(state)
            if win := scout.quick_win(state, after_pass=True):
                replies.add(PASS, win)
            node.untried = replies.distinct(dict.fromkeys([*scout.likely_cells(state), *range(state.board.size)]))
            node.replies = replies
        while node.untried:
            cell, *node.untried = node.untried
            after = state.play_cell(cell)
            known = self._attacks.get(after)
            win = None if known or after.is_over else self.known(after, True) or scout.quick_win(after)
            if not win:
                attack = known or self._attack_at(after, None, scout)
                node.hard, node.last_cost = node.hard | {cell: attack}, attack.cost
                break
            replies.add(cell, win)
            node.untried, node.last_cost = replies.distinct(node.untried), 1
        replies.pack()

    def _attack_at(self, state: State, win: Win | None, scout: Scout) -> Attack:
        if win or state.is_over:
            return Attack(state, 0 if win else math.inf, win=win)
        favourite, worth = scout.opinion(state)
        self._attacks[state] = attack = Attack(state, _cost(worth), favourite)
        return attack
