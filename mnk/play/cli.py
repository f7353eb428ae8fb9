"""mnk-play, which is also `python -m mnk.play`."""

import argparse
import contextlib
import io
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent
from mnk.agents.ladder import MIDDLE
from mnk.agents.registry import BUILT_IN, make_agent
from mnk.arena.scenario import MAX_SEED
from mnk.play.console import Console
from mnk.play.match import FIRST_CHOICES, HUMAN, Match
from mnk.play.prompts import Quit, ask_board, ask_opponent, opponent_for
from mnk.players.base import Limits
from mnk.rules.board import Board, as_board, unwinnable_note
from mnk.rules.game_files import SavedGame, read_game
from mnk.support import values
from mnk.support.command import DONE, Parser, command
from mnk.support.errors import InputError
from mnk.support.outputs import job_of


def _saved_opponent(saved: SavedGame) -> str | None:
    """The opponent that a saved game names, if it is built in. Opening a file must not run code that the file names."""
    word = next((name for name in saved.names if name != "you"), "") if {"you", HUMAN} & set(saved.names) else ""
    return word if re.fullmatch(rf"({'|'.join([HUMAN, *BUILT_IN])})(:[\w=,.]+=[\d.]+)?", word) else None


def _parser() -> Parser:
    parser = Parser(prog="mnk-play", description="Play an m,n,k game against an agent. It asks for what you leave out.")
    parser.add_argument("--board", help="rows x columns x line length, as in 4x3x3, 15x15x5-renju or connect4")
    parser.add_argument("--opponent", help="level1 to level8, human, mcts:simulations=500, or your bot.py:choose")
    parser.add_argument("--first", metavar="|".join(FIRST_CHOICES), help="who starts (default: random)")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--position", help='start from rows, as in .XO/.X./..., or moves, as in "h8 i9" or 4453')
    start.add_argument("--load", type=Path, metavar="FILE", help="go on with a saved game, or any in SGF or .psq")
    parser.add_argument("--seed", metavar="N", help="makes the opponent's games repeatable")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--window", action="store_true", help="play with the mouse, in a simple window")
    place.add_argument("--web", action="store_true", help="play and analyse in the browser")
    parser.add_argument("--port", metavar="N", help="for --web; 0 takes any free one")
    parser.add_argument("--no-browser", action="store_true", help="with --web, only print the address")
    parser.add_argument("--move-timeout", default=DEFAULT_MOVE_TIMEOUT, metavar="SECONDS", help="for your own agent")
    return parser


def _read_options(arguments: Sequence[str]) -> argparse.Namespace:
    options = _parser().parse_args(arguments)
    if (options.port or options.no_browser) and not options.web:
        raise InputError("--port and --no-browser are for the browser; add --web")
    options.first = options.first and values.choice("--first", options.first, FIRST_CHOICES)
    options.seed = None if options.seed is None else values.whole("--seed", options.seed, 0, MAX_SEED)
    options.port = None if options.port is None else values.whole("--port", options.port, 0, 65535)
    options.limits = Limits(values.seconds("--move-timeout", options.move_timeout))
    options.board = as_board(options.board) if options.board else None
    options.load = options.load and options.load.expanduser()
    options.saved = options.load and read_game(options.load, options.board)
    if options.saved:
        options.board = options.saved.states[0].board
        options.opponent = options.opponent or _saved_opponent(options.saved)
        if options.web and any(options.saved.names) and "you" not in options.saved.names:
            options.opponent = options.opponent or HUMAN
    return options


def _new_match(options: argparse.Namespace, board: Board, agent: Agent | None) -> Match:
    if not board.is_winnable:
        print(unwinnable_note(board))
    match = Match(board, agent, options.seed, options.limits)
    if options.saved:
        match.begin_from(options.saved.states, is_every_game=False)
        match.people = options.saved.names[0] or HUMAN, options.saved.names[1] or HUMAN
        match.game_id = job_of(options.load) or match.game_id
    elif options.position is not None:
        match.begin_from([board.parse(options.position)], is_every_game=True)
    return match


def _saved_side(options: argparse.Namespace) -> str | None:
    names = options.saved.names if options.saved and not options.first else ()
    return "XO"[names.index("you")] if "you" in names else None


def _play_at_console(options: argparse.Namespace) -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace", newline=None)
    board, limits = options.board or ask_board(), options.limits
    if options.position is not None:
        board.parse(options.position)  # so that a wrong one is refused before the next question
    agent = opponent_for(board, options.opponent, limits) if options.opponent else ask_opponent(board, limits)
    first = options.first or (HUMAN if options.saved or options.position else "random")
    Console(_new_match(options, board, agent)).run(first, _saved_side(options))


def _play_in_window(options: argparse.Namespace) -> None:
    from mnk.play.window import play_in_window

    board = options.board or Board(3, 3, 3)
    agent = opponent_for(board, options.opponent or ("perfect" if board.fits_a_table else "expert"), options.limits)
    match, side = _new_match(options, board, agent), _saved_side(options)
    settled = HUMAN if side in (None, match.state.to_move) else "computer"
    play_in_window(match, options.first if agent and not side else settled)


def _play_in_browser(options: argparse.Namespace) -> None:
    from mnk.play.web.api import Api, link_of
    from mnk.play.web.server import make_app, serve

    if options.position is not None and not options.board:
        raise InputError("--position needs a --board, as in --board connect4 --position 4453")
    board = options.board or Board("connect4")
    agent = opponent_for(options.board, options.opponent or MIDDLE.kind, options.limits)
    match = _new_match(options, board, agent)
    if options.position is not None:
        match.begin_from(board.game(options.position), is_every_game=False)
    match.take_sides(options.first or HUMAN)
    link = link_of(match.history, match.opponent, _saved_side(options) or match.human)
    if not agent:
        link |= {key: name for key, name in zip(("x_name", "o_name"), match.people, strict=True) if name != HUMAN}
    opponents = {name: make_agent(name, {}) for name in BUILT_IN} | ({agent.name: agent} if agent else {})
    is_settled = options.saved or options.position is not None or (options.board and options.opponent)
    app = make_app(Api(opponents, options.seed, options.limits), link)
    serve(app, options.port, link if is_settled else None, opens_browser=not options.no_browser)


@command
def main(arguments: Sequence[str]) -> int:
    options = _read_options(arguments)
    with contextlib.suppress(Quit):
        if options.web:
            _play_in_browser(options)
        elif options.window:
            _play_in_window(options)
        else:
            _play_at_console(options)
    return DONE
