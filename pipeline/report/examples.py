"""The sections that show single games: samples and forfeits."""

from collections.abc import Sequence

from mnk.rules.drawing import draw_board, draw_game
from mnk.rules.games import Game
from mnk.support.text import counted
from pipeline.analysis.results import ScenarioResult
from pipeline.report.document import Block, Code, Folded, Heading, Paragraph, Replay
from pipeline.report.words import game_result, movers, side_name

MAX_SAMPLED_CELLS, MAX_SAMPLED_SCENARIOS = 10_000, 20  # to keep a large report small, and short on paper
MAX_WRITTEN_CELLS = 25  # a larger position would not fit on a phone's line, and has only its diagram
FORFEITS_AN_AGENT, MAX_FORFEITING_AGENTS = 3, 100


def _replay(row: ScenarioResult, game: Game, title: str) -> Replay:
    """A forfeit is for the agent's author, so it counts from 0, as code does."""
    board, states = row.board, game.states(row.board)
    line, opening = [board.number(move) for move in states[-1].winning_line], row.opening_length(game.number)
    text = draw_board(states[-1], first_label=0) if game.forfeited else draw_game(states)
    return Replay(title, board.rows, board.cols, game.moves, opening, line, 1 - game.forfeited, text)


def samples(rows: Sequence[ScenarioResult]) -> list[Block]:
    folds: list[Block] = []
    room, left_out = MAX_SAMPLED_CELLS, 0
    for row in rows:
        games = sorted((game for game in row.tally.examples if not game.forfeited), key=lambda game: game.outcome)
        if games and (row.board.size > room or len(folds) == MAX_SAMPLED_SCENARIOS):
            left_out += 1
        elif games:
            room -= row.board.size
            titles = (
                "Game {}: {} is X, {} is O. {}".format(g.number, *movers(row, g), game_result(row, g)) for g in games
            )
            folds.append(Folded(row.label, list(map(_replay, [row] * len(games), games, titles)), is_open=not folds))
    text = (
        "The first game of each outcome that occurred. X is dark and O light. Each stone has its move's number, the "
        "last has a red ring, and those of a given opening are square. Step with the slider or the arrow keys. The "
        "command mnk-replay shows any other game."
    )
    text += f" The games of {counted(left_out, 'more scenario')} are left out here." * bool(left_out)
    return [Heading("Sample games"), Paragraph(text), *folds] if folds else []


def forfeits(rows: Sequence[ScenarioResult]) -> list[Block]:
    counts: dict[str, int] = {}
    examples: dict[str, list[tuple[ScenarioResult, Game]]] = {}
    for row in rows:
        for side in (side for side in range(2) if row.tally.forfeits[side]):
            name = row.job.named(side_name(row, side))
            counts[name] = counts.get(name, 0) + row.tally.forfeits[side]
            examples.setdefault(name, []).extend(
                (row, g) for g in row.tally.examples if g.forfeited and g.outcome != side
            )
    folds: list[Block] = []
    for name in list(counts)[:MAX_FORFEITING_AGENTS]:
        blocks: list[Block] = []
        traced_first = sorted(examples[name], key=lambda entry: not entry[1].trace)
        for row, game in traced_first[: FORFEITS_AN_AGENT if len(counts) < 5 else 1]:
            where = f"{row.label}, game {game.number}"
            where += f", position {game.states(row.board)[-1]}" * (row.board.size <= MAX_WRITTEN_CELLS)
            blocks += [Paragraph(f"{where}: {game_result(row, game)}"), _replay(row, game, "")]
            blocks += [Code(game.trace.rstrip())] * bool(game.trace)
        folds.append(Folded(f"{name}: {counted(counts[name], 'forfeit')}", blocks, is_open=not folds))
    text = "A forfeit counts as the other side's win. Only the first of each agent's are shown."
    text += " Rows and columns are counted from 0, as in code."
    text += f" {len(counts) - len(folds):,} more agents forfeited; standings.csv has them." * (len(counts) > len(folds))
    return [Heading("Forfeits"), Paragraph(text), *folds] if folds else []
