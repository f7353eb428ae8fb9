"""Games of a stored run: from its records, from its samples, or played again by built-in agents."""

import re

from mnk.agents.entrants import name_key
from mnk.agents.registry import KINDS
from mnk.arena.batch import play_batch
from mnk.arena.referee import Referee
from mnk.arena.scenario import MAX_GAMES, Scenario
from mnk.rules.board import as_board
from mnk.rules.games import Game
from mnk.support.errors import InputError, suggest
from mnk.support.text import first_few
from pipeline.analysis.results import Results, ScenarioResult
from pipeline.config.settings import scenario_of
from pipeline.running.checks import check_revision, check_stream
from pipeline.store.inputs import stored_book
from pipeline.store.run import RunStore

MAX_LISTED = 12


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", name_key(text))


def scenarios(results: Results, board: str | None, matchup: str | None) -> list[ScenarioResult]:
    found = [row for row in results.rows if not board or row.board == as_board(board)]
    found = [row for row in found if not matchup or _letters(row.matchup) == _letters(matchup)]
    if not found:
        raise which_one("the run has no such scenario", results)
    return [row for row in found if row.matchup == matchup] or found


def which_one(problem: str, results: Results) -> InputError:
    boards = first_few(list(dict.fromkeys(str(row.board) for row in results.rows)), MAX_LISTED)
    matchups = first_few(list(dict.fromkeys(row.matchup for row in results.rows)), MAX_LISTED)
    return InputError(f"{problem}; give --board ({boards}) and --matchup ({matchups})")


def losing_sides(rows: list[ScenarioResult], loser: str) -> list[tuple[ScenarioResult, int]]:
    found = [
        (row, side) for row in rows for side, name in enumerate((row.a, row.b)) if name_key(name) == name_key(loser)
    ]
    if not found:
        raise InputError(
            f'"{loser}" plays in no such scenario; {suggest(loser, {n: 0 for r in rows for n in (r.a, r.b)})}'
        )
    return found


def kept_games(results: Results, row: ScenarioResult, outcome: int | None, most: int) -> tuple[list[Game], int]:
    """The first of the recorded games and the samples, and how many there are. A sample has its forfeit's cause."""
    recorded = row.recorded
    games, count = RunStore(results.path, {}).find_games(row.scenario_id, range(recorded), outcome, most)
    samples = {game.number: game for game in row.tally.examples if outcome in (game.outcome, None)}
    merged = {game.number: game for game in games} | samples
    return [merged[number] for number in sorted(merged)[:most]], count + sum(number >= recorded for number in samples)


def _built_in_scenario(results: Results, row: ScenarioResult) -> Scenario:
    """Made from the manifest alone, so that looking at a run starts nobody's code."""
    stored, agents = row.job.manifest, []
    check_stream(stored)
    for name in (row.a, row.b):
        keys = {key: value for key, value in stored.agents[name].items() if key != "revision"}
        agent = KINDS[keys.pop("kind")].from_config(name, keys) if "kind" in keys else None
        if not (agent and agent.is_reproducible):
            raise InputError(f'"{name}" might play another; a new run keeps all its games')
        check_revision(agent, stored)
        agents.append(agent)
    book = stored_book(results.path, row.config, row.board)
    scenario = scenario_of(row.config, row.board, agents[0], agents[1], book, row.entry.start)
    if scenario.id != row.scenario_id:
        raise InputError(f'the openings ("{row.config.openings}") differ from those of the run; restore them')
    return scenario


def game_by_number(results: Results, row: ScenarioResult, number: int) -> Game:
    samples = [game for game in row.tally.examples if game.number == number]
    numbers = range(number, min(number + 1, row.recorded))
    for game in samples or RunStore(results.path, {}).find_games(row.scenario_id, numbers, None, 1)[0]:
        return game
    try:
        scenario = _built_in_scenario(results, row)
    except InputError as error:
        raise InputError(f"game {number} was not recorded, and cannot be played again: {error}") from None
    start = number & ~1 if row.is_paired else number
    with Referee(scenario) as referee:
        batch = play_batch(referee, start, start + 1 + row.is_paired, record=MAX_GAMES)
    assert batch.log is not None
    return Game.from_row(number, batch.log[number - start])
