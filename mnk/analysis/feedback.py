"""An audit in words, which claim only what was seen."""

from mnk.agents.faults import Fault
from mnk.analysis.exam import Exam
from mnk.analysis.findings import Findings, Mistake
from mnk.analysis.judge import VALUES
from mnk.rules.board import Board
from mnk.rules.drawing import draw_board
from mnk.support.errors import printable
from mnk.support.text import counted, percent

FAULT_WORDS = {"illegal": "made an illegal move", "missing": "gave no move"}


def _deed(mistake: Mistake) -> str:
    if isinstance(mistake.answer, Fault) or mistake.value_before is None or mistake.value_after is None:
        return f"makes no legal move: {mistake.answer}"
    return f"plays {mistake.answer}, which turns {VALUES[mistake.value_before]} into {VALUES[mistake.value_after]}."


def one_line(mistake: Mistake) -> str:
    return f"as {mistake.state.to_move} in {mistake.state} it {_deed(mistake)}"


def _story(mistake: Mistake, is_earliest: bool) -> str:
    state, answer = mistake.state, mistake.answer
    where = "A position of the fixed set" if mistake.line is None else "The shortest game found"
    lines = [f"{where}, with the agent as {state.to_move}. Moves are (row, column) from 0, as in code."]
    if mistake.line is not None:
        moves = ", ".join(f"{'XO'[ply & 1]} {move}" for ply, move in enumerate(mistake.line))
        lines.append(f"Moves: {moves or 'none yet'}")
    lines += [f"Position: {state}\n", f"{draw_board(state, first_label=0)}\n", f"It {_deed(mistake)}"]
    lines += [answer.trace.rstrip()] if isinstance(answer, Fault) and answer.trace else []
    if mistake.right_moves:
        lines.append(f"The right move is {' or '.join(map(str, mistake.right_moves))}.")
    if len(mistake.continuation) > 1:
        lines.append(f"Play could go on: {', '.join(map(str, mistake.continuation[1:]))}.")
    if not is_earliest and mistake.line:
        lines.append(
            "It is the earliest mistake that was proved; moves that could not be judged may hide an earlier one."
        )
    return "\n".join(lines)


def _coverage(findings: Findings) -> str:
    extent = "a sample of the" if findings.is_sample else "all the"
    text = f"Checked {counted(findings.positions.total(), 'position')}, {extent} ones that it reaches as X and as O."
    text += " It varies its moves, so each was put to it several times." if findings.is_random else ""
    if unsolved := +findings.unsolved:
        sides = " and ".join(f"{count:,} as {mark}" for mark, count in unsolved.items())
        text += f" The solver could not judge {sides}: those are unknown."
    return text


def _rate(exam: Exam) -> str:
    asked, findings = len(exam.answers), exam.findings
    if not asked:
        return "Mistake rate: unknown, since the solver could judge no position of the fixed set."
    text = f"Mistake rate: {percent(exam.mistake_rate)}, {findings.mistakes.total():,} of {counted(asked, 'position')}"
    text += (
        " of the fixed set." if asked == exam.size else f"; it hung or crashed too often to be asked all {exam.size:,}."
    )
    unsolved = findings.unsolved.total()
    return text + (f" {unsolved:,} of its answers could not be judged, and count as right." if unsolved else "")


def _faults(findings: Findings, exam: Exam) -> list[str]:
    lines = []
    for kind, words in FAULT_WORDS.items():
        if first := findings.first_faults.get(kind) or exam.findings.first_faults.get(kind):
            counts = f"{counted(findings.faults[kind], 'position')} that it reaches, and {exam.findings.faults[kind]:,}"
            lines.append(f"It {words} in {counts} of the fixed set. In {first.state}: {first.answer}")
    return lines


def _minimax_advice(findings: Findings) -> list[str]:
    """Only if every move as the other mark was judged, and right."""
    if findings.faults or findings.is_sample or findings.unsolved.total() or len(findings.mistakes) != 1:
        return []
    (mark,) = findings.mistakes
    aim = "minimise" if mark == "O" else "maximise"
    return [f"It goes wrong only as {mark}. In a minimax the two sides must pull opposite ways: {mark} must {aim}."]


def full_text(name: str, board: Board, findings: Findings, exam: Exam, problems: list[str], is_minimax: bool) -> str:
    is_whole = not (findings.is_sample or findings.unsolved.total())
    if findings.shortest:
        count = findings.mistakes.total() or exam.findings.mistakes.total()
        headline = f"FAIL: {name} goes wrong on {board} in {counted(count, 'position')}."
    elif problems:
        headline = f"FAIL: {name} never gave up game value, but a helper function is wrong."
    else:
        headline = f"PASS: {name} never gave up game value on {board}{'' if is_whole else ', as far as was checked'}."
    lines = [headline, _coverage(findings), _rate(exam), *_faults(findings, exam)]
    lines += [f"\nFinding: {problem}" for problem in problems]
    if findings.shortest:
        lines.append(f"\n{_story(findings.shortest, not findings.unsolved.total())}")
        lines += _minimax_advice(findings) if is_minimax and not problems else []
    return printable("\n".join(lines))
