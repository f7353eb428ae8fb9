"""What a reader must know before trusting the results, grouped by kind, the gravest first."""

from collections import defaultdict

import numpy as np

from mnk.rules.board import Board, unwinnable_note
from mnk.rules.games import DRAW
from mnk.support.arrays import Floats
from mnk.support.text import counted, percent
from pipeline.analysis.results import Results, ScenarioResult
from pipeline.report.document import Notice
from pipeline.report.words import game_result, side_name, time_advice, time_needed
from pipeline.store.folder import resume_command

MAX_OF_A_KIND = 5
LOPSIDED_GAMES, WORSE_AS_O, WORSE_AS_X = 10, 0.4, 0.2  # games with each mark, and gaps in the score
SUSPECT, FORFEITS, REPEATS, LATE, BOOK = "Probably a bug", "Forfeits", "Repeated games", "Late moves", "A short book"


def _first_cause(row: ScenarioResult) -> str:
    game = next((game for game in row.tally.examples if game.forfeited), None)
    return f" The first was game {game.number}: {game_result(row, game)}" if game else ""


def _of_row(row: ScenarioResult) -> dict[str, str]:
    found, tally, games = {}, row.tally, counted(row.games, "game")
    if row.is_suspect:
        found[SUSPECT] = "an estimate is further from the exact value than chance allows. This is probably a bug."
    if row.stop_reason == "failed":
        found[FORFEITS] = f"failed, because every game was forfeited ({games}).{_first_cause(row)}"
    elif any(tally.forfeits):
        found[FORFEITS] = f"{sum(tally.forfeits):,} of {games} ended in a forfeit.{_first_cause(row)}"
    if row.repeats:
        found[REPEATS] = (
            f"the seed does not vary these agents' games from the empty board, so {games} count as the "
            f"{row.evidence.sum():,.0f} different ones. A new run with the default opening_moves and first varies them."
        )
    if late := [f"{counted(n, 'move')} of {side_name(row, side)}" for side, n in enumerate(tally.overruns) if n]:
        found[LATE] = f"{' and '.join(late)} overran turn_time."
    if row.rule.book_size and (row.stop_reason == "book" or row.rule.weight(tally) < 1):
        ending = f"so its {games} count as {2 * row.rule.book_size:,}" if row.rule.weight(tally) < 1 else "and ran out"
        source = "board" if row.entry.distinct_openings else "book"
        found[BOOK] = f"the {source} gives {counted(row.rule.book_size, 'opening')}, {ending}."
    return found


def _lopsided(results: Results) -> list[str]:
    """Users' agents that do far worse with one mark. Moving first is an advantage, so O is allowed a wider gap."""
    counts: defaultdict[tuple[str, Board], Floats] = defaultdict(lambda: np.zeros((2, 2)))  # [mark]: points, games
    for row in results.rows:
        for side, name in enumerate((row.a, row.b)):
            if "kind" not in row.job.manifest.agents[name] and row.a != row.b:
                by_mark = row.tally.by_first[[side, 1 - side]]
                counts[row.job.named(name), row.board] += np.c_[by_mark[:, side] + by_mark[:, DRAW] / 2, by_mark.sum(1)]
    texts = []
    for (name, board), outcomes in counts.items():
        if outcomes[:, 1].min() >= LOPSIDED_GAMES:
            as_x, as_o = outcomes[:, 0] / outcomes[:, 1]
            chance = 3 * np.sqrt((0.25 / outcomes[:, 1]).sum())
            if as_x - as_o > max(WORSE_AS_O, chance) or as_o - as_x > max(WORSE_AS_X, chance):
                scores = f"{name} on {board} scores {percent(as_x, 0.1)} as X and {percent(as_o, 0.1)} as O"
                advice = "If the board does not explain that, mnk-audit counts its mistakes for each side."
                texts.append(f"{scores}, so it is far worse as {'XO'[int(as_o < as_x)]}. {advice}")
    return texts


def _costs(results: Results) -> list[str]:
    totals: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(3))
    for row in results.rows:
        for side, name in enumerate((row.a, row.b)):
            totals[row.job.named(name)] += row.tally.cost[side], row.tally.retries[side], row.games
    texts = []
    for name, (cost, retries, games) in totals.items():
        facts = [f"cost {cost:,.10g} in all, or {cost / games:,.4g} a game"] if cost else []
        facts += [f"was unavailable and asked again {counted(int(retries), 'time')}"] if retries else []
        texts += [f"{name} {', and '.join(facts)}"] if facts else []
    return [f"{'; '.join(texts)}."] if texts else []


def _unfinished(results: Results) -> list[str]:
    unfinished = [row for row in results.rows if not row.ledger.stop_reason]
    if not unfinished:
        return []
    is_timed_out = all(row.stop_reason == "max_time" for row in unfinished)
    text = (
        f"{'max_time ran out' if is_timed_out else 'The run was interrupted'} before "
        f"{len(unfinished):,} of {counted(len(results.rows), 'scenario')} reached the goal."
    )
    if is_timed_out and (rests := [job.manifest.rest for job in results.jobs if job.manifest.rest]):
        core_seconds, longest = (
            sum(rest.core_seconds for rest in rests),
            max(rest.core_seconds / rest.workers for rest in rests),
        )
        cost = time_needed(core_seconds, rests[0].workers, any(rest.is_least for rest in rests))
        text += f" The rest takes {cost}. {time_advice(unfinished[0].rule, longest)}"
    return [text, *dict.fromkeys(f"To go on: {resume_command(row.job.run)}" for row in unfinished)]


def notices(results: Results) -> list[Notice]:
    kinds: dict[str, list[str]] = {kind: [] for kind in (SUSPECT, FORFEITS, REPEATS, LATE, BOOK)}
    for row in results.rows:
        for kind, text in _of_row(row).items():
            kinds[kind].append(f"{row.label}: {text}")
    if len(kinds[FORFEITS]) > MAX_OF_A_KIND and results.tournaments:
        lost, games = sum(sum(row.tally.forfeits) for row in results.rows), sum(row.games for row in results.rows)
        kinds[FORFEITS] = [
            f"{lost:,} of {counted(games, 'game')} ended in a forfeit. The standings say whose, and why."
        ]
    kinds["Cost and retries"] = _costs(results)
    kinds["One side is far worse"] = _lopsided(results)
    boards = dict.fromkeys(row.board for row in results.rows)
    kinds["No line fits"] = [unwinnable_note(board) for board in boards if not board.is_winnable]
    for texts in kinds.values():
        if len(texts) > MAX_OF_A_KIND:
            texts[MAX_OF_A_KIND:] = [f"And {len(texts) - MAX_OF_A_KIND:,} more like these, which summary.csv shows."]
    lost_records = (
        f"A part of games/ is missing or damaged, with {counted(results.lost_records, 'recorded game')}. The counts "
        f"are whole. To record those of built-in agents again: {resume_command(results.path)}"
    )
    kinds = {
        "Partial results": _unfinished(results),
        "Missing records": [lost_records] if results.lost_records else [],
    } | kinds
    return [Notice(title, texts) for title, texts in kinds.items() if texts]
