"""What the threats on a board decide for the side to move, as `tactics.py` and `shapes.py` both report it."""

WON, LOST, DRAWN = range(3)
FORCED = 3  # only one move does not lose at once
NARROWED = 4  # only some moves do not lose
FREE = 5  # nothing is decided
