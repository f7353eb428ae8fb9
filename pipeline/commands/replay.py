"""mnk-replay: any game of a run, from its record or played again from its number."""

import re
from collections.abc import Sequence
from pathlib import Path

from mnk.agents.registry import make_agent
from mnk.arena.batch import play_batch
from mnk.arena.scenario import MAX_GAMES, Scenario
from mnk.rules.board import as_board
from mnk.rules.drawing import draw_board, show_move, wants_colour
from mnk.rules.games import Game
from mnk.support import values
from mnk.support.command import DONE, Parser, command
from mnk.support.errors import InputError
from pipeline.analysis.results import ScenarioResult, read_results
from pipeline.report.words import game_result, movers
from pipeline.running.plan import check_stream
from pipeline.store import manifest
from pipeline.store.run import RunStore


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _choose(rows: list[ScenarioResult], board: str | None, matchup: str | None) -> ScenarioResult:
    found = [row for row in rows if not board or row.board == as_board(board)]
    found = [row for row in found if not matchup or _letters(row.matchup) == _letters(matchup)]
    found = [row for row in found if row.matchup == matchup] or found
    if len(found) != 1:
        boards, matchups = (
            ", ".join(dict.fromkeys(names)) for names in zip(*((str(r.board), r.matchup) for r in rows), strict=True)
        )
        problem = "the run has several scenarios" if found else "the run has no such scenario"
        raise InputError(f"{problem}; give --board ({boards}) and --matchup ({matchups})")
    return found[0]


def _play_again(row: ScenarioResult, stored: manifest.Manifest, number: int) -> Game:
    check_stream(stored)
    config = row.config
    a, b = (make_agent(name, config["agents"][name]) for name in (row.a, row.b))
    scenario = Scenario(
        row.board, a, b, config["first"], config["seed"], config["opening_moves"], config["move_timeout"]
    )
    if scenario.id != row.scenario_id:
        name = next((agent.name for agent in (a, b) if agent.is_external), a.name)
        raise InputError(f'game {number} was not recorded, and agent "{name}" has changed since; restore its files')
    start = number & ~1 if row.is_paired else number
    batch = play_batch(scenario, start, start + 1 + row.is_paired, record=MAX_GAMES)
    assert batch.log is not None
    if a.is_external or b.is_external:
        print("Played again: this is the run's game if the agents use no randomness but `rng`, and no clock.")
    told = [game for game in batch.tally.examples if game.number == number]
    return told[0] if told else Game.from_row(number, batch.log[number - start])


@command
def main(arguments: Sequence[str]) -> int:
    parser = Parser(prog="mnk-replay", description="Show one game of a run, move by move.")
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_argument("--board", help="needed if the run has several")
    parser.add_argument("--matchup", help="needed if the run has several")
    parser.add_argument("--game", default=0, help="its number; the first is 0")
    options = parser.parse_args(arguments)
    results = read_results(options.run.expanduser())
    if results.is_multirun:
        raise InputError(f'"{options.run}" is a multirun; name one job\'s folder, such as {options.run / "0"}')
    row = _choose(results.rows, options.board, options.matchup)
    if not row.games:
        raise InputError(f"{row.label} has no games yet; resume the run first")
    number = values.whole("--game", options.game, 0, row.games - 1)
    game = next((game for game in row.tally.examples if game.number == number), None)
    game = game or RunStore(results.path, {}).find_game(row.scenario_id, number)
    game = game or _play_again(row, results.manifests[0], number)

    names = movers(row, game)
    print(f"{row.label}, game {number}: {names[0]} plays X, {names[1]} plays O")
    for ply, state in enumerate(game.states(row.board)[1:]):
        who = "opening" if ply < row.config["opening_moves"] else names[ply & 1]
        print(f"\n{ply + 1}. {'XO'[ply & 1]} ({who}) plays {show_move(row.board.cells[game.moves[ply]])}")
        print(draw_board(state, wants_colour()))
    print(f"\n{game_result(row, game)}")
    return DONE
