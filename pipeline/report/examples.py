"""The sections that show single games: samples and forfeits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mnk.rules.drawing import draw_board, draw_game
from mnk.rules.games import FaultKind, Game
from mnk.support.text import counted
from pipeline.analysis.results import ScenarioResult
from pipeline.report.document import Block, Code, Folded, Heading, Paragraph, Replay
from pipeline.report.replays import replay_of
from pipeline.report.words import side_name, side_names

# To keep a large report small, and short on paper.
MAX_SAMPLED_CELLS, MAX_SAMPLED_SCENARIOS, MAX_SAMPLED_AGENTS = 10_000, 20, 200
MAX_WRITTEN_CELLS = 25  # a larger position would not fit on a phone's line, and has only its diagram
FORFEITS_AN_AGENT, MAX_FORFEITING_AGENTS = 3, 100


class _Worth(NamedTuple):
    """How good a game is as one agent's sample. The greater is the better."""

    is_lost: bool
    is_played_out: bool
    is_shown: bool


def replay(row: ScenarioResult, game: Game) -> Replay:
    plain = replay_of(row.board, game, side_names(row), row.opening_length(game.number))
    return replace(plain, title=f"Game {game.number}: {plain.title}", notes=row.notes_on(game))


def _written(row: ScenarioResult, game: Game) -> Replay:
    """A game with its diagram as text, for Markdown."""
    states = game.states(row.board)
    return replace(
        replay(row, game), text=draw_board(states[-1], first_label=0) if game.forfeited else draw_game(states)
    )


def _for_the_rest(rows: Sequence[ScenarioResult], shown: list[tuple[ScenarioResult, Game]]) -> list[Block]:
    """A game for each agent none of whose losses is among those `shown`: one that it lost, or else any."""
    best: dict[str, tuple[_Worth, ScenarioResult, Game]] = {}
    for is_shown, games in ((True, shown), (False, [(row, game) for row in rows for game in row.tally.examples])):
        for row, game in (entry for entry in games if entry[1].fault != FaultKind.WITHDRAWN):
            for side, name in enumerate(map(row.job.named, (row.a, row.b))):
                worth = _Worth(game.outcome == 1 - side, not game.forfeited, is_shown)
                if name not in best or worth > best[name][0]:
                    best[name] = worth, row, game
    folds: list[Block] = []
    for name, (worth, row, game) in best.items():
        if not worth.is_shown:
            title = f"{name}: a game that it {'lost' if worth.is_lost else 'played'}, on {row.board}"
            folds.append(Folded(title, [_written(row, game)]))
    return folds[:MAX_SAMPLED_AGENTS]


def samples(rows: Sequence[ScenarioResult]) -> list[Block]:
    folds: list[Block] = []
    room, left_out, shown = MAX_SAMPLED_CELLS, 0, list[tuple[ScenarioResult, Game]]()
    for row in rows:
        games = sorted((game for game in row.tally.examples if not game.forfeited), key=lambda game: game.outcome)
        if games and (row.board.size > room or len(folds) == MAX_SAMPLED_SCENARIOS):
            left_out += 1
        elif games:
            room -= row.board.size
            shown += [(row, game) for game in games]
            folds.append(Folded(row.label, [_written(row, game) for game in games], is_open=not folds))
    text = (
        "The first game of each outcome that occurred. Each stone has its move's number. Rows and columns are counted "
        "from 1, except in a forfeit. The command mnk-replay shows any other game."
    )
    key = (
        "The last stone has a thick ring, and those of a given opening are square. Step with the buttons or arrow keys."
    )
    if left_out:
        text += f" Of {counted(left_out, 'more scenario')}, only a game is shown for each agent that would lack one."
        folds += _for_the_rest(rows, shown)
    return [Heading("Sample games"), Paragraph(text, key), *folds] if folds else []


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
            if row.board.size <= MAX_WRITTEN_CELLS:
                where += f", position {game.states(row.board)[-1]}"
            blocks += [Paragraph(f"{where}:"), _written(row, game)]
            if game.trace:
                blocks.append(Code(game.trace.rstrip()))
        folds.append(Folded(f"{name}: {counted(counts[name], 'forfeit')}", blocks, is_open=not folds))
    text = "A forfeit counts as the other side's win. Only the first of each agent's are shown."
    text += " Rows and columns are counted from 0, as in code."
    if len(counts) > len(folds):
        text += f" {len(counts) - len(folds):,} more agents forfeited; standings.csv has them."
    return [Heading("Forfeits"), Paragraph(text, "A red cross is an illegal move."), *folds] if folds else []
