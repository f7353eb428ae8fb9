"""Lets `expert` play itself, and stores the games with its verdict on each position, for `benchmarks.expert_fit`."""

import argparse
import json
import time
from pathlib import Path

import numpy as np

from mnk.rules.board import Board, State, as_board
from mnk.rules.grid import Move
from mnk.search.deepening import DECIDED
from mnk.search.expert import Expert

STRAYING = 0.06  # the share of random moves: a search mostly judges positions that good play avoids
STRAYING_PLIES, LONGEST_GAME = 30, 110
LOPSIDED, LOPSIDED_SHARE = 350, 0.15  # of openings that are worth more than this to a side, so many are played out
Played = tuple[int, int, bool]  # the cell, the position's worth before it, and whether the search chose it


def _random_move(state: State, near: Move, rng: np.random.Generator) -> Move:
    moves = state.legal_moves
    distances = np.abs(np.array(moves) - near).max(axis=1) + 6 * rng.random(len(moves))
    return moves[distances.argmin()]


def _opening(board: Board, rng: np.random.Generator) -> list[Move]:
    state, moves = board.start(), []
    centre = int(rng.integers(board.rows)), int(rng.integers(board.cols))
    for _ in range(rng.integers(2, 9)):
        moves.append(_random_move(state, centre, rng))
        state = state.play(moves[-1])
        if state.is_over:
            return moves[:-1]
    return moves


def _game(board: Board, expert: Expert, rng: np.random.Generator) -> tuple[list[int], list[Played]]:
    state, opening, played = board.start(), _opening(board, rng), list[Played]()
    for move in opening:
        state = state.play(move)
    while not state.is_over and state.ply < LONGEST_GAME:
        best, worth = expert.think(state, int(rng.integers(8)))
        strays = state.ply < STRAYING_PLIES and rng.random() < STRAYING
        move = _random_move(state, best, rng) if strays else best
        played.append((board.numbers[move], int(worth), move == best))
        is_dropped = len(played) == 1 and abs(worth) > LOPSIDED and rng.random() > LOPSIDED_SHARE
        if is_dropped or abs(worth) >= DECIDED:
            break
        state = state.play(move)
    return [board.numbers[move] for move in opening], played


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.expert_games", description=__doc__)
    parser.add_argument("out", type=Path, help="a JSON Lines file, to which games are added")
    parser.add_argument("boards", nargs="+", type=as_board, help="played in turn; name one twice for twice the games")
    parser.add_argument("--nodes", type=int, default=4000)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    experts = {board: Expert(board, options.nodes) for board in options.boards}
    rng, deadline = np.random.default_rng(options.seed), time.monotonic() + 60 * options.minutes
    with options.out.open("a", encoding="utf-8") as file:
        while time.monotonic() < deadline:
            for board in options.boards:
                opening, played = _game(board, experts[board], rng)
                print(json.dumps({"board": str(board), "opening": opening, "played": played}), file=file, flush=True)


if __name__ == "__main__":
    main()
