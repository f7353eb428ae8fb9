"""A mistake as it is shown to an agent's author, in plain data. Rows and columns count from 0, as in their code."""

from collections.abc import Sequence
from dataclasses import dataclass

from mnk.agents.faults import Fault
from mnk.analysis import fixed_sets
from mnk.analysis.fixed_sets import Line
from mnk.analysis.judge import Judge
from mnk.analysis.questions import Finding
from mnk.analysis.tactics.labels import Labeller, runs_of
from mnk.analysis.tactics.marks import Attempt
from mnk.analysis.verdicts import Mistake, Verdict, surviving_moves
from mnk.analysis.wording import Wording, value_change
from mnk.rules.board import Board, State
from mnk.rules.drawing import name_move
from mnk.rules.grid import Move
from mnk.support.text import listed

MOST_NAMED_MOVES = 8
SEQUEL_SECONDS = 0.05  # of a usual machine, for each move of a line that the solver works out


@dataclass(frozen=True)
class Example:
    moves: Line  # that lead to the position
    deed: str  # what the agent did, in words that follow "It"
    mend: str  # the right moves, in a sentence
    wrong: int  # the cell that it played, or -1
    right: Line
    key_line: Line = ()  # the cells of the line that it overlooked
    sequel: Line = ()  # the moves that show why, from the position on
    trace: str = ""
    is_from_play: bool = False

    @property
    def mark(self) -> str:
        return "XO"[len(self.moves) % 2]


def _cells(board: Board, moves: Sequence[Move]) -> Line:
    return tuple(board.numbers[move] for move in moves)


def _mend(board: Board, right: Sequence[Move], are_all: bool) -> str:
    names = [name_move(board, move, 0) for move in sorted(right, key=lambda move: move[::-1])]
    if not names:
        return ""
    if not are_all or len(names) > MOST_NAMED_MOVES:
        return f"A right move is {names[0]}."
    return f"The right move is {names[0]}." if len(names) == 1 else f"The right moves are {listed(names)}."


def _of_fault(line: Line, fault: Fault, is_from_play: bool) -> Example:
    return Example(line, f"makes no legal move: {fault}", "", fault.cell, (), (), (), fault.trace, is_from_play)


def _overlooked_line(state: State, move: Move) -> Sequence[Move]:
    """The one that the mover could have completed, or else that the other side now can."""
    runs = runs_of(state, state.to_move) or runs_of(state.play(move), state.waiting)
    return runs[0].cells if runs else ()


def _right_moves(verdict: Verdict, judge: Judge) -> tuple[Sequence[Move], bool]:
    """The moves that are known to be right, and whether they are all the right ones."""
    state = verdict.state
    if verdict.before is None:
        return verdict.better, tuple(verdict.better) == surviving_moves(state)
    if len(state.legal_moves) > fixed_sets.FEW_MOVES and not judge.knows_all:
        return verdict.better, False
    values = {move: judge.move_value(state, move, fixed_sets.question_nodes(judge)) for move in state.legal_moves}
    right = [move for move in values if values[move] == verdict.before or move in verdict.better]
    return right, None not in values.values()


def of_finding(finding: Finding, judge: Judge) -> Example:
    verdict, line = finding.verdict, finding.question.line
    state, move, board = verdict.state, verdict.answer, verdict.state.board
    if isinstance(move, Fault):
        return _of_fault(line, move, finding.is_from_play)
    right, are_all = _right_moves(verdict, judge)
    sequel: Sequence[Move] = ()
    why = Wording(first=0).reason(verdict)
    if verdict.mistake == Mistake.DEEP and right:
        loses = verdict.after == -1
        sequel = judge.line(state, move if loses else right[0], judge.nodes_in(SEQUEL_SECONDS))
        why = f"{state.waiting} can then force a win" if loses else f"{state.to_move} could have forced a win"
    deed = f"plays {name_move(board, move, 0)}, which {value_change(verdict)}: {why}."
    marked = _cells(board, right), _cells(board, _overlooked_line(state, move)), _cells(board, sequel)
    return Example(line, deed, _mend(board, right, are_all), board.numbers[move], *marked, "", finding.is_from_play)


def of_attempt(attempt: Attempt, depth: int) -> Example:
    """`depth` is that of the search."""
    tactic, move = attempt
    state, board = tactic.state, tactic.board
    if isinstance(move, Fault):
        return _of_fault(tactic.line, move, False)
    labeller = Labeller(board, depth)
    sequel = labeller.proof(tactic, move)
    if tactic.depth == 1:
        why = "passes over a win at once"
    elif tactic.depth % 2:
        why = f"gives up a win that it could force in {len(sequel)} moves of both sides"
    elif len(sequel) == 2:
        why = f"lets {state.waiting} win at once, with {name_move(board, sequel[1], 0)}"
    else:
        why = f"lets {state.waiting} force a win, in {len(sequel)} moves of both sides from here"
    end = state
    for later in sequel:
        end = end.play(later)
    are_all = tactic.depth % 2 == 0 or labeller.is_solved(state)
    mend = _mend(board, tactic.right if are_all else sequel[:1], are_all)
    right = _cells(board, tactic.right if are_all else sequel[:1])
    marked = right, _cells(board, end.winning_line), _cells(board, sequel)
    return Example(tactic.line, f"plays {name_move(board, move, 0)}, which {why}.", mend, board.numbers[move], *marked)
