"""A depth-first proof search for one question: can the attacker force a win?

An extra mark never hurts its owner, so cells in no open line are ignored, and so is a move whose open lines all pass
through some other free cell.

A proof that the defender holds comes with a zone: it would still hold with the attacker's marks on every free cell
outside it. One such proof so answers all the attacker's moves outside its zone.
"""

from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import ZERO, signed
from mnk.kernels.jit import inline, kernel
from mnk.search.evaluation import best_cells, keep_allowed
from mnk.search.position import Position, place, take_back
from mnk.search.tactics import Notes, new_notes, survey
from mnk.search.urgencies import DRAWN, FORCED, FREE, LOST, NARROWED, WON
from mnk.solver.drawtests import UNIT, Pairing, find_pairing, new_pairing, potential, zone_bit
from mnk.solver.sharing import SHARED_PLIES, is_marked, set_mark
from mnk.solver.transpositions import HASHES, Table, add_keys, locate, look_up, remember
from mnk.support.arrays import Counts, Indices, Record, Records, Word, Words

HOLDS, WINS, OPEN = range(3)
EVERYWHERE = ~ZERO
UNLIMITED = 8191  # more than any board has cells, and it fits in 13 bits of the table's context
HOPELESS_TO_PAIR = 3 * UNIT  # above this potential the greedy pairing hardly ever succeeds


class Handicap(NamedTuple):
    """Limits on the attacker that make a search cheap. With any, only a win is a proof."""

    width: int = UNLIMITED  # moves tried in a position
    quiet_moves: int = UNLIMITED  # moves that force no reply


FRAME = np.dtype(
    [(name, "u8") for name in ("check", "address", "zone", "unanswered", "skipped", "betters")]
    + [(name, "i8") for name in ("symmetry", "count", "tried", "quiet", "began")]
)


class Search(NamedTuple):
    position: Position
    attacker: int
    handicap: Handicap
    table: Table
    marks: Words
    frames: Records  # [depth]
    moves: Indices  # [depth]: in the order to try
    progress: Counts  # depth, nodes
    notes: Notes  # this and the rest are working space
    pairing: Pairing
    hashes: Words
    lines: Counts
    scores: Counts
    spans: Counts  # [cell]: the step, first cell and last cell that all its open lines share


def new_search(position: Position, attacker: int, handicap: Handicap, table: Table, marks: Words) -> Search:
    size = len(position.taken)
    frames = np.zeros(size + 1, FRAME)
    frames[0]["quiet"] = handicap.quiet_moves
    return Search(
        position,
        attacker,
        handicap,
        table,
        marks,
        frames,
        np.zeros((size + 1, size), np.uint16),
        np.zeros(2, np.int64),
        new_notes(position),
        new_pairing(position),
        np.zeros(HASHES, np.uint64),
        np.zeros(len(position.cells), np.int64),
        np.zeros(size, np.int64),
        np.zeros((size, 3), np.int64),
    )


@inline
def _weigh(search: Search) -> tuple[Counts, int, Word]:
    """Hash the position and score its cells. Returns the attacker's open lines, their potential and their zone."""
    position, scores, spans, k = search.position, search.scores, search.spans, search.position.k
    attackers, defenders = position.counts[search.attacker], position.counts[search.attacker ^ 1]
    search.hashes[:] = 0
    scores[:] = 0
    count, total, zone = 0, 0, ZERO
    for line in range(len(attackers)):
        worth = 0
        if not defenders[line]:
            search.lines[count] = line
            count += 1
            total += potential(k - attackers[line])
            worth += 2 * potential(k - attackers[line])
            add_keys(search.hashes, search.table.line_keys[0, line])
        if not attackers[line]:
            worth += potential(k - defenders[line])
            add_keys(search.hashes, search.table.line_keys[1, line])
        if worth:
            low, high = signed(position.cells[line, 0]), signed(position.cells[line, k - 1])
            step = position.cells[line, 1] - low
            for cell in position.cells[line]:
                if not position.taken[cell]:
                    if not scores[cell]:
                        add_keys(search.hashes, search.table.cell_keys[cell])
                        spans[cell, 0], spans[cell, 1], spans[cell, 2] = step, low, high
                    scores[cell] += worth
                    spans[cell, 0] *= spans[cell, 0] == step
                    spans[cell, 1], spans[cell, 2] = max(spans[cell, 1], low), min(spans[cell, 2], high)
                    zone |= ZERO if defenders[line] else zone_bit(cell)
    return search.lines[:count], total, zone


@inline
def _skip_dominated(search: Search, frame: Record) -> None:
    """Clear the score of each cell whose open lines all pass through another cell that keeps its score."""
    scores, spans = search.scores, search.spans
    for cell in range(len(scores)):
        if scores[cell] and spans[cell, 0]:
            for other in range(spans[cell, 1], spans[cell, 2] + 1, spans[cell, 0]):
                if other != cell and scores[other]:
                    scores[cell] = 0
                    frame.skipped |= zone_bit(cell)
                    frame.betters |= zone_bit(other)
                    break


@inline
def _enter(search: Search, depth: int) -> tuple[int, Word]:
    """Settle a new position, or list its moves. Returns HOLDS with a zone, WINS or OPEN."""
    frame, moves, handicap = search.frames[depth], search.moves[depth], search.handicap
    attacking = (depth & 1) == search.attacker
    verdict, cell = survey(search.position, depth & 1, search.notes)
    frame.count, frame.tried, frame.began = 0, 0, search.progress[1]
    frame.zone = frame.skipped = frame.betters = frame.check = ZERO
    frame.unanswered = EVERYWHERE
    moves[0] = cell
    if verdict == WON or verdict == LOST:
        return WINS if attacking == (verdict == WON) else HOLDS, EVERYWHERE
    if verdict == DRAWN:
        return HOLDS, ZERO
    if attacking and verdict != FREE:
        frame.zone = EVERYWHERE  # more marks could turn the defender's threats into nothing
    if verdict == FORCED:
        frame.count = 1
        return OPEN, ZERO

    lines, total, zone = _weigh(search)
    context = attacking + (handicap.width << 1) + (frame.quiet << 14)
    frame.check, frame.address, frame.symmetry = locate(search.table, search.hashes, context)
    if depth:
        is_known, wins, known_zone = look_up(search.table, frame.check, frame.address, frame.symmetry)
        if is_known:
            frame.check = ZERO
            return WINS if wins else HOLDS, known_zone
    if attacking and (total < HOPELESS_TO_PAIR or depth < 2):
        is_paired, paired_zone = find_pairing(search.position, search.attacker, lines, search.pairing)
        if is_paired or 2 * total < UNIT:
            return HOLDS, paired_zone if is_paired else zone

    if verdict == NARROWED:
        keep_allowed(search.scores, search.notes.allowed)
    if attacking and not frame.quiet:
        _keep_forcing(search, lines)
    _skip_dominated(search, frame)
    frame.count = best_cells(search.scores, moves[: handicap.width] if attacking else moves)
    return OPEN if frame.count else HOLDS, EVERYWHERE


@inline
def _keep_forcing(search: Search, lines: Counts) -> None:
    position, forcing = search.position, search.notes.allowed
    forcing[:] = 0
    for line in lines:
        if position.counts[search.attacker, line] + 2 == position.k:
            for cell in position.cells[line]:
                forcing[cell] = 1
    keep_allowed(search.scores, forcing)


@inline
def _is_quiet(position: Position, side: int, cell: int) -> bool:
    """Whether the move just made on `cell` left no gap."""
    for index in range(position.bounds[cell], position.bounds[cell + 1]):
        line = position.through[index]
        if position.counts[side, line] + 1 == position.k and not position.counts[side ^ 1, line]:
            return False
    return True


@inline
def _absorb(search: Search, depth: int, result: int, zone: Word) -> tuple[int, Word]:
    """Take in the result of the move last tried at `depth`. Returns that position's result and zone, or OPEN."""
    frame, moves = search.frames[depth], search.moves[depth]
    if (depth & 1) != search.attacker:
        if result == HOLDS:
            return HOLDS, zone | zone_bit(moves[frame.tried])
        frame.tried += 1
        return OPEN if frame.tried < frame.count else WINS, ZERO
    if result == WINS:
        return WINS, ZERO
    frame.zone |= zone
    frame.unanswered &= zone
    frame.tried += 1
    while frame.tried < frame.count and not frame.unanswered & zone_bit(moves[frame.tried]):
        frame.tried += 1
    if frame.tried < frame.count:
        return OPEN, ZERO
    # A skipped move is answered like the better one, with the two cells' roles swapped.
    return HOLDS, frame.zone | frame.betters if frame.unanswered & frame.skipped else frame.zone


@inline
def _is_shared(search: Search, depth: int) -> bool:
    return len(search.marks) > 0 and depth < SHARED_PLIES and search.frames[depth].check != 0


@inline
def _move_key(search: Search, depth: int, index: int) -> Word:
    frame = search.frames[depth]
    return frame.check ^ search.table.cell_keys[search.moves[depth, index], frame.symmetry]


@inline
def _make_move(search: Search, depth: int) -> int:
    """Play the next move, or after the first a later one in which no other thread is. Returns its cell."""
    frame, moves = search.frames[depth], search.moves[depth]
    if _is_shared(search, depth):
        for index in range(frame.tried, frame.count if frame.tried else 0):
            if frame.unanswered & zone_bit(moves[index]) and not is_marked(
                search.marks, _move_key(search, depth, index)
            ):
                moves[frame.tried], moves[index] = moves[index], moves[frame.tried]
                break
        set_mark(search.marks, _move_key(search, depth, frame.tried), True)
    place(search.position, depth & 1, moves[frame.tried])
    return moves[frame.tried]


@inline
def _unmake_move(search: Search, depth: int) -> None:
    tried = search.frames[depth].tried
    if _is_shared(search, depth):
        set_mark(search.marks, _move_key(search, depth, tried), False)
    take_back(search.position, depth & 1, search.moves[depth, tried])


@inline
def _leave_settled(search: Search, depth: int) -> int:
    """Go back to the first position on the way here that another thread has settled. Returns the new depth."""
    for earlier in range(1, depth if len(search.marks) else 0):
        frame = search.frames[earlier]
        if frame.check and look_up(search.table, frame.check, frame.address, frame.symmetry)[0]:
            for later in range(depth - 1, earlier - 1, -1):
                _unmake_move(search, later)
            return earlier
    return depth


@kernel
def advance(search: Search, nodes: int) -> int:
    """Search up to `nodes` more positions. Once settled, the root's last tried move is the one that succeeded."""
    frames, depth = search.frames, _leave_settled(search, search.progress[0])
    for _ in range(nodes):
        search.progress[1] += 1
        result, zone = _enter(search, depth)
        while result != OPEN:
            frame = frames[depth]
            if frame.check:
                work = search.progress[1] - frame.began
                remember(search.table, frame.check, frame.address, frame.symmetry, result == WINS, zone, work)
            if not depth:
                return result
            depth -= 1
            _unmake_move(search, depth)
            result, zone = _absorb(search, depth, result, zone)
        cell, quiet = _make_move(search, depth), frames[depth].quiet
        if (depth & 1) == search.attacker and 0 < quiet < UNLIMITED and frames[depth].count > 1:
            quiet -= _is_quiet(search.position, depth & 1, cell)
        depth += 1
        frames[depth].quiet = quiet
    search.progress[0] = depth
    return OPEN
