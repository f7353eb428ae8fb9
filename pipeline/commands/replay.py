"""mnk-replay: show, analyse or export a game from a file, or games of a run."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from mnk.analysis.review import DEFAULT_SECONDS, review
from mnk.analysis.review_text import review_text
from mnk.play.web.page import review_page
from mnk.rules.board import State, as_board
from mnk.rules.drawing import draw_board, draw_game, name_move, result_of, wants_colour
from mnk.rules.game_files import read_game, write_psq, write_sgf
from mnk.rules.games import DRAW, Game
from mnk.rules.memo import start_of
from mnk.support import values
from mnk.support.command import DONE, Parser, command
from mnk.support.errors import InputError, printable
from mnk.support.outputs import OutputFile
from mnk.support.sharing import without_paths
from mnk.support.text import counted, some
from pipeline.analysis import finding
from pipeline.analysis.results import Results, ScenarioResult, read_results
from pipeline.report.words import game_result, movers

MAX_GAMES, MAX_PSQ_FILES, MAX_LISTED = 100_000, 1000, 20
Found = tuple[ScenarioResult, Game]


def _parser() -> Parser:
    parser = Parser(prog="mnk-replay", description="Show, analyse or export a game file, or games of a run.")
    parser.add_argument("run", type=Path, metavar="RUN|FILE", help="a run's folder, or a game in SGF, .psq or moves")
    parser.add_argument("--board", help="needed if the run has several, and for a list of moves")
    parser.add_argument("--matchup", help="needed if the run has several")
    parser.add_argument("--game", help="its number; the first is 0")
    parser.add_argument("--lost-by", metavar="NAME", help="the recorded games that this agent lost")
    parser.add_argument("--export", type=Path, metavar="FILE", help="write the games chosen, or all, as .sgf or .psq")
    parser.add_argument("--each-move", action="store_true", help="a diagram after every move")
    parser.add_argument("--analyse", "--analyze", action="store_true", help="mark the moves that gave up game value")
    parser.add_argument("--html", type=Path, metavar="FILE", help="write the analysis as one page, to share")
    parser.add_argument("--time-limit", default=DEFAULT_SECONDS, metavar="SECONDS", help="default: %(default)g")
    return parser


def _kept(results: Results, sides: Sequence[tuple[ScenarioResult, int | None]], most: int) -> tuple[list[Found], int]:
    """The first of the kept games that each side lost, or of all where it is None; and how many there are."""
    found: list[Found] = []
    kept = played = 0
    for row, side in sides:
        games, count = finding.kept_games(results, row, None if side is None else 1 - side, most - len(found))
        found += [(row, game) for game in games]
        kept, played = kept + count, played + (row.games if side is None else int(row.tally.outcomes[1 - side]))
    if played > kept:
        print(f"Of {counted(played, 'such game')}, the run kept {kept:,}; record=all keeps every game.")
    return found, kept


def _choose(results: Results, options: argparse.Namespace) -> tuple[list[Found], int]:
    rows = finding.scenarios(results, options.board, options.matchup)
    sides = finding.losing_sides(rows, options.lost_by) if options.lost_by else [(row, None) for row in rows]
    if options.game is None and (options.lost_by or options.export):
        return _kept(results, sides, MAX_GAMES if options.export else 1 + MAX_LISTED)
    row = sides[0][0]
    if any(other is not row for other, _ in sides):
        raise finding.which_one("the run has several scenarios", results)
    if not row.games:
        raise InputError(f"{row.label} has no games yet; resume the run first")
    game = finding.game_by_number(results, row, values.whole("--game", options.game or 0, 0, row.games - 1))
    if options.lost_by and 1 - game.outcome not in [side for _, side in sides]:
        raise InputError(f"{options.lost_by} did not lose game {game.number}; leave out --game to see which it lost")
    return [(row, game)], 1


def _sgf(row: ScenarioResult, game: Game) -> str:
    black, white = movers(row, game)
    result = "0" if game.outcome == DRAW else f"{'BW'[game.outcome != game.first]}+{'F' * game.forfeited}"
    facts = {"GN": f"{row.label}, game {game.number}", "PB": black, "PW": white, "RE": result}
    return write_sgf(start_of(row.board), game.moves, facts | ({"GC": without_paths(game.cause)} if game.cause else {}))


def _export(path: Path, found: list[Found], job: str) -> None:
    if path.suffix.lower() == ".sgf":
        contents = {path: "".join(_sgf(row, game) for row, game in found)}
    elif len(found) > MAX_PSQ_FILES:
        raise InputError(f"a .psq file holds one game, and these are {len(found):,}; choose fewer, or write .sgf")
    else:
        paths = [path, *(path.with_stem(f"{path.stem}-{number}") for number in range(2, len(found) + 1))]
        contents = dict(
            zip(paths, (write_psq(row.board, game.moves, movers(row, game)) for row, game in found), strict=True)
        )
    files = {OutputFile(place, job, "choose another --export"): content for place, content in contents.items()}
    for file, content in files.items():
        file.check(content)
    for file, content in files.items():
        file.write(content)
    where = f" to {path}" if path.suffix.lower() == ".sgf" else f", a file each: {some(list(map(str, contents)), 3)}"
    print(f"Wrote {counted(len(found), 'game')}{where}")


def _show(states: Sequence[State], names: Sequence[str], opening: int, each_move: bool) -> None:
    """The first `opening` moves were given."""
    for state in states[1:] if each_move else ():
        who = "opening" if state.ply <= opening else names[1 - state.ply % 2]
        move = name_move(state.board, state.board.cells[state.last_cell])
        print(f"\n{state.ply}. {state.waiting} ({who}) plays {move}")
        print(draw_board(state, wants_colour()))
    if not each_move:
        given = f" The opening gave {counted(opening, 'move')}." if opening else ""
        print(f"\n{draw_game(states, wants_colour())}\n")
        print(f"Each mark has its move's number; * is the winning line.{given}")


def _analyse(states: Sequence[State], names: Sequence[str], options: argparse.Namespace) -> None:
    job = f"a review of {states[-1].board} {states[0]} {[state.last_cell for state in states]}"
    if page := options.html and OutputFile(options.html, job, "choose another --html"):
        page.check()
    found = review(states, options.time_limit)
    print(f"\n{review_text(found, names)}")
    if page:
        page.write(review_page(found, names))
        print(f"The review is in {options.html}")


def _replay_file(options: argparse.Namespace) -> None:
    if options.matchup or options.game or options.lost_by or options.export:
        raise InputError("--matchup, --game, --lost-by and --export are for a run; leave them out for a file")
    saved = read_game(options.run, as_board(options.board) if options.board else None)
    names = [printable(name) or f"player {number}" for number, name in enumerate(saved.names, 1)]
    print(f"{saved.states[0].board}: {names[0]} plays X, {names[1]} plays O")
    _show(saved.states, names, 0, options.each_move)
    print(f"\n{result_of(saved.states[-1], names)}.")
    if options.analyse:
        _analyse(saved.states, names, options)


def _replay_run(options: argparse.Namespace) -> None:
    results = read_results(options.run)
    if results.is_multirun:
        raise InputError(f'"{options.run}" is a multirun; name one job\'s folder, such as {options.run / "0"}')
    found, count = _choose(results, options)
    if not found:
        print("There is no such game.")
        return
    if options.export:
        if count > len(found):
            print(f"These are the first {len(found):,} of {count:,} such games.")
        choice = options.run.resolve(), options.board, options.matchup, options.game, options.lost_by
        _export(options.export.expanduser(), found, repr(choice))
    if options.export and not options.analyse:
        return
    row, game = found[0]
    names, states = movers(row, game), game.states(row.board)
    print(printable(f"{row.label}, game {game.number}: {names[0]} plays X, {names[1]} plays O"))
    _show(states, names, row.opening_length(game.number), options.each_move)
    print(f"\n{game_result(row, game)}\n{game.trace}".rstrip())
    if options.analyse:
        _analyse(states, names, options)
    if len(found) > 1:
        others = [
            str(game.number) if its_row is row else f"{its_row.label} game {game.number}" for its_row, game in found[1:]
        ]
        print(f"\nThat is the first of {count:,} games. The next, for --game: {', '.join(others[:MAX_LISTED])}")


@command
def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    options.time_limit = values.seconds("--time-limit", options.time_limit)
    options.run = options.run.expanduser()
    if options.export and options.export.suffix.lower() not in (".sgf", ".psq"):
        raise InputError(f'--export "{options.export}" must end in .sgf or .psq')
    if options.html:
        options.html, options.analyse = options.html.expanduser(), True
        if options.html.suffix.lower() not in (".html", ".htm") or not options.html.parent.is_dir():
            raise InputError(f'--html "{options.html}" must end in .html, and be in a folder that exists')
    is_file = options.run.is_file() or (options.run.suffix.lower() in (".sgf", ".psq") and not options.run.is_dir())
    (_replay_file if is_file else _replay_run)(options)
    return DONE
