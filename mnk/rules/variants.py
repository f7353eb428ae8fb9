"""The rules. Each says which cells may be played and which runs win, and states the facts that fast code leans on."""

from mnk.rules import renju
from mnk.rules.grid import Grid


class Free:
    """K or more in a row win, and any free cell may be played.

    Only here does a stone never hurt its owner, on which pairing draws, dominated moves and strategy stealing rest.
    """

    name = "free"
    summary = "K or more in a row win"
    has_gravity = False  # which leaves only the left-right mirror of the symmetries
    has_forbidden_cells = False
    overline_wins = (True, True)  # for X and for O
    only_k: int | None = None

    def allowed(self, board: Grid, x: int, o: int) -> int:
        """The cells that the side to move may take."""
        return board.everywhere & ~(x | o)

    def why_not(self, board: Grid, x: int, o: int, cell: int) -> str:
        """The reason that a free cell is not allowed."""
        raise NotImplementedError

    def why_unreachable(self, board: Grid, x: int, o: int) -> str | None:
        """What shows that play under this rule never gets to a position, if anything does."""
        return None


class Gravity(Free):
    name = "gravity"
    summary = "stones fall to the lowest free cell of their column"
    has_gravity = True
    MOST_STEPS_BACK = 100_000  # in the search for an order of moves; a position that takes more is let pass

    def allowed(self, board: Grid, x: int, o: int) -> int:
        return _supported(board, x | o) & ~(x | o)

    def why_not(self, board: Grid, x: int, o: int, cell: int) -> str:
        return "has nothing under it"

    def why_unreachable(self, board: Grid, x: int, o: int) -> str | None:
        if floating := (x | o) & ~_supported(board, x | o):
            column = board.moves(floating)[0][1] + 1
            return f"a stone in column {column} floats; with gravity it rests on the last row or a stone"
        waiting, seen = [x | o], set[int]()
        while waiting and len(seen) < self.MOST_STEPS_BACK:
            taken = waiting.pop()
            if not taken:
                return None
            tops = taken & ~(taken << board.cols) & (x if taken.bit_count() & 1 else o)
            for before in {taken ^ board.bits((move,)) for move in board.moves(tops)} - seen:
                seen.add(before)
                if taken != x | o or not (board.in_lines(x & before, 0) or board.in_lines(o & before, 0)):
                    waiting.append(before)
        return None if waiting else "no order of turns, with X first, stacks the stones like that"


def _supported(board: Grid, taken: int) -> int:
    last_row = board.everywhere ^ (board.everywhere >> board.cols)
    return last_row | (taken >> board.cols)


class Exactly(Free):
    name = "exactly"
    summary = "a run of exactly K wins, and a longer one does not"
    overline_wins = (False, False)


class Renju(Free):
    name = "renju"
    summary = "X wins only with exactly five, and may not make an overline, two fours or two threes"
    overline_wins = (False, True)
    has_forbidden_cells, only_k = True, renju.FIVE

    def allowed(self, board: Grid, x: int, o: int) -> int:
        free = super().allowed(board, x, o)
        return free if x.bit_count() > o.bit_count() else free & ~renju.forbidden_cells(board, x, o)

    def why_not(self, board: Grid, x: int, o: int, cell: int) -> str:
        return f"is forbidden to X: it makes {renju.foul(board, x, o, cell)}"

    def why_unreachable(self, board: Grid, x: int, o: int) -> str | None:
        in_long_runs = board.moves(board.in_lines(x, 0))
        has_five = any(renju.FIVE in board.run_lengths(x, board.numbers[move]) for move in in_long_runs)
        return "X has an overline, which Renju forbids" if in_long_runs and not has_five else None


RULES = {rule.name: rule for rule in (Free(), Gravity(), Exactly(), Renju())}
