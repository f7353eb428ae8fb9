"""A game in play as an SGF file."""

from pathlib import Path

from mnk.play.match import Match
from mnk.rules.game_files import write_sgf
from mnk.support.errors import InputError
from mnk.support.files import write_whole

USUAL_NAME = "game"


def as_sgf(match: Match, opponent: str | None = None) -> str:
    """`opponent` is the word that it was chosen by, if that says more than its name."""
    names = [opponent if opponent and name == match.opponent else name for name in match.names]
    cells = [state.last_cell for state in match.history[1:]]
    return write_sgf(match.history[0], cells, {"PB": names[0], "PW": names[1]})


def save(match: Match, name: str, opponent: str, own_files: set[Path]) -> Path:
    """It replaces only `own_files`, which were saved or loaded in this sitting."""
    path = Path(name.strip("'\"") or USUAL_NAME).expanduser()
    path = path if path.suffix or not path.name else path.with_suffix(".sgf")
    try:
        if path.exists() and path not in own_files:
            raise InputError(f'"{path}" exists; give another name, as in save second')
        write_whole(path, as_sgf(match, opponent))
    except OSError as error:
        raise InputError(str(error)) from None
    own_files.add(path)
    return path
