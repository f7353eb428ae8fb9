"""Agents, good and broken."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from pathlib import Path


def at_random(state, rng):
    return state.legal_moves[int(rng.random() * len(state.legal_moves))]


def first_free(state, rng):
    return state.legal_moves[0]


def slow(state, rng, seconds=0.002):
    time.sleep(0 if "HURRY" in os.environ else seconds)
    return at_random(state, rng)


def raises(state, rng):
    return 1 / 0


def markup(state, rng):
    raise ValueError("<script>alert(1)</script> | [link](x) ``` \x1b[2J")


def spin():
    while True:
        pass


FAULTS = {
    "raise": lambda: 1 / 0,
    "exit": lambda: sys.exit(3),
    "interrupt": lambda: signal.raise_signal(signal.SIGINT),
    "illegal": lambda: (9, 9),
    "none": lambda: None,
    "die": lambda: os._exit(7),
    "segfault": lambda: ctypes.string_at(0),
    "loop": spin,
    "input": input,
}


def sometimes(state, rng, fault):
    """Fails whenever it is to answer a first move in the centre."""
    return FAULTS[fault]() if str(state) == ".../.X./..." else at_random(state, rng)


def vandal(state, rng):
    move = at_random(state, rng)
    print("noise")
    os.write(1, b"noise")
    os.write(2, b"noise")
    state._legal_moves, state._x, state._o = (), 511, 511
    vars(state.board)["k"] = 1
    return move


def spawns(state, rng):
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)  # grandchild"], start_new_session=True)
    spin()


def at_home(state, rng, home):
    assert str(Path.home()) == home
    return at_random(state, rng)


class Model:
    def __init__(self, index):
        self.index = index
        with Path("built.log").open("a") as log:
            log.write("built\n")

    def choose(self, state, rng):
        return state.legal_moves[self.index]


class Many:
    """Plays at random, and with a `fault` fails on any call that holds a first move in the centre."""

    def __init__(self, fault=None):
        self.fault = fault

    def choose_many(self, view):
        cells = (view.legal.cumsum(1) > (view.random * view.legal.sum(1)).astype(int)[:, None]).argmax(1)
        is_hit = (view.observation.sum((1, 2, 3)) == 1) & (view.observation[:, 1, 1, 1] == 1)
        if self.fault == "taken":
            cells[is_hit] = 4
        elif self.fault and is_hit.any():
            return FAULTS[self.fault]()
        return cells
