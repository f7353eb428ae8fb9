"""Asks an agent for one move in this process, where `print` and `breakpoint()` reach the terminal, and judges it."""

import numpy as np

from mnk.agents.base import Agent
from mnk.agents.external.base import ExternalAgent
from mnk.agents.faults import Fault, fault_of, illegal_move
from mnk.analysis import examples, feedback
from mnk.analysis.auditing import Auditor
from mnk.analysis.judge import Judge
from mnk.analysis.questions import Finding, Question, Source
from mnk.analysis.tactics.labels import Labeller
from mnk.analysis.tactics.marks import Attempt
from mnk.arena.timed_player import TimedPlayer
from mnk.players.base import is_legal
from mnk.players.local import LocalPlayer
from mnk.players.randomness import seed_from
from mnk.rules.board import State
from mnk.rules.drawing import counting_note, draw_board, name_move
from mnk.rules.games import FaultKind
from mnk.rules.grid import Move
from mnk.rules.view import view_of
from mnk.support.errors import InputError


def _ask_here(agent: Agent, state: State) -> int | Fault:
    player = LocalPlayer(agent)
    try:
        player.load(state.board)
        player.new_game(None)
        if player.is_batched:
            cell = int(player.ask_many(view_of([state], np.array([0.5])), 0)[0])
        else:
            cell = player.ask(state, seed_from(0.5))
    except (Exception, SystemExit) as error:
        return fault_of(error)
    return cell if is_legal(state, cell) else illegal_move(state.refusal(cell))


def _ask_program(agent: Agent, auditor: Auditor, state: State) -> int | Fault:
    """Ask a program for a move. Its streams carry its moves, so what else it wrote is shown afterwards."""
    with TimedPlayer(agent, auditor.board, auditor.limits) as timed:
        answer = timed.answer(state, None, seed_from(0.5))
        if not isinstance(answer, Fault):
            print(timed.player.explained(Fault(FaultKind.EXCEPTION, "")).trace)
    return answer


def _judged(auditor: Auditor, line: tuple[int, ...], state: State, answer: Move | Fault) -> tuple[bool, str]:
    board, depth = auditor.board, auditor.depth
    played = "" if isinstance(answer, Fault) else f"It plays {name_move(board, answer, 0)}"
    if depth and (tactic := Labeller(board, depth).label(line, state)):
        if (attempt := Attempt(tactic, answer)).is_wrong:
            return False, feedback.explanation(board, examples.of_attempt(attempt, depth))
        return True, f"{played}, which is right."
    judge = Judge(board)
    verdict = judge.verdict(state, answer, judge.nodes_in(auditor.seconds))
    if not verdict.mistake:
        return True, f"{played}, which {'is right' if verdict.is_sound else 'the solver cannot judge in time'}."
    example = examples.of_finding(Finding(Source.TRIAL, Question(state, line, 0.0), verdict), judge)
    return False, feedback.explanation(board, example)


def ask_and_judge(agent: Agent, auditor: Auditor, position: str) -> bool:
    """Prints the position and the verdict. Returns whether no mistake was found."""
    agent.check(auditor.board)
    states = auditor.board.game(position)
    state, line = states[-1], tuple(later.last_cell for later in states[1:])
    if state.is_over:
        raise InputError(f'the game is over in the position "{position}"; leave out its last move')
    print(f"{draw_board(state, first_label=0)}\n\n{state.to_move} is to move. {counting_note(state.board)}", flush=True)
    is_program = isinstance(agent, ExternalAgent) and agent.command()
    cell = _ask_program(agent, auditor, state) if is_program else _ask_here(agent, state)
    is_right, text = _judged(auditor, line, state, cell if isinstance(cell, Fault) else state.board.cells[cell])
    print(text)
    return is_right
