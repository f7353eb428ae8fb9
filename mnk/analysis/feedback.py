"""An audit in words, which claim only what was seen. Rows and columns are counted from 0, as in the agent's code."""

from mnk.agents.faults import Fault
from mnk.analysis.findings import Findings, Kind
from mnk.analysis.questions import Finding, Source
from mnk.analysis.verdicts import Mistake, reason, value_change
from mnk.rules.drawing import counting_note, draw_board, name_move
from mnk.rules.games import FaultKind
from mnk.support.errors import printable
from mnk.support.text import counted, percent

KINDS: list[tuple[Kind, str]] = [
    (FaultKind.ILLEGAL_MOVE, "made an illegal move"),
    (FaultKind.EXCEPTION, "raised an error"),
    (FaultKind.TIMEOUT, "ran out of time"),
    (FaultKind.LOST_ON_TIME, "overran its clock"),
    (FaultKind.CRASH, "crashed"),
    (FaultKind.MEMORY, "ran out of memory"),
    (FaultKind.DOES_NOT_LOAD, "did not start again"),
    (Mistake.MISSED_WIN, "missed a win"),
    (Mistake.MISSED_BLOCK, "did not block"),
    (Mistake.GAVE_WIN, "let the other side win at once"),
    (Mistake.ALLOWED_FORK, "let the other side make two threats"),
    (Mistake.MISSED_FORK, "missed making two threats"),
    (Mistake.DEEP, "made a deeper mistake"),
]
ALL_KINDS = [kind for kind, _ in KINDS]
PLAIN_KINDS: list[Kind] = [*FaultKind, Mistake.MISSED_WIN, Mistake.MISSED_BLOCK]
# One side is far worse if it goes wrong this many times as often as the other, and in this much more of its positions.
FAR_WORSE_TIMES, FAR_WORSE_GAP, LEAST_MISTAKES = 2, 0.05, 10
MOST_NAMED_MOVES = 6


def deed(finding: Finding) -> str:
    verdict = finding.verdict
    if isinstance(verdict.answer, Fault):
        return f"makes no legal move: {verdict.answer}"
    move = name_move(verdict.state.board, verdict.answer, 0)
    return f"plays {move}, which {value_change(verdict)}: {reason(verdict, 0)}."


def right_moves(finding: Finding) -> str:
    names = [name_move(finding.verdict.state.board, move, 0) for move in finding.verdict.better[:MOST_NAMED_MOVES]]
    return f"The right move is {' or '.join(names)}." if names else ""


def one_line(finding: Finding) -> str:
    state = finding.verdict.state
    text = f"as {state.to_move} in {state} it {deed(finding)}"
    return text if isinstance(finding.verdict.answer, Fault) else f"{text.removesuffix('.')} (counted from 0)"


def _story(title: str, finding: Finding) -> str:
    state, answer, board = finding.verdict.state, finding.verdict.answer, finding.verdict.state.board
    where = "from its own play" if finding.is_from_play else "in a position that was set for it"
    lines = [f"\n{title}, as {state.to_move}, {where}. {counting_note(board)}"]
    if finding.is_from_play:
        moves = (
            f"{'XO'[ply & 1]} {name_move(board, board.cells[cell], 0)}"
            for ply, cell in enumerate(finding.question.line)
        )
        lines.append(f"Moves: {', '.join(moves) or 'none yet'}")
    lines += [f"Position: {state}\n", f"{draw_board(state, first_label=0)}\n", f"It {deed(finding)}"]
    lines += [answer.trace.rstrip() if isinstance(answer, Fault) else "", right_moves(finding)]
    return "\n".join(filter(None, lines))


def _table(findings: Findings) -> list[str]:
    rows = [(f"  {words}", findings.count(kind)) for kind, words in KINDS if findings.count(kind)]
    if not rows:
        return []
    rows = [("Positions that it was asked about", findings.positions), *rows]
    width = max(len(words) for words, _ in rows)
    return [f"\n{'':<{width}}  {'as X':>7}  {'as O':>7}"] + [
        f"{words:<{width}}  {counts['X']:>7,}  {counts['O']:>7,}" for words, counts in rows
    ]


def weaker_side(findings: Findings) -> str:
    """A sentence, if one side is far worse than the other."""
    for kinds, what in ((PLAIN_KINDS, "makes a plain mistake"), (ALL_KINDS, "goes wrong")):
        counts = findings.count(*kinds)
        rates = {mark: counts[mark] / max(findings.positions[mark], 1) for mark in "XO"}
        better, worse = sorted("XO", key=rates.__getitem__)
        is_far = rates[worse] >= max(FAR_WORSE_TIMES * rates[better], rates[better] + FAR_WORSE_GAP)
        if is_far and min(counts[worse], findings.positions[better]) >= LEAST_MISTAKES:
            return (
                f"It is far worse as {worse} than as {better}: it {what} in {percent(rates[worse], 0.1)} of those "
                f"positions, against {percent(rates[better], 0.1)}. Look for code that takes it to be {better}."
            )
    return ""


def _accuracy(findings: Findings) -> str:
    share = findings.share(Source.ACCURACY_SET)
    if not share.right + share.wrong:
        return "Accuracy: unknown, since it was judged in no position in which some move is wrong."
    value, low, high = (percent(own, 0.01) for own in share.accuracy)
    text = f"Accuracy: {value} ({low} to {high}), in {counted(share.asked, 'position')} in which some move is wrong."
    text += f" They are the set {findings.accuracy_set}."
    return text + (f" The solver could not judge {share.unknown:,} of its answers." if share.unknown else "")


def _mistake_rate(findings: Findings) -> str:
    share = findings.share(Source.MISTAKE_SET)
    if not share.asked:
        return "Mistake rate: unknown, since the solver could judge no position of the fixed set."
    text = f"Mistake rate: {percent(share.wrong / share.asked)}, {share.wrong:,} of {counted(share.asked, 'position')}"
    text += " of the fixed set."
    return text + (
        f" {share.unknown:,} of its answers could not be judged, and count as right." if share.unknown else ""
    )


def _coverage(findings: Findings) -> list[str]:
    in_play = {own.verdict.state.marks for own in findings.all if own.is_from_play}
    unknown = [own for own in findings.all if own.is_from_play and not (own.verdict.mistake or own.verdict.is_sound)]
    is_all = findings.is_whole and not (findings.varies or findings.mistakes)
    extent = ", all the ones" if is_all else "" if findings.is_whole else ", a sample of the ones"
    lines = [f"Checked {counted(len(in_play), 'position')}{extent} that it reaches as X and as O."]
    if unknown:
        lines.append(f"The solver could not judge {len(unknown):,} of its moves there: those are unknown.")
    if findings.varies:
        lines.append(
            "It varies its moves, so a position was put to it several times. A rare move may have gone unseen."
        )
    if findings.may_remember and not findings.remembers:
        lines.append(
            "Apart from a few whole games, it was asked out of order. In those games that made no difference to it."
        )
    if findings.was_broken_off:
        lines.append("It hung or crashed so often that it was not asked about every position.")
    return lines


def figures(findings: Findings) -> list[str]:
    if findings.never_moves:
        return ["It made no legal move in any position that it was given, so it was asked no further."]
    if findings.remembers:
        order = (
            "It remembers the game: out of order it answers differently. So it was judged only in games, in order. "
            "The fixed sets of positions cannot be asked that way, so its accuracy and mistake rate are unknown."
        )
        return [order, *_coverage(findings)]
    return [_accuracy(findings), _mistake_rate(findings), *_coverage(findings)]


def _minimax_advice(findings: Findings) -> str:
    """Only if every move as the other mark was judged, and right."""
    marks = {own.verdict.state.to_move for own in findings.mistakes}
    if len(marks) != 1 or findings.count(*FaultKind) or not findings.is_whole:
        return ""
    aim = "minimise" if (mark := marks.pop()) == "O" else "maximise"
    return f"It goes wrong only as {mark}. In a minimax the two sides must pull opposite ways: {mark} must {aim}."


def _headline(name: str, findings: Findings, problems: list[str]) -> str:
    if findings.mistakes:
        positions = counted(len({own.verdict.state.marks for own in findings.mistakes}), "position")
        text = f"FAIL: {name} goes wrong on {findings.board} in {positions}."
        return text if findings.count(*PLAIN_KINDS) else f"{text} It never missed a win or a block."
    if problems:
        return f"FAIL: {name} never gave up game value, but a function of the course is wrong."
    is_sure = findings.is_whole and all(own.verdict.is_sound for own in findings.all if own.is_from_play)
    return f"PASS: {name} never gave up game value on {findings.board}{'' if is_sure else ', as far as was checked'}."


def full_text(name: str, findings: Findings, problems: list[str], is_minimax: bool) -> str:
    simplest, shortest = findings.simplest, findings.shortest
    lines = [_headline(name, findings, problems), weaker_side(findings)]
    lines += [f"\nFinding: {problem}" for problem in problems]
    if simplest:
        lines += [
            _story("Its simplest mistake", simplest),
            _minimax_advice(findings) if is_minimax and not problems else "",
        ]
    lines += [*_table(findings), "\n" + "\n".join(figures(findings))]
    if (
        simplest
        and shortest
        and (len(shortest.question.line) < len(simplest.question.line) or not simplest.is_from_play)
    ):
        lines.append(_story("The earliest mistake that was proved", shortest))
    return printable("\n".join(filter(None, lines)))
