"""The moves that Renju forbids to X.

A four is four stones that one more turns into exactly five; it is straight if two cells do that. A three is three
stones that an allowed move turns into a straight four, without ending the game by a five elsewhere.
"""

from mnk.rules.grid import Grid

FIVE = 5


def _run(line: str, place: int) -> range:
    """The places of the run of X that a stone on `place` would be in."""
    start, stop = place, place + 1
    while line[start - 1] == "X":
        start -= 1
    while line[stop] == "X":
        stop += 1
    return range(start, stop)


def _free_ends(line: str, place: int) -> list[int]:
    run = _run(line, place)
    return [end for end in (run.start - 1, run.stop) if line[end] == "."]


def _five_makers(line: str, place: int) -> list[int]:
    return [end for end in _free_ends(line, place) if len(_run(line, end)) == FIVE]


def _is_straight_four(line: str, place: int) -> bool:
    return len(_run(line, place)) == FIVE - 1 and len(_five_makers(line, place)) == 2


def foul(board: Grid, x: int, o: int, cell: int) -> str | None:
    """What is wrong with X's move on the free `cell`, if anything."""
    x |= 1 << cell
    lines = []  # each as text between two walls, with the move's place in it, and its cells
    for track in board.tracks_through[cell]:
        marks = "".join("X" if x >> other & 1 else "O" if o >> other & 1 else "." for other in track)
        lines.append((f"O{marks}O", track.index(cell) + 1, track))
    runs = [len(_run(line, place)) for line, place, _ in lines]
    if FIVE in runs:
        return None
    if max(runs) > FIVE:
        return "an overline"
    fours = [len(_five_makers(line, place)) - _is_straight_four(line, place) for line, place, _ in lines]
    if sum(fours) > 1:
        return "two fours"
    straighteners = [
        [track[end - 1] for end in _free_ends(line, place) if _is_straight_four(f"{line[:end]}X{line[end + 1 :]}", end)]
        for (line, place, track), four in zip(lines, fours, strict=True)
        if not four
    ]
    if sum(map(bool, straighteners)) < 2:
        return None

    def goes_on(end: int) -> bool:
        return FIVE not in board.run_lengths(x, end) and not foul(board, x, o, end)

    threes = sum(any(map(goes_on, ends)) for ends in straighteners)
    return "two threes" if threes > 1 else None


def forbidden_cells(board: Grid, x: int, o: int) -> int:
    """Only cells that lie in a line with three X, or in two crossing lines with two each, are looked at closely."""
    suspects = in_a_pair = 0
    for direction in board.directions:
        pairs = board.cells_lacking(x, o, direction, 3)
        suspects |= (pairs & in_a_pair) | board.cells_lacking(x, o, direction, 2)
        in_a_pair |= pairs
    moves = board.moves(suspects & ~(x | o))
    return board.bits(move for move in moves if foul(board, x, o, board.number(move)))
