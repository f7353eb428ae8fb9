"""A game in play as a file."""

from pathlib import Path

from mnk.play.match import Match
from mnk.rules.game_files import LETTERS, write_psq, write_sgf
from mnk.support.errors import InputError
from mnk.support.outputs import OutputFile

USUAL_NAME = "game"


def as_file(match: Match) -> tuple[str, str]:
    """A saved game's suffix and text: SGF, or .psq for a board that is too large for that.

    A built-in opponent is named with its settings, so that the game can go on. A user's is only named.
    """
    names = [match.opponent_word if name == match.opponent else name for name in match.names]
    start, cells = match.history[0], [state.last_cell for state in match.history[1:]]
    if max(match.board.rows, match.board.cols) <= len(LETTERS):
        return ".sgf", write_sgf(start, cells, {"PB": names[0], "PW": names[1]})
    if start.ply:
        raise InputError(f"no file holds a position that was set up on a board of over {len(LETTERS)} rows or columns")
    return ".psq", write_psq(match.board, cells, names)


def save(match: Match, name: str) -> Path:
    path, (suffix, text) = Path(name.strip("'\"") or USUAL_NAME).expanduser(), as_file(match)
    path = path if path.suffix or not path.name else path.with_suffix(suffix)
    try:
        OutputFile(path, match.game_id, "give another name, as in save second").write(text)
    except OSError as error:
        raise InputError(str(error)) from None
    return path
