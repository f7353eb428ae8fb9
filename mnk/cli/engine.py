"""mnk-engine: any agent as a program that speaks the Gomocup protocol and the line protocol."""

import contextlib
import io
import itertools
import re
import sys
from collections.abc import Iterator, Sequence
from importlib import metadata

import numpy as np

from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent
from mnk.agents.faults import Fault
from mnk.agents.registry import parse_agent
from mnk.arena.loading import check_playable
from mnk.arena.opponent import Opponent
from mnk.arena.scenario import MAX_SEED
from mnk.players.base import Limits
from mnk.players.gomocup import NO_MATCH_LIMIT
from mnk.rules.board import Board, State, as_board
from mnk.rules.grid import Move
from mnk.support import values
from mnk.support.command import DONE, Parser, command
from mnk.support.errors import InputError, printable
from mnk.support.text import counted

EXACTLY, CONTINUOUS, RENJU, CARO = 1, 2, 4, 8  # the bits of INFO rule
LINE_FIELDS = "ROWS COLS K RULE POSITION MARK MILLISECONDS SEED"
MOVES_AHEAD = 15  # a move gets this part of the time that is left for the game
SAFE_SHARE, SPARE_MILLISECONDS = 0.9, 15  # for the way to the manager


def _until_done(lines: Iterator[str]) -> list[str]:
    return list(itertools.takewhile(lambda text: text.upper() != "DONE", lines))


class Session:
    def __init__(self, agent: Agent, seed: int | None, move_timeout: float) -> None:
        self._agent, self._limits, self._rng = agent, Limits(move_timeout), np.random.default_rng(seed)
        self._size: tuple[int, int] | None = None
        self._info = {"rule": 0, "k": 5, "gravity": 0, "timeout_turn": NO_MATCH_LIMIT, "time_left": NO_MATCH_LIMIT}
        self._stones: dict[Move, bool] = {}  # in the order played; True for our own
        self._checked_boards: set[Board] = set()

    def _board(self, size: tuple[int, int] | None = None) -> Board:
        if not (size := size or self._size):
            raise InputError("there is no board yet; send START first")
        if (bits := self._info["rule"]) & (CONTINUOUS | CARO):
            raise InputError(f"rule {bits} is not supported; use 0, {EXACTLY} or {RENJU}")
        asked = {"gravity": self._info["gravity"], "renju": bits & RENJU, "exactly": bits & EXACTLY}
        return Board(*size, self._info["k"], next((rule for rule in asked if asked[rule]), "free"))

    def _check(self, board: Board) -> None:
        if board not in self._checked_boards:
            check_playable(self._agent, board, self._limits)
            self._checked_boards.add(board)

    def _ask(self, state: State, milliseconds: int, rng: np.random.Generator) -> Move:
        self._check(state.board)
        agent = self._agent.on_clock(max(SAFE_SHARE * milliseconds - SPARE_MILLISECONDS, 1) / 1000)
        answer = Opponent(agent, state.board, self._limits)(state, None, rng)
        if isinstance(answer, Fault):
            raise answer
        return answer

    def _numbers(self, text: str, count: int) -> list[int]:
        if len(numbers := re.findall(r"-?\d{1,10}", text)) != count:
            raise InputError(f'"{text[:40]}" should be {counted(count, "whole number")}')
        return list(map(int, numbers))

    def _put(self, col: int, row: int, is_own: bool) -> None:
        if (row, col) not in self._board().numbers or (row, col) in self._stones:
            raise InputError(f"{col},{row} is off the board or taken")
        self._stones[row, col] = is_own

    def _state(self) -> State:
        board = self._board()
        ours, theirs = (
            board.bits(move for move in self._stones if self._stones[move] == mine) for mine in (True, False)
        )
        if theirs.bit_count() - ours.bit_count() not in (0, 1):
            raise InputError("it is not this engine's turn")
        last = next((move for move in reversed(self._stones) if not self._stones[move]), None)
        return board.position(*((ours, theirs) if len(self._stones) % 2 == 0 else (theirs, ours)), last)

    def _move(self) -> str:
        if (state := self._state()).is_over:
            raise InputError("there is no legal move")
        row, col = self._ask(state, min(self._info["timeout_turn"], self._info["time_left"] // MOVES_AHEAD), self._rng)
        self._stones[row, col] = True
        return f"{col},{row}"

    def _answer_line(self, words: list[str]) -> str:
        if len(words) != len(LINE_FIELDS.split()):
            raise InputError(f"a request is {LINE_FIELDS}")
        state = as_board(f"{'x'.join(words[:3])}-{words[3]}").parse(words[4])
        if state.is_over or words[5].upper() != state.to_move:
            raise InputError("the game is over" if state.is_over else f"{state.to_move} is to move in that position")
        rng = np.random.default_rng(values.whole("SEED", words[7], 0, MAX_SEED))
        row, col = self._ask(state, values.whole("MILLISECONDS", words[6], 0, 2**63), rng)
        return str(col) if state.board.variant.has_gravity else f"{row} {col}"

    def answer(self, line: str, lines: Iterator[str]) -> str | None:
        word, rest = [*line.split(None, 1), ""][:2]
        if word.isdecimal():
            return self._answer_line(line.split())
        match word.upper():
            case "START" | "RECTSTART" as start:
                cols, rows = (self._numbers(rest, 1 + (start == "RECTSTART")) * 2)[:2]
                self._check(self._board((rows, cols)))
                self._size, self._stones = (rows, cols), {}
            case "RESTART":
                self._stones = {}
            case "TAKEBACK":
                col, row = self._numbers(rest, 2)
                if self._stones.pop((row, col), None) is None:
                    raise InputError(f"there is no stone on {col},{row}")
            case "INFO":
                with contextlib.suppress(InputError):  # it has no answer, not even an error
                    if (key := "".join(rest.lower().split()[:1])) in self._info:
                        self._info[key] = self._numbers(rest, 1)[0]
                return None
            case "BEGIN":
                return self._move()
            case "TURN":
                col, row = self._numbers(rest, 2)
                self._put(col, row, False)
                return self._move()
            case "BOARD":
                self._stones = {}
                for text in _until_done(lines):
                    col, row, owner = self._numbers(text, 3)
                    self._put(col, row, owner == 1)
                return self._move()
            case "SWAP2BOARD" | "YXBOARD":
                _until_done(lines)
                return f"UNKNOWN command {word}"
            case "ABOUT":
                return f'name="mnk-{self._agent.name}", version="{metadata.version("mnk")}"'
            case _:
                return f"UNKNOWN command {word[:40]}"
        return "OK"


@command
def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        prog="mnk-engine",
        description="Serve an agent by the Gomocup or the line protocol on standard input and output.",
    )
    parser.add_argument("agent", help="expert, mcts:simulations=500, bot.py:choose, ...")
    parser.add_argument("--seed", metavar="N", help="makes its moves repeatable")
    parser.add_argument("--move-timeout", default=DEFAULT_MOVE_TIMEOUT, metavar="SECONDS", help="for your own agent")
    options = parser.parse_args(arguments)
    seed = None if options.seed is None else values.whole("--seed", options.seed, 0, MAX_SEED)
    agent = parse_agent(options.agent)
    session = Session(agent, seed, values.seconds("--move-timeout", options.move_timeout))
    if not agent.is_external:
        agent.warm_up()
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace", newline=None)
    lines = filter(None, map(str.strip, sys.stdin))
    for line in itertools.takewhile(lambda line: line.upper() != "END", lines):
        try:
            reply = session.answer(line, lines)
        except (InputError, Fault) as error:
            reply = f"ERROR {error}"
        if reply:
            print(printable(reply), flush=True)
    return DONE
