"""A review as text, for the console and `mnk-replay`."""

from collections import Counter
from collections.abc import Sequence

from mnk.analysis.review import Kind, Review
from mnk.analysis.wording import Wording
from mnk.rules.drawing import name_move, show_line

GRAPH_WIDTH, GRAPH_ROWS = 66, ("X wins", "", "even", "", "O wins")
TICK = 10  # columns between the numbers under the graph
LABELS = {Kind.MISTAKE: "MISTAKE", Kind.LOSING: "LOSES", Kind.BLUNDER: "CARELESS", Kind.DOUBTFUL: "DOUBTFUL"}
TOTALS = {
    Kind.MISTAKE: "mistaken",
    Kind.LOSING: "losing, in a position of unknown value",
    Kind.BLUNDER: "careless",
    Kind.DOUBTFUL: "doubtful",
    Kind.SOUND: "sound",
    Kind.UNKNOWN: "unknown",
}


def _graph(review: Review) -> list[str]:
    """A column for each position, or for every few in a long game."""
    step = -(-len(review.states) // GRAPH_WIDTH)
    indices = range((len(review.states) - 1) % step, len(review.states), step)
    rows, outlooks = [[" "] * len(indices) for _ in GRAPH_ROWS], review.outlooks
    for column, index in enumerate(indices):
        outlook = outlooks[index]
        rows[round(outlook.score_for("O") * (len(rows) - 1))][column] = "?" if outlook.value is None else "*"
    numbers = "".join(str(review.states[index].ply).ljust(TICK) for index in indices[::TICK])
    lines = [f"{label:>6} |{''.join(row)}".rstrip() for label, row in zip(GRAPH_ROWS, rows, strict=True)]
    return ["Who stood better (* is proved, ? is expert's guess):", *lines, f"  move  {numbers}".rstrip()]


def review_text(review: Review, names: Sequence[str]) -> str:
    """A line for each move, or for each run of unknown ones. `names` are those of X and O."""
    board, lines, unknown_from = review.states[0].board, list[str](), 0
    wording = Wording((names[0], names[1]))
    for note, after in zip(review.notes, review.states[1:], strict=True):
        text = " ".join(filter(None, [wording.note(note), wording.better(note), wording.why(note)]))
        if note.line:
            text = f"{LABELS[note.kind]}: {text} Line: {show_line(board, note.line)}"
        unknown_from = (unknown_from or after.ply) if text == "unknown" else 0
        if 0 < unknown_from < after.ply:
            lines[-1] = f"{unknown_from:>3}-{after.ply}. unknown"
            continue
        who, move = f"{after.waiting} ({names[1 - after.ply % 2]})", name_move(board, board.cells[after.last_cell])
        lines.append(f"{after.ply:>3}. {who} {move}: {text}")
    counts = Counter(note.kind for note in review.notes)
    total = "; ".join(f"{counts[kind]} {words}" for kind, words in TOTALS.items() if counts[kind]) or "none"
    return "\n".join([*_graph(review), "", *lines, f"Of {len(review.notes)} moves: {total}."])
