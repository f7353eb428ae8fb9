"""mnk-play, which is also `python -m mnk.play`."""

import contextlib
import io
import sys
from collections.abc import Sequence

from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent, Player
from mnk.agents.registry import BUILT_IN
from mnk.arena.scenario import MAX_SEED
from mnk.play.console import play_at_console
from mnk.play.match import FIRST_CHOICES, Match, strongest_agent
from mnk.play.prompts import Quit, ask_board, ask_opponent, opponent_for
from mnk.rules.board import Board, as_board, unwinnable_note
from mnk.support import values
from mnk.support.command import DONE, Parser, command


def _player(agent: Agent, board: Board, move_timeout: float) -> Player:
    if agent.is_external:
        from mnk.arena.supervisor import supervised_player

        return supervised_player(agent, board, move_timeout)
    return agent.player_for_people(board)


def _parser() -> Parser:
    parser = Parser(prog="mnk-play", description="Play an m,n,k game against an agent. It asks for what you leave out.")
    parser.add_argument("--board", help="rows x columns x line length, as in 4x3x3")
    parser.add_argument("--opponent", help=f"{', '.join(BUILT_IN)}, mcts:simulations=500, or your own bot.py:choose")
    parser.add_argument("--first", metavar="|".join(FIRST_CHOICES), help="who starts (default: random)")
    parser.add_argument("--seed", metavar="N", help="makes the opponent's games repeatable")
    parser.add_argument("--window", action="store_true", help="play with the mouse")
    parser.add_argument("--move-timeout", default=DEFAULT_MOVE_TIMEOUT, metavar="SECONDS", help="for your own agent")
    return parser


@command
def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    first = options.first and values.choice("--first", options.first, FIRST_CHOICES)
    seed = None if options.seed is None else values.whole("--seed", options.seed, 0, MAX_SEED)
    move_timeout = values.seconds("--move-timeout", options.move_timeout)
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace", newline=None)
    with contextlib.suppress(Quit):
        board = as_board(options.board or "3x3x3") if options.board or options.window else ask_board()
        if options.opponent:
            agent = opponent_for(board, options.opponent)
        else:
            agent = strongest_agent(board) if options.window else ask_opponent(board)
        if not board.is_winnable:
            print(unwinnable_note(board))
        match = Match(board, agent.name, lambda: _player(agent, board, move_timeout), seed)
        if options.window:
            from mnk.play.window import play_in_window

            play_in_window(match, first)
        else:
            play_at_console(match, first or "random")
    return DONE
