import os
import subprocess
import sys
import threading

import pygame
import pytest

from mnk import Board
from mnk.agents.external.python import Live
from mnk.play import classic
from mnk.play.match import Match
from mnk.play.painter import WINNING_CELL
from mnk.play.window import AGAIN, PLAY_O, PLAY_X, Window, display
from tests.helpers import ROOT, wait_for


@pytest.fixture(autouse=True)
def unseen_display(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with display():
        yield


def open_window(player=classic.choose, first=None, board=None):
    return Window(Match(board or Board(3, 3, 3), Live("it", player), 0), first)


def click(window, target, button=1, times=1):
    box = window.layout.buttons(window.labels)[target] if isinstance(target, str) else window.layout.cell(target)
    for kind in [pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP] * times:
        pygame.event.post(pygame.event.Event(kind, pos=box.center, button=button))
    window.step()


def settle(window):
    wait_for(lambda: window.step() or window.match.is_humans_turn or window.match.result)


@pytest.mark.parametrize("choice", [PLAY_X, PLAY_O])
def test_a_whole_game_shows_the_result_and_the_line_and_starts_again(choice):
    window = open_window()
    click(window, (1, 1))
    assert str(window.match.state) == ".../.../..."
    click(window, choice)
    assert window.match.human == choice[-1]
    while settle(window) or not window.match.result:
        click(window, window.match.state.legal_moves[0])
    assert window.title == "You lose"
    lit = [
        cell
        for cell in window.match.board.cells
        if window.surface.get_at(window.layout.cell(cell).topleft) == pygame.Color(WINNING_CELL)
    ]
    assert lit == list(window.match.state.winning_line) != []
    click(window, AGAIN, times=2)
    assert (window.labels, str(window.match.state)) == ([PLAY_X, PLAY_O], ".../.../...")


def test_it_lives_while_the_agent_thinks_and_ignores_clicks_meanwhile():
    release = threading.Event()
    window = open_window(lambda state, rng: release.wait() and state.legal_moves[-1], "human")
    click(window, (0, 1), button=3)
    click(window, (0, 0), times=2)
    click(window, (1, 1))
    assert window.title == "it is thinking..."
    release.set()
    settle(window)
    click(window, (0, 0))
    assert str(window.match.state) == "X../.../..O"
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    window.step()
    assert not window.is_open


@pytest.mark.parametrize("size", [(1200, 400), (300, 900)])
def test_clicks_hit_their_cell_after_a_resize(size):
    window = open_window(lambda state, rng: state.legal_moves[0], "human", Board(5, 9, 4))
    pygame.display.set_mode(size, pygame.RESIZABLE)
    pygame.event.post(pygame.event.Event(pygame.VIDEORESIZE, size=size, w=size[0], h=size[1]))
    click(window, (4, 8))
    assert window.match.state[4, 8] == "X"
    assert window.surface.get_rect().contains(window.layout.grid)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
def test_without_a_display_the_runner_says_what_to_do():
    environment = {"PATH": os.environ["PATH"]}
    done = subprocess.run(
        [sys.executable, ROOT / "runner.py"], env=environment, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1
    assert done.stderr.startswith("error: there is no display")
