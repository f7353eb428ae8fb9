"""mnk-solve."""

import argparse
import contextlib
import importlib.util
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from mnk.kernels.win_trees import check_tree
from mnk.rules.board import Board, State, as_board, show_move
from mnk.rules.drawing import draw_board, name_move, show_line
from mnk.rules.proof_files import check_file
from mnk.rules.ranges import names_in_ranges
from mnk.rules.win_trees import Refuted
from mnk.solver.answers import DEFAULT_SECONDS, MAX_MEGABYTES, answer
from mnk.solver.checkpoints import CachedCheckpoint, Checkpoint
from mnk.solver.solution import Solution
from mnk.solver.solving import DEFAULT_MEGABYTES, Solver
from mnk.solver.strategies import ProofWriter
from mnk.support import values
from mnk.support.command import DONE, FAILED, Parser, command
from mnk.support.errors import InputError, RunError
from mnk.support.machine import usable_cores
from mnk.support.outputs import OutputFile
from mnk.support.text import command_line, counted
from pipeline.commands.solved_table import tabulate

MAX_WORKERS = 1024
PROOF_SECONDS, WARM_UP_BYTES = 600, 1 << 24
VALUES = {1: "win", 0: "draw", -1: "loss", None: "unknown"}


class Progress:
    """A line on standard error: rewritten each second on a terminal, and else added each minute."""

    def __init__(self) -> None:
        self._began, self._every = time.monotonic(), 1 if sys.stderr.isatty() else 60
        self._next, self._text = self._began + self._every, ""

    def __call__(self, nodes: int, line: list[tuple[int, int]]) -> None:
        if (now := time.monotonic()) >= self._next:
            self._next, seconds = now + self._every, now - self._began
            place = " > ".join(f"{settled + 1}/{count}" for settled, count in line)
            self._text = f"{seconds:,.0f} s: {nodes:,} positions{f', at move {place}' if place else ''}".ljust(
                len(self._text)
            )
            print(self._text, end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._text and sys.stderr.isatty():
            print(" " * len(self._text), end="\r", file=sys.stderr, flush=True)


def _parser() -> Parser:
    parser = Parser(prog="mnk-solve", description="The value of a board or position under best play, and a best move.")
    parser.add_argument("boards", nargs="*", metavar="BOARD", help="as in 5x5x4 or connect4; 3-5x3-5x3 gives a table")
    parser.add_argument("--position", help='rows, as in .XO/.X./..., or moves, as in "h8 i9" or 4453')
    parser.add_argument("--distance", action="store_true", help="also say how soon the game is won, and show how")
    parser.add_argument("--all-moves", action="store_true", help="give the value of every move")
    seconds = f"for a board; default: {DEFAULT_SECONDS:g}, or {PROOF_SECONDS} with --proof"
    parser.add_argument("--time-limit", metavar="SECONDS", help=seconds)
    parser.add_argument("--memory", default=DEFAULT_MEGABYTES, metavar="MB", help="for a board; default: %(default)s")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write a row for each board, as CSV")
    parser.add_argument("--workers", metavar="N", help="the cores to use; default: all")
    parser.add_argument("--address", metavar="HOST:PORT", help="find the value on the Ray cluster with this head")
    parser.add_argument("--checkpoint", type=Path, metavar="DIR", help="keep the work there, and not in the cache")
    parser.add_argument("--proof", type=Path, metavar="FILE", help="write a proof that anyone can check")
    parser.add_argument("--check", type=Path, metavar="FILE", help="in place of a board: check such a proof")
    return parser


def _in_words(solution: Solution) -> str:
    if not solution.within:
        return VALUES[solution.value]
    return f"{VALUES[solution.value]} {'in' if solution.distance else 'within'} {solution.within}"


def _show(state: State, solution: Solution, seconds: float) -> None:
    if solution.value is None or solution.move is None:
        print(f"{state.board}: unknown after {seconds:g} s; the same command goes on, and --time-limit allows more")
    else:
        signed = f"{solution.value:+d}".replace("+0", "0")
        print(f"{state.board}: {VALUES[solution.value]} for {state.to_move}, who is to move ({signed})")
        print(f"Best move: {name_move(state.board, solution.move)}")
    if solution.within:
        winner, moves = state.to_move if solution.value == 1 else state.waiting, counted(solution.within, "move")
        bound = f"within {moves} of both sides. That is a bound; allow more time for the exact number"
        print(f"{winner} wins {f'in {moves} of both sides' if solution.distance else bound}.")
    if solution.line:
        print(f"Line: {show_line(state.board, solution.line)}")
    for move, of_move in sorted(solution.moves.items(), key=lambda item: item[0][::-1]):
        print(f"  {show_move(state.board, move):<6}{_in_words(of_move)}")


def _write_proof(solver: Solver, state: State, value: int, file: OutputFile, seconds: float) -> None:
    deadline, progress = time.monotonic() + seconds - solver.compile_seconds, Progress()

    def on_step(positions: int, line: list[tuple[int, int]]) -> None:
        progress(positions, line)
        if time.monotonic() > deadline + solver.compile_seconds:
            raise RunError(f"the proof is not finished after {seconds:g} s; allow more with --time-limit")

    try:
        proof = ProofWriter(solver, on_step).proof(state, value)
    finally:
        progress.clear()
    file.write(proof)
    print(f"The proof is in {file.path}. To check it: {command_line(['mnk-solve', '--check', str(file.path)])}")


def _check(path: Path) -> int:
    try:
        state, value = check_file(path, check_tree)
    except InputError as error:
        raise InputError(f'"{path}": {error}') from None
    except Refuted as error:
        raise RunError(f"the proof does not hold: {error}") from None
    where = f"{state} on {state.board}" if state.ply else state.board
    print(f"The proof holds: {where} is a {VALUES[value]} for {state.to_move}, who is to move.")
    return DONE


def _solve(solver: Solver, state: State, options: argparse.Namespace, progress: Callable[..., None]) -> Solution:
    if options.checkpoint:
        checkpoint = Checkpoint(options.checkpoint.expanduser(), state.board, solver)
    else:
        checkpoint = CachedCheckpoint(state, solver)

    def on_progress(*facts: object) -> None:
        progress(*facts)
        checkpoint.save_if_due()

    is_settled = False
    try:
        solution = answer(solver, state, options.time_limit, options.distance, options.all_moves, on_progress)
        is_settled = all(part.value is not None for part in (solution, *solution.moves.values()))
        return solution
    finally:
        checkpoint.close(is_settled)


@contextlib.contextmanager
def _new_solver(board: Board, options: argparse.Namespace, threads: int) -> Iterator[Solver]:
    if not options.address:
        yield Solver(board, options.memory, threads)
        return
    if not importlib.util.find_spec("ray"):
        raise InputError("--address needs Ray, which is not installed here; leave it out to use this machine's cores")
    # Imported here, since they would double the time that a small board takes.
    from pipeline.config.keys import EngineKeys
    from pipeline.engine.ray_engine import RayEngine
    from pipeline.running.solving import ClusterSolver

    keys = EngineKeys("cluster", options.workers, options.address)
    with contextlib.closing(RayEngine(keys, wants_gpus=False)) as engine:
        yield ClusterSolver(board, options.memory, engine)


def _solve_table(boards: list[Board], options: argparse.Namespace, cores: int) -> int:
    if options.position is not None or options.all_moves or options.proof:
        raise InputError("--position, --all-moves and --proof are for one board; leave them out for a table")

    def solve(state: State, check: Callable[..., None]) -> Solution:
        with _new_solver(state.board, options, max(cores // len(boards), 1)) as solver:
            return _solve(solver, state, options, check)

    for small in {Board(5, 5, k, board.rule) for board in boards for k in (3, 4)} if options.out else ():
        answer(
            Solver(small, WARM_UP_BYTES), small.start(), 1, options.distance, False
        )  # so that no time includes compiling
    return DONE if tabulate(boards, solve, 1 if options.address else cores, options.out) else FAILED


def _solve_position(board: Board, options: argparse.Namespace, cores: int) -> int:
    state = board.start() if options.position is None else board.parse(options.position)
    if proof := options.proof and OutputFile(options.proof, f"a proof of {board} {state}", "choose another --proof"):
        proof.check()
    if options.position is not None:
        print(f"{draw_board(state)}\n", flush=True)
    if state.is_over:
        print(f"The game is over: {f'{state.winner} has won' if state.winner else 'a draw'}.")
        return DONE
    with _new_solver(board, options, cores) as solver:
        solution = _solve(solver, state, options, progress := Progress())
        progress.clear()
        _show(state, solution, options.time_limit)
        if proof and solution.value is not None:
            _write_proof(solver, state, solution.value, proof, options.time_limit)
    return FAILED if solution.value is None else DONE


@command
def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    if bool(options.check) == bool(options.boards):
        raise InputError("give a board, as in mnk-solve 5x5x4, or else --check FILE; see mnk-solve --help")
    if options.check:
        return _check(options.check.expanduser())
    names = [name for word in options.boards for name in names_in_ranges(word.strip())]
    boards = list(dict.fromkeys(map(as_board, names)))
    if options.time_limit is None:
        options.time_limit = PROOF_SECONDS if options.proof else DEFAULT_SECONDS
    options.time_limit = values.seconds("--time-limit", options.time_limit)
    options.memory = values.whole("--memory", options.memory, 1, MAX_MEGABYTES)
    options.workers = options.workers and values.whole("--workers", options.workers, 1, MAX_WORKERS)
    options.address = options.address and values.address("--address", options.address)
    cores = options.workers or usable_cores()
    if len(boards) > 1 or options.out:
        return _solve_table(boards, options, cores)
    return _solve_position(boards[0], options, cores)
