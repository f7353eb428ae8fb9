"""An audit in words, which claim only what was seen. Rows and columns are counted from 0, as in the agent's code."""

from collections.abc import Sequence

from mnk.analysis.examples import Example
from mnk.analysis.findings import Findings, Kind
from mnk.analysis.questions import Source
from mnk.analysis.tactics.marks import Marks
from mnk.analysis.verdicts import Mistake
from mnk.rules.board import Board
from mnk.rules.drawing import counting_note, draw_board, name_move, show_line
from mnk.rules.games import FaultKind, states_after
from mnk.rules.notation import has_letters
from mnk.support.errors import printable
from mnk.support.text import command_line, counted, percent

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
ASK_AGAIN = "To ask for this move again, with print and breakpoint() at hand, add"


def position_word(board: Board, moves: Sequence[int]) -> str:
    """The position as --position takes it."""
    if not moves or not has_letters(board):
        return str(states_after(board, moves)[-1])
    line = show_line(board, (board.cells[cell] for cell in moves))
    return line if board.variant.has_gravity and board.cols > 9 else line.replace(" ", "")


def _moves_in_words(board: Board, cells: Sequence[int], first_ply: int) -> str:
    named = (f"{'XO'[ply % 2]} {name_move(board, board.cells[cell], 0)}" for ply, cell in enumerate(cells, first_ply))
    return ", ".join(named)


def one_line(board: Board, example: Example) -> str:
    text = f"as {example.mark} in {states_after(board, example.moves)[-1]} it {example.deed}"
    return f"{text.removesuffix('.')} (counted from 0)" if example.mend else text


def explanation(board: Board, example: Example) -> str:
    lines = [f"It {example.deed}", example.trace.rstrip(), example.mend]
    if len(example.sequel) > 2:
        lines.append(f"The play that shows it: {_moves_in_words(board, example.sequel, len(example.moves))}.")
    if example.key_line:
        ends = board.cells[min(example.key_line)], board.cells[max(example.key_line)]
        lines.append(f"The winning line runs from {ends[0]} to {ends[1]}.")
    return "\n".join(filter(None, lines))


def story(title: str, board: Board, example: Example) -> str:
    state = states_after(board, example.moves)[-1]
    where = "from its own play" if example.is_from_play else "in a position that was set for it"
    lines = [f"\n{title}, as {state.to_move}, {where}. {counting_note(board)}"]
    if example.is_from_play:
        lines.append(f"Moves: {_moves_in_words(board, example.moves, 0) or 'none yet'}")
    lines += [f"Position: {state}\n", f"{draw_board(state, first_label=0)}\n", explanation(board, example)]
    return "\n".join([*lines, f"{ASK_AGAIN} {command_line(['--position', position_word(board, example.moves)])}"])


def _table(findings: Findings) -> list[str]:
    rows = [(f"  {words}", findings.count(kind)) for kind, words in KINDS if findings.count(kind)]
    if not rows:
        return []
    rows = [("Positions that it was asked about", findings.positions), *rows]
    width = max(len(words) for words, _ in rows)
    return [f"\n{'':<{width}}  {'as X':>7}  {'as O':>7}"] + [
        f"{words:<{width}}  {counts['X']:>7,}  {counts['O']:>7,}" for words, counts in rows
    ]


def _weaker_side(findings: Findings) -> str:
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


def diagnosis(findings: Findings) -> list[str]:
    """What its mistakes point to, if the counts show anything."""
    if findings.marks:
        return [findings.marks.cluster.sentence] if findings.marks.cluster else []
    return list(filter(None, [_weaker_side(findings)]))


def _accuracy(findings: Findings) -> str:
    share = findings.share(Source.ACCURACY_SET)
    if not share.right + share.wrong:
        return "Accuracy: unknown, since it was judged in no position in which some move is wrong."
    value, low, high = (percent(figure, 0.01) for figure in share.accuracy)
    text = f"Accuracy: {value} ({low} to {high}), in {counted(share.asked, 'position')} in which some move is wrong."
    text += " They are from its own games." if findings.remembers else f" They are the set {findings.accuracy_set}."
    return text + (f" The solver could not judge {share.unknown:,} of its answers." if share.unknown else "")


def _mistake_rate(findings: Findings) -> str:
    share = findings.share(Source.MISTAKE_SET)
    if not share.asked:
        return "Mistake rate: unknown, since the solver could judge no position of the fixed set."
    text = f"Mistake rate: {percent(share.mistake_rate)}, {share.wrong:,} of {counted(share.asked, 'position')}"
    text += " of the fixed set."
    return text + (
        f" {share.unknown:,} of its answers could not be judged, and count as right." if share.unknown else ""
    )


def _coverage(findings: Findings) -> list[str]:
    in_play = {finding.verdict.state.marks for finding in findings.all if finding.is_from_play}
    unknown = [
        finding
        for finding in findings.all
        if finding.is_from_play and not (finding.verdict.mistake or finding.verdict.is_sound)
    ]
    extent = ", a sample of the ones"
    if findings.is_whole:
        extent = "" if findings.varies or findings.mistakes else ", all the ones"
    lines = [f"Checked {counted(len(in_play), 'position')}{extent} that it reaches as X and as O."]
    if unknown:
        lines.append(f"The solver could not judge {len(unknown):,} of its moves there: those are unknown.")
    if findings.may_remember and not findings.remembers:
        lines.append(
            "Apart from a few whole games, it was asked out of order. In those games that made no difference to it."
        )
    return lines


def caveats(findings: Findings) -> list[str]:
    lines = []
    if findings.never_moves:
        lines.append("It made no legal move in any position that it was given, so it was asked no further.")
    if findings.remembers:
        lines.append("It remembers the game, so it was measured in games that it played from the start.")
    if findings.varies:
        lines.append(
            "It varies its moves, so a position was put to it several times. A rare move may have gone unseen."
        )
    if findings.was_broken_off:
        lines.append("It hung or crashed so often that it was not asked about every position.")
    return lines


def _figures(findings: Findings) -> list[str]:
    if findings.never_moves:
        return caveats(findings)
    if findings.marks:
        return [f"{_accuracy(findings)} Most need a deeper search than the tactics.", *caveats(findings)]
    if findings.is_to_a_margin:
        return [_accuracy(findings), *caveats(findings)]
    rate = [] if findings.remembers else [_mistake_rate(findings)]
    return [_accuracy(findings), *rate, *_coverage(findings), *caveats(findings)]


def _tactics_table(marks: Marks) -> list[str]:
    rows = [f"{count.depth:>11}  {count.asked:>7}  {count.wrong:>8}" for count in marks.by_depth]
    sight = f"It sees {counted(marks.sees_ahead, 'move')} ahead without a mistake, of the {marks.depth} asked for."
    return ["\nMoves ahead  Tactics  Mistakes", *rows, f"\nTactics: {percent(marks.share, 0.01)}. {sight}"]


def _minimax_advice(findings: Findings) -> str:
    """Advice for an agent that errs with one mark, if every move with the other was judged and right."""
    marks = {finding.verdict.state.to_move for finding in findings.mistakes}
    if len(marks) != 1 or findings.count(*FaultKind) or not findings.is_whole:
        return ""
    aim = "minimise" if (mark := marks.pop()) == "O" else "maximise"
    return f"It goes wrong only as {mark}. In a minimax the two sides must pull opposite ways: {mark} must {aim}."


def _headline(name: str, findings: Findings, problems: list[str]) -> str:
    if (marks := findings.marks) and not findings.never_moves:
        tactics = f"{counted(len(marks.attempts), 'tactic')} up to depth {marks.depth} on {findings.board}"
        if marks.mistakes:
            return f"FAIL: {name} goes wrong in {len(marks.mistakes)} of {tactics}."
        return f"PASS: {name} misses nothing within its depth, in {tactics}."
    if findings.mistakes:
        positions = counted(len({finding.verdict.state.marks for finding in findings.mistakes}), "position")
        text = f"FAIL: {name} goes wrong on {findings.board} in {positions}."
        return text if findings.count(*PLAIN_KINDS) else f"{text} It never missed a win or a block."
    if problems:
        return f"FAIL: {name} never gave up game value, but it breaks a rule of its course or contest."
    is_sure = findings.is_whole and all(finding.verdict.is_sound for finding in findings.all if finding.is_from_play)
    return f"PASS: {name} never gave up game value on {findings.board}{'' if is_sure else ', as far as was checked'}."


def full_text(
    name: str, findings: Findings, problems: list[str], shown: list[Example], other: Example | None, is_minimax: bool
) -> str:
    board, marks = findings.board, findings.marks
    lines = [_headline(name, findings, problems), *diagnosis(findings)]
    lines += [f"\nFinding: {problem}" for problem in problems]
    if shown:
        lines.append(story(f"Its simplest {'such ' if marks and marks.cluster else ''}mistake", board, shown[0]))
        lines.append(_minimax_advice(findings) if is_minimax and not problems else "")
    lines += _tactics_table(marks) if marks and marks.attempts else _table(findings)
    lines.append("\n" + "\n".join(_figures(findings)))
    if other:
        title = (
            "A mistake outside the tactics, which does not fail it" if marks else "The earliest mistake that was proved"
        )
        lines.append(story(title, board, other))
    return printable("\n".join(filter(None, lines)))
