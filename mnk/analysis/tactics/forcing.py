"""Who can force a win within a few moves of both sides. It is a plain search of the rules, apart from the solver."""

from mnk.rules.board import State
from mnk.rules.grid import Move


def _moves_that_matter(state: State, depth: int, is_attacking: bool) -> tuple[Move, ...]:
    """The moves that need to be searched.

    Without gravity, a stone far from every line that could be filled in time is a pass, and one such move stands for
    all.
    """
    board, (movers, other) = state.board, state.sides
    if board.variant.has_gravity:
        return state.legal_moves
    attacker, defender, stones = (movers, other, (depth + 1) // 2) if is_attacking else (other, movers, depth // 2)
    urgent = near = 0
    for direction in board.directions:
        urgent |= board.cells_lacking(attacker, defender, direction, min(stones, 2))
        if depth > 3:
            near |= board.cells_lacking(attacker, defender, direction, stones)
            near |= board.cells_lacking(defender, attacker, direction, stones)
    far = state.allowed & ~(urgent | near)
    return board.moves(urgent & state.allowed) + board.moves(near & ~urgent & state.allowed) + board.moves(far & -far)


class Forcing:
    """A plain search for forced wins. It remembers what it has found, and counts its work in moves made."""

    def __init__(self) -> None:
        self.work = 0
        self._wins: dict[tuple[tuple[int, int], int], bool] = {}

    def play(self, state: State, move: Move) -> State:
        self.work += 1
        return state.play_cell(move[0] * state.board.cols + move[1])

    def wins_within(self, state: State, depth: int) -> bool:
        """Whether the side to move does."""
        if state.winning_moves(state.to_move):
            return depth > 0
        if depth < 3:
            return False
        if (key := (state.marks, depth)) not in self._wins:
            moves = state.winning_moves(state.waiting) or _moves_that_matter(state, depth, is_attacking=True)
            self._wins[key] = any(self.loses_within(self.play(state, move), depth - 1) for move in moves)
        return self._wins[key]

    def loses_within(self, state: State, depth: int) -> bool:
        """Whether the side to move does, whatever it plays."""
        if state.is_over or state.winning_moves(state.to_move):
            return state.winner is not None
        moves = state.winning_moves(state.waiting) or _moves_that_matter(state, depth, is_attacking=False)
        return all(self.wins_within(self.play(state, move), depth - 1) for move in moves)

    def win_length(self, state: State, most: int) -> int | None:
        """The moves of both sides in the quickest win of the side to move, if it has one within `most`."""
        return next((depth for depth in range(1, most + 1, 2) if self.wins_within(state, depth)), None)

    def winning_line(self, state: State, length: int) -> list[Move]:
        """A win of that length, against a defence that lasts."""
        if length == 1:
            return [state.winning_moves(state.to_move)[0]]
        moves = state.winning_moves(state.waiting) or _moves_that_matter(state, length, is_attacking=True)
        move = next(move for move in moves if self.loses_within(self.play(state, move), length - 1))
        after = self.play(state, move)
        replies = after.winning_moves(after.waiting) or _moves_that_matter(after, length - 1, is_attacking=False)
        lengths = {reply: self.win_length(self.play(after, reply), length - 2) or 1 for reply in replies}
        reply = max(lengths, key=lengths.__getitem__)
        return [move, reply, *self.winning_line(self.play(after, reply), lengths[reply])]
