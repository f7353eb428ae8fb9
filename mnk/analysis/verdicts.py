"""What the judge says of a move."""

import functools
from dataclasses import dataclass
from enum import IntEnum

from mnk.agents.faults import Fault
from mnk.rules.board import State
from mnk.rules.grid import Move


class Mistake(IntEnum):
    """The kinds, from the simplest. Their numbers differ from FaultKind's, so both can be keys of one table."""

    NO_MOVE = 101
    MISSED_WIN = 102
    MISSED_BLOCK = 103
    GAVE_WIN = 104
    ALLOWED_FORK = 105
    MISSED_FORK = 106
    DEEP = 107


@dataclass(frozen=True)
class Verdict:
    state: State
    answer: Move | Fault
    before: int | None = None  # the value for the side that moves; None if it is unknown
    after: int | None = None
    better: tuple[Move, ...] = ()  # if it is a mistake
    mistake: Mistake | None = None

    @functools.cached_property
    def is_sound(self) -> bool:
        """Whether no move is better. If it is neither this nor a mistake, it could not be judged."""
        if self.before == -1 or self.after == 1 or (self.after is not None and self.after == self.before):
            return not self.mistake
        return not self.mistake and surviving_moves(self.state) == (self.answer,)


def loses_at_once(state: State, move: Move) -> bool:
    after = state.play(move)
    return bool(after.winning_moves(after.to_move))


def surviving_moves(state: State) -> tuple[Move, ...]:
    """The moves after which the other side cannot win at once."""
    moves = state.winning_moves(state.to_move) or state.winning_moves(state.waiting) or state.legal_moves
    if moves is state.legal_moves and not state.board.variant.has_gravity:
        return moves
    return tuple(move for move in moves if not loses_at_once(state, move))


@functools.lru_cache(maxsize=1 << 13)
def forks(state: State) -> tuple[Move, ...]:
    """The moves that make two threats, of which the other side can stop only one."""
    found = []
    for move in state.legal_moves:
        after = state.play(move)
        if after.winning_moves(state.to_move) and not after.winning_moves(after.to_move) and not surviving_moves(after):
            found.append(move)
    return tuple(found)


def kind_of(state: State, move: Move | Fault, before: int | None) -> Mistake:
    """The kind of an answer that is known to be a mistake."""
    if isinstance(move, Fault):
        return Mistake.NO_MOVE
    if state.winning_moves(state.to_move):
        return Mistake.MISSED_WIN
    if loses_at_once(state, move):
        return Mistake.MISSED_BLOCK if state.winning_moves(state.waiting) else Mistake.GAVE_WIN
    if forks(state.play(move)):
        return Mistake.ALLOWED_FORK
    return Mistake.MISSED_FORK if before == 1 and forks(state) else Mistake.DEEP
