"""mnk-play, which is also `python -m mnk.play`."""

import contextlib
import io
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from mnk.agents.base import DEFAULT_MOVE_TIMEOUT
from mnk.agents.registry import BUILT_IN
from mnk.arena.scenario import MAX_SEED
from mnk.play.console import Console
from mnk.play.match import FIRST_CHOICES, HUMAN, Match, strongest_agent
from mnk.play.prompts import Quit, ask_board, ask_opponent, opponent_for
from mnk.players.base import Limits
from mnk.rules.board import Board, as_board, unwinnable_note
from mnk.rules.game_files import SavedGame, read_game
from mnk.support import values
from mnk.support.command import DONE, Parser, command


def _saved_opponent(saved: SavedGame) -> str | None:
    """Only a built-in one: opening a file must not run code that the file names."""
    word = next((name for name in saved.names if name != "you"), "") if {"you", HUMAN} & set(saved.names) else ""
    return word if re.fullmatch(rf"({'|'.join([HUMAN, *BUILT_IN])})(:[\w=,]+=\d+)?", word) else None


def _parser() -> Parser:
    parser = Parser(prog="mnk-play", description="Play an m,n,k game against an agent. It asks for what you leave out.")
    parser.add_argument("--board", help="rows x columns x line length, as in 4x3x3, 15x15x5-renju or connect4")
    parser.add_argument("--opponent", help=f"{', '.join(BUILT_IN)}, human, mcts:simulations=500, or your bot.py:choose")
    parser.add_argument("--first", metavar="|".join(FIRST_CHOICES), help="who starts (default: random)")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--position", help='start from rows, as in .XO/.X./..., or moves, as in "h8 i9" or 4453')
    start.add_argument("--load", type=Path, metavar="FILE", help="go on with a saved game, or any in SGF or .psq")
    parser.add_argument("--seed", metavar="N", help="makes the opponent's games repeatable")
    parser.add_argument("--window", action="store_true", help="play with the mouse")
    parser.add_argument("--move-timeout", default=DEFAULT_MOVE_TIMEOUT, metavar="SECONDS", help="for your own agent")
    return parser


@command
def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    first = options.first and values.choice("--first", options.first, FIRST_CHOICES)
    seed = None if options.seed is None else values.whole("--seed", options.seed, 0, MAX_SEED)
    limits = Limits(values.seconds("--move-timeout", options.move_timeout))
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace", newline=None)
    board = as_board(options.board) if options.board else None
    saved = options.load and read_game(options.load.expanduser(), board)
    with contextlib.suppress(Quit):
        board = saved.states[0].board if saved else board or (Board(3, 3, 3) if options.window else ask_board())
        start = board.start() if options.position is None else board.parse(options.position)
        word = (
            options.opponent or (saved and _saved_opponent(saved)) or (options.window and strongest_agent(board).name)
        )
        word, agent = opponent_for(board, word, limits) if word else ask_opponent(board, limits)
        if not board.is_winnable:
            print(unwinnable_note(board))
        match = Match(board, agent, seed, limits)
        match.begin_from(saved.states if saved else [start], is_every_game=not saved)
        human = "XO"[saved.names.index("you")] if saved and not first and "you" in saved.names else None
        if options.window:
            from mnk.play.window import play_in_window

            settled = HUMAN if human in (None, match.state.to_move) else "computer"
            play_in_window(match, first if agent and not human else settled)
        else:
            usual = HUMAN if saved or options.position else "random"
            Console(match, word, {options.load.expanduser()} if saved else set()).run(first or usual, human)
    return DONE
