"""A game in play as an SGF file."""

from pathlib import Path

from mnk.play.match import Match
from mnk.rules.game_files import write_sgf
from mnk.support.errors import InputError
from mnk.support.outputs import OutputFile

USUAL_NAME = "game"


def as_sgf(match: Match) -> str:
    """A built-in opponent is named with its settings, so that the game can go on. A user's is only named."""
    names = [match.opponent_word if name == match.opponent else name for name in match.names]
    cells = [state.last_cell for state in match.history[1:]]
    return write_sgf(match.history[0], cells, {"PB": names[0], "PW": names[1]})


def save(match: Match, name: str) -> Path:
    path = Path(name.strip("'\"") or USUAL_NAME).expanduser()
    path = path if path.suffix or not path.name else path.with_suffix(".sgf")
    try:
        OutputFile(path, match.game_id, "give another name, as in save second").write(as_sgf(match))
    except OSError as error:
        raise InputError(str(error)) from None
    return path
