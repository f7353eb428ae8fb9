"""mnk-audit. Status 0: nothing found. Status 1: a finding."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent
from mnk.agents.external.cs50 import Cs50
from mnk.agents.external.faults import AgentFault
from mnk.agents.perfect import MAX_CELLS
from mnk.agents.registry import parse_agent
from mnk.analysis.cs50 import helper_problems
from mnk.arena import supervisor
from mnk.arena.scenario import MAX_SEED
from mnk.rules.board import as_board
from mnk.rules.drawing import draw_board, wants_colour
from mnk.support import values
from mnk.support.command import DONE, FAILED, Parser, command
from mnk.support.errors import InputError, printable

if TYPE_CHECKING:
    from mnk.analysis.walk import Findings, Mistake

TABLE_WIDTH, SOLVER_WIDTH = 20_000, 100
VALUES = {1: "a win", 0: "a draw", -1: "a loss"}


def _parser() -> Parser:
    parser = Parser(prog="mnk-audit", description="Find the shortest game in which an agent gives up game value.")
    parser.add_argument("agent", help="bot.py:choose, a CS50 tictactoe.py, an engine, or a built-in agent")
    parser.add_argument("--board", default="3x3x3", help="default: %(default)s")
    parser.add_argument(
        "--positions",
        metavar="N",
        help=f"the most for each number of moves; default: {TABLE_WIDTH}, or {SOLVER_WIDTH} past {MAX_CELLS} cells",
    )
    parser.add_argument("--seed", default=0, metavar="N")
    parser.add_argument("--move-timeout", default=DEFAULT_MOVE_TIMEOUT, metavar="SECONDS", help="default: %(default)g")
    parser.add_argument("--time-limit", default=10, metavar="SECONDS", help="to solve one position; default: 10")
    return parser


def _helper_problems(agent: Agent, move_timeout: float) -> list[str]:
    if not isinstance(agent, Cs50):
        return []

    def late(limit: float, trace: str) -> AgentFault:
        return AgentFault(f"no answer within {limit:g} s", trace)

    try:
        return supervisor.call(supervisor.set_up_limit(move_timeout), late, helper_problems, agent)
    except AgentFault as fault:
        return [f"A helper function does not return: {fault}\n{fault.trace}".rstrip()]


def _tell(mistake: Mistake) -> str:
    state = mistake.state
    moves = ", ".join(f"{'XO'[ply & 1]} {move}" for ply, move in enumerate(mistake.line)) or "none yet"
    if mistake.fault or mistake.value_before is None or mistake.value_after is None:
        what = f"It makes no legal move: {mistake.fault}\n{mistake.fault and mistake.fault.trace}".rstrip()
    else:
        what = (
            f"It plays {mistake.move}, which turns {VALUES[mistake.value_before]} into {VALUES[mistake.value_after]}."
        )
    right = f"\nThe right move is {' or '.join(map(str, mistake.right_moves))}." if mistake.right_moves else ""
    return (
        f"The shortest game found, with the agent as {state.to_move}. Moves are (row, column) from 0, as in code.\n"
        f"Moves: {moves}\nPosition: {state}\n\n{draw_board(state, wants_colour(), first_label=0)}\n\n{what}{right}"
    )


def _advice(findings: Findings) -> list[str]:
    if findings.faults or len(findings.mistakes) != 1:
        return []
    (mark,) = findings.mistakes
    aim = "minimise" if mark == "O" else "maximise"
    return [f"It goes wrong only as {mark}. In a minimax the two sides must pull opposite ways: {mark} must {aim}."]


def _coverage(findings: Findings) -> str:
    extent = "a sample of the" if findings.is_sample or findings.faults else "all the"
    text = f"Checked {findings.positions.total():,} positions, {extent} ones that it reaches as X and as O."
    text += " It varies its moves, so each was put to it several times." if findings.is_random else ""
    return text + (f" {findings.unsolved:,} were beyond the solver, and not judged." if findings.unsolved else "")


@command
def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    board, agent = as_board(options.board), parse_agent(options.agent)
    usual_width = TABLE_WIDTH if board.size <= MAX_CELLS else SOLVER_WIDTH
    width = values.whole("--positions", options.positions or usual_width, 1, 10**7)
    seed = values.whole("--seed", options.seed, 0, MAX_SEED)
    move_timeout = values.seconds("--move-timeout", options.move_timeout)
    seconds = values.seconds("--time-limit", options.time_limit)
    agent.check(board)
    if isinstance(agent, Cs50) and (fault := supervisor.load_fault(agent, move_timeout)):
        print(printable(f"FAIL: {options.agent} does not load: {fault}"))  # the file is what is being graded
        return FAILED
    supervisor.check_loads(agent, move_timeout)

    from mnk.analysis.judge import Judge
    from mnk.analysis.walk import Walk

    judge = Judge(board, seconds)
    if judge.best(board.start())[0] is None:
        raise InputError(f"{board} was not solved within {seconds:g} s; audit a smaller board, or raise --time-limit")
    problems = _helper_problems(agent, move_timeout)
    player = supervisor.supervised_player(agent, board, move_timeout) if agent.is_external else agent.player(board)
    findings = Walk(board, player, judge, width, seed).run()

    if findings.shortest:
        count = findings.mistakes.total()
        lines = [f"FAIL: {options.agent} goes wrong on {board} in {count:,} position{'s' * (count > 1)}."]
    elif problems:
        lines = [f"FAIL: {options.agent} never gave up game value, but a helper function is wrong."]
    else:
        lines = [f"PASS: {options.agent} never gave up game value on {board}."]
    print(printable("\n".join([*lines, _coverage(findings), *(f"\nFinding: {problem}" for problem in problems)])))
    if findings.shortest:
        print(f"\n{_tell(findings.shortest)}", *([] if problems else _advice(findings)), sep="\n")
    return FAILED if findings.shortest or problems else DONE
