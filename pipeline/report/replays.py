"""A game for the viewer that all pages share."""

from mnk.rules.board import Board
from mnk.rules.games import DRAW, Game
from pipeline.report.document import Replay


def result_in_words(game: Game, names: tuple[str, str]) -> str:
    """`names` are those of A and B."""
    if game.outcome == DRAW:
        return "Draw."
    winner, loser = names[game.outcome], names[1 - game.outcome]
    if game.forfeited:
        return f"{loser} forfeits{f' ({game.cause})' if game.cause else ''}, so {winner} wins."
    return f"{winner} wins."


def replay_of(board: Board, game: Game, names: tuple[str, str], opening: int) -> Replay:
    """A forfeit is for the agent's author, so it opens where it happened, and counts from 0 as code does."""
    return Replay(
        f"{names[game.first]} is X (dark), {names[1 - game.first]} is O. {result_in_words(game, names)}",
        board,
        game.moves,
        opening=opening,
        first_label=0 if game.forfeited else 1,
        wrong=game.refused,
        opens_at_end=game.forfeited,
    )
