"""The sections that show single games: samples and forfeits."""

from collections.abc import Sequence

from mnk.rules.board import Board
from mnk.rules.drawing import draw_board
from mnk.rules.games import Game
from pipeline.analysis.results import ScenarioResult
from pipeline.report.document import Block, Code, Folded, Heading, Paragraph, Replay
from pipeline.report.words import game_result, movers, side_name

MAX_SAMPLED_CELLS = 10_000  # over all scenarios, to keep a large report small and quick
MAX_FORFEIT_SCENARIOS = 20


def _numbered(board: Board, game: Game) -> str:
    """The final board, with each mark followed by the number of its move."""
    labels = {cell: f"{'XO'[ply & 1]}{ply + 1}" for ply, cell in enumerate(game.moves)}
    width = len(str(len(game.moves))) + 2
    rows = (range(row * board.cols, (row + 1) * board.cols) for row in range(board.rows))
    return "\n".join("".join(labels.get(cell, ".").ljust(width) for cell in row).rstrip() for row in rows)


def _replay(row: ScenarioResult, game: Game) -> Replay:
    board, (x, o) = row.board, movers(row, game)
    title = f"Game {game.number}: {x} is X, {o} is O. {game_result(row, game)}"
    line = [board.number(move) for move in game.states(board)[-1].winning_line]
    return Replay(title, board.rows, board.cols, game.moves, line, _numbered(board, game))


def samples(rows: Sequence[ScenarioResult]) -> list[Block]:
    folds: list[Block] = []
    room = MAX_SAMPLED_CELLS
    for row in rows:
        games = sorted((game for game in row.tally.examples if not game.forfeited), key=lambda game: game.outcome)
        if games and row.board.size <= room:
            room -= max(row.board.size, 50)
            folds.append(Folded(row.label, [_replay(row, game) for game in games], is_open=not folds))
    introduction = "The first game of each outcome that occurred. The command mnk-replay shows any other game."
    return [Heading("Sample games"), Paragraph(introduction), *folds] if folds else []


def forfeits(rows: Sequence[ScenarioResult]) -> list[Block]:
    folds: list[Block] = []
    for row in [row for row in rows if any(row.tally.forfeits)][:MAX_FORFEIT_SCENARIOS]:
        blocks: list[Block] = []
        for game in (game for game in row.tally.examples if game.forfeited):
            state = game.states(row.board)[-1]
            blocks.append(Paragraph(f"Game {game.number}, position {state}: {game_result(row, game)}"))
            blocks.append(Code(f"{draw_board(state, first_label=0)}\n\n{game.trace}".rstrip()))
        counts = [f"{count:,} by {side_name(row, side)}" for side, count in enumerate(row.tally.forfeits) if count]
        folds.append(Folded(f"{row.label}: {' and '.join(counts)}", blocks, is_open=not folds))
    introduction = (
        "A forfeit counts as the other side's win. These are the first few of each scenario. Rows and columns are "
        "counted from 0, as in code."
    )
    return [Heading("Forfeits"), Paragraph(introduction), *folds] if folds else []
