"""The value of any position, from two questions: can the side to move force a win, and can the other side?

Each question is put to a full search that suits the rule, and in turn with it to shortcuts that can only find wins.
"""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.search.position import position_of
from mnk.solver import gravity, quiet_wins
from mnk.solver.distance import Distance
from mnk.solver.goals import GoalSearch
from mnk.solver.negamax import Negamax
from mnk.solver.proof import HOLDS, OPEN, WINS, Handicap, Search, advance, new_search
from mnk.solver.quiet_wins import QuietSearch
from mnk.solver.scout import Scout
from mnk.solver.sharing import Threads
from mnk.solver.solution import Solution
from mnk.solver.transpositions import Table, grown, new_table
from mnk.solver.wins import Win
from mnk.support.arrays import Numbers

DEFAULT_MEGABYTES = 512
SLICE_CELLS, THREAT_NODES = 600_000, 20_000  # the work between looks at the clock, some milliseconds each
SLICES, LEAST_SLICE = 6, 20  # a small budget is cut finer, so that every search has a turn
NODES_BEFORE_QUIET_MOVES, LONGEST_QUIET_SLICE = 30_000, 400_000
SHOWN_PLIES = 5
# Ever wider and longer. They find wins on boards where refuting a wrong first try would never end.
HANDICAPS = (Handicap(12, 1), Handicap(8, 2), Handicap(2), Handicap(4), Handicap(12, 4), Handicap(16, 5), Handicap(8))
Answer = tuple[int, Move | None]  # WINS or HOLDS, and the first move of the side to move if it got its way
# Is told the nodes so far, and for the first plies of a full proof, how many of how many moves are settled.
Progress = Callable[[int, list[tuple[int, int]]], None]
Work = Iterator[Answer | None]  # None after each slice, and at last the answer


class Solver:
    """Solves positions of one board, and remembers what it proved."""

    def __init__(self, board: Board, megabytes: float = DEFAULT_MEGABYTES, threads: int = 1) -> None:
        self.board, self.megabytes, self._threads = board, megabytes, Threads(threads)
        self._nodes, self._most_nodes = 0, math.inf
        # Where no run can be longer than K, `exactly` is the free rule.
        self._is_free = board.is_free or (board.rule == "exactly" and board.k >= max(board.rows, board.cols))
        self._scouts: dict[int, Scout] = {}  # by thread
        self.quiet_search = QuietSearch()
        if self._is_free:
            self._table: Table = new_table(board, megabytes)
        self.compile_seconds, self._line = 0.0, list[tuple[int, int]]()

    @cached_property
    def _negamax(self) -> GoalSearch:
        """The alpha-beta search. Under the free rule it finds only distances, and so gets less memory."""
        kind = gravity.Columns if gravity.suits(self.board) else Negamax
        return kind(self.board, self.megabytes / 4 if self._is_free else self.megabytes, self._threads)

    def _scout_of(self, thread: int) -> Scout:
        if thread not in self._scouts:
            self._scouts[thread] = Scout(self.board, self.megabytes / (thread + 1))
        return self._scouts[thread]

    @property
    def scout(self) -> Scout:
        return self._scout_of(0)

    @property
    def proved(self) -> dict[str, Numbers]:
        """The table of the full search and the hard wins, from which another solver of this board can go on."""
        wins = {str(state): win.to_array() for state, win in self.quiet_search.wins.items()}
        return {"table": self._table.entries if self._is_free else self._negamax.table, **wins}

    @proved.setter
    def proved(self, arrays: dict[str, Numbers]) -> None:
        if self._is_free:
            self._table = self._table._replace(entries=arrays["table"])
        else:
            self._negamax.table = arrays["table"]
        board, positions = self.board, arrays.keys() - {"table"}
        self.quiet_search.restore({board.parse(text): Win.from_array(arrays[text], board.size) for text in positions})

    def solve(
        self, state: State, seconds: float, most_nodes: float = math.inf, progress: Progress | None = None
    ) -> Solution:
        """`progress` is called many times a second."""
        if state.is_over:
            return Solution(state.to_move, -1 if state.winner else 0, None)
        if wins := state.winning_moves(state.to_move):
            return Solution(state.to_move, 1, wins[0])
        board, nodes, self._most_nodes = self.board, self._nodes, most_nodes
        urgent = state.winning_moves(state.waiting)
        move = (urgent or state.legal_moves)[0]
        questions = {attacker: self.ask(state, attacker) for attacker in (0, 1)}
        if self._is_free and not state.ply:  # the first player could steal any winning plan, whatever it plays
            move = (board.rows // 2, board.cols // 2)
            del questions[1]
        began = time.monotonic() - self.compile_seconds
        while questions:
            # With gravity both questions end, and the second is cheap after the first. Elsewhere either may not.
            for attacker, question in list(questions.items())[: 1 if board.variant.has_gravity else 2]:
                if answer := next(question):
                    del questions[attacker]
                    move = answer[1] or move
                    if answer[0] == WINS:
                        return Solution(state.to_move, -1 if attacker else 1, move, self._nodes - nodes)
            is_late = time.monotonic() - began - self.compile_seconds >= seconds
            if questions and (is_late or self._nodes - nodes >= most_nodes):
                return Solution(state.to_move, None, None, self._nodes - nodes)
            if progress:
                progress(self._nodes - nodes, self._line)
        return Solution(state.to_move, 0, move, self._nodes - nodes)

    def with_distance(
        self,
        state: State,
        solution: Solution,
        seconds: float,
        most_nodes: float = math.inf,
        progress: Progress | None = None,
    ) -> Solution:
        """A solution of `state`, with the move that wins soonest or loses latest as far as the limits allow."""
        if not (solution.value and solution.move):
            return replace(solution, distance=0, within=0) if solution.value else solution
        search, self._most_nodes = self._negamax, most_nodes
        self._compile(lambda: search.reaches(state, 0, 0))
        deadline, before = time.monotonic() + seconds, search.nodes

        def may_go_on() -> bool:
            if progress:
                progress(solution.nodes + search.nodes - before, [])
            return time.monotonic() < deadline and search.nodes - before < most_nodes

        found = Distance(search, state, solution.value, solution.move, self._slice(search.slice_nodes))
        found.narrow_down(may_go_on)
        distance, line = (found.within, found.line(may_go_on)) if found.is_exact else (None, ())
        return Solution(
            state.to_move,
            solution.value,
            found.move,
            solution.nodes + search.nodes - before,
            distance,
            found.within,
            line,
        )

    def reaches(self, state: State, must_win: bool, may_go_on: Callable[[], bool]) -> tuple[bool | None, Move | None]:
        """Whether the side to move wins, or else at least draws, and by which move. None if it may not go on."""
        if wins := state.winning_moves(state.to_move):
            return True, wins[0]
        self._most_nodes = math.inf
        question = self.ask(state, 0 if must_win else 1)
        while not (answer := next(question)):
            if not may_go_on():
                return None, None
        return answer[0] == (WINS if must_win else HOLDS), answer[1] or state.legal_moves[0]

    def _slice(self, usual_nodes: int) -> int:
        return int(min(max(self._most_nodes / SLICES, LEAST_SLICE), usual_nodes))

    def ask(self, state: State, attacker: int) -> Work:
        """Whether the attacker can force a win. It is 0 for the side to move, and 1 for the other."""
        full = self._prove(state, attacker, Handicap()) if self._is_free else self._reach(state, attacker)
        shortcuts = [] if self.board.variant.has_gravity else [self._threaten(state, attacker)]
        shortcuts += [self._prove(state, attacker, handicap) for handicap in HANDICAPS if self._is_free]
        quiet = [self._search_quietly(state, attacker)] if quiet_wins.suits(self.board) else []
        # The shortcuts end, so they cost a draw little. Of each list, the first that has not ended takes the turn.
        for searches in itertools.cycle([[full], shortcuts, shortcuts, quiet]):
            if not searches:
                continue
            answer = next(searches[0])
            if answer and searches[0] is not full and answer[0] != WINS:
                answer = None
                del searches[0]
            yield answer

    def _compile(self, search_nothing: Callable[[], object]) -> None:
        """Compile a search by running it on nothing, so that no time limit pays for that."""
        began = time.monotonic()
        search_nothing()
        self.compile_seconds += time.monotonic() - began

    def _prove(self, state: State, attacker: int, handicap: Handicap) -> Work:
        def start() -> Search:
            position = position_of(state)._replace(is_free=True)
            return new_search(position, attacker, handicap, self._table, self._threads.marks)

        def go_on(search: Search) -> int:
            return advance(search._replace(table=self._table), self._slice(SLICE_CELLS // self.board.size))

        searches = [start()]
        self._compile(lambda: advance(searches[0], 0))
        while True:
            if self._nodes > 2 * self._table.entries.size:
                self._table = grown(self._table, self.megabytes)
            searches += [start() for _ in range(len(searches), self._threads.count(self._nodes))]
            self._nodes -= sum(int(search.progress[1]) for search in searches)
            results = self._threads.map(go_on, searches)
            self._nodes += sum(int(search.progress[1]) for search in searches)
            result = min(results)  # OPEN only if it is for all
            search = searches[results.index(result)]
            if result != OPEN:
                break
            if handicap == Handicap() and not quiet_wins.suits(self.board):
                self._line = search.frames[: min(search.progress[0], SHOWN_PLIES)][["tried", "count"]].tolist()
            yield None
        cell = int(search.moves[0, min(search.frames[0]["tried"], self.board.size - 1)])
        has_move = result == (HOLDS if attacker else WINS) and cell < self.board.size
        yield result, self.board.cells[cell] if has_move else None

    def _reach(self, state: State, attacker: int) -> Work:
        """The mover's goal is a win if it is the attacker, and else a draw."""
        nodes = self._slice(self._negamax.slice_nodes)
        self._compile(lambda: self._negamax.reaches(state, 0, 0))
        while True:
            before = self._negamax.nodes
            is_reached, cell = self._negamax.reaches(state, 1 - attacker, nodes)
            self._nodes += self._negamax.nodes - before
            if is_reached is not None:
                yield HOLDS if is_reached == bool(attacker) else WINS, self.board.cells[cell] if is_reached else None
            yield None

    def _threaten(self, state: State, attacker: int) -> Work:
        side, scout = (state.ply + attacker) % 2, self.scout
        self._compile(lambda: scout.threaten(state, side, 0))
        while True:
            before = scout.nodes
            result, cell = scout.threaten(state, side, self._slice(THREAT_NODES))
            self._nodes += scout.nodes - before
            if result:
                yield WINS if result > 0 else HOLDS, self.board.cells[cell] if result > 0 and not attacker else None
            yield None

    def _search_quietly(self, state: State, attacker: int) -> Work:
        """Search for a win by quiet moves.

        It begins once the quicker searches have had a chance, and takes ever more of the time while it has hope.
        """
        before = self._nodes
        while self._nodes - before < NODES_BEFORE_QUIET_MOVES:
            yield None
        scouts = [self.scout]
        self._compile(self.scout.compile)
        root = self.quiet_search.root(state, not attacker, self.scout)
        while root.is_open:
            spent = self._nodes - before
            scouts += [self._scout_of(thread) for thread in range(len(scouts), self._threads.count(spent))]
            nodes = self._slice(min(spent // 2, LONGEST_QUIET_SLICE))
            self._nodes -= sum(scout.nodes for scout in scouts)
            self._threads.map(partial(self.quiet_search.work, root, nodes=nodes), scouts)
            self._nodes += sum(scout.nodes for scout in scouts)
            self._line = quiet_wins.progress_below(root, SHOWN_PLIES)
            if root.is_open:
                yield None
        yield WINS if root.win else HOLDS, self.board.cells[root.win.cell] if root.win and not attacker else None
