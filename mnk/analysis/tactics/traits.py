"""What sets tactics apart. A set is chosen to cover these, and mistakes that cluster in one name a bug."""

from mnk.analysis.tactics.labels import Tactic

DIRECTION_NAMES = {
    (0, 1): "lines along a row",
    (1, 0): "lines along a column",
    (1, 1): "lines that fall to the right",
    (1, -1): "lines that rise to the right",
}
NEARLY_FULL = 0.2  # of the cells are free


def _edges(tactic: Tactic) -> dict[str, tuple[int, int]]:
    """Each with the axis that it lies across, and its place on that."""
    rows, cols = tactic.board.rows, tactic.board.cols
    return {
        "top row": (0, 0),
        "bottom row": (0, rows - 1),
        "leftmost column": (1, 0),
        "rightmost column": (1, cols - 1),
    }


def kinds_of_line(tactic: Tactic) -> set[str]:
    """The kinds of line that a tactic turns on, in words."""
    kinds = set()
    for run in tactic.runs:
        direction = DIRECTION_NAMES[run.direction]
        kinds |= {direction, "diagonal lines"} if all(run.direction) else {direction}
        for name, (axis, place) in _edges(tactic).items():
            if any(cell[axis] == place for cell in run.cells):
                kinds |= {
                    f"lines that touch the {name}",
                    f"{direction} and touch the {name}".replace("lines along", "lines that run along"),
                }
        if len(run.cells) > tactic.board.k:
            kinds.add(f"lines of more than {tactic.board.k}")
        if run.gap not in (run.cells[0], run.cells[-1]):
            kinds.add("lines with a gap in the middle")
    return kinds


def needed_places(tactic: Tactic) -> set[str]:
    """The column or row that holds all of a tactic's right moves, in words and counted from 0."""
    rows, cols = ({move[axis] for move in tactic.right} for axis in range(2))
    places = {f"column {cols.pop()}"} if len(cols) == 1 else set()
    return places | ({f"row {rows.pop()}"} if len(rows) == 1 else set())


def is_nearly_full(tactic: Tactic) -> bool:
    return len(tactic.line) >= (1 - NEARLY_FULL) * tactic.board.size


def features(tactic: Tactic) -> set[object]:
    """All that a set should hold some of."""
    side, state = len(tactic.line) % 2, tactic.state
    found: set[object] = {(kind, side) for kind in kinds_of_line(tactic)}
    found |= {run.cells for run in tactic.runs} | {(run.direction, run.cells.index(run.gap)) for run in tactic.runs}
    found |= needed_places(tactic) if tactic.wrong else {("key", run.gap) for run in tactic.runs}
    left = tactic.board.size - state.ply
    return found | {
        ("full", is_nearly_full(tactic)),
        ("left", min(left, 6)),
        ("threatened", bool(state.winning_moves(state.waiting))),
    }
