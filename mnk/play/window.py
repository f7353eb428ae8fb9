"""The game in a window."""

import contextlib
import os
import sys
from collections.abc import Iterator
from concurrent.futures import Future

import pygame

from mnk.agents.faults import Fault
from mnk.play.match import Match
from mnk.play.painter import FOOTER, HEADER, MARGIN, Layout, Painter
from mnk.rules.grid import Move
from mnk.support.errors import RunError

PLAY_X, PLAY_O, AGAIN = "Play as X", "Play as O", "Play again"
FRAMES_A_SECOND = 60
LEAST_WIDTH, LEAST_HEIGHT = 480, 320  # when it opens
UNSEEN_DRIVERS = ("dummy", "offscreen")  # SDL falls back to these, and then shows nothing


class Window:
    def __init__(self, match: Match, first: str | None) -> None:
        """With `first` None, the person picks a mark before each game."""
        self.match, self._first = match, first
        self.is_open, self.is_choosing = True, False
        self._answer: Future[Move | Fault] | None = None
        self._painter, self._is_stale = Painter(), True
        board = match.board
        side = min(150, 640 // board.rows, 1100 // board.cols)
        size = (
            max(side * board.cols + 2 * MARGIN, LEAST_WIDTH),
            max(side * board.rows + HEADER + FOOTER, LEAST_HEIGHT),
        )
        pygame.display.set_mode(size, pygame.RESIZABLE)
        pygame.display.set_caption(f"mnk: {board} against {match.opponent}")
        self._take_sides()

    @property
    def surface(self) -> pygame.Surface:
        surface = pygame.display.get_surface()
        assert surface
        return surface

    @property
    def layout(self) -> Layout:
        return Layout(self.match.board, *self.surface.get_size())

    @property
    def labels(self) -> list[str]:
        if self.is_choosing:
            return [PLAY_X, PLAY_O]
        return [AGAIN] if self.match.result else []

    @property
    def title(self) -> str:
        return f"{self.match.board.k} in a row wins. X moves first." if self.is_choosing else self.match.status

    def _take_sides(self) -> None:
        self.is_choosing = self._first is None
        self.match.take_sides(self._first or "human")

    def _click(self, point: tuple[int, int]) -> None:
        for label, box in self.layout.buttons(self.labels).items():
            if box.collidepoint(point):
                if label == AGAIN:
                    self.match.new_game()
                    self._take_sides()
                else:
                    self.is_choosing = False
                    self.match.human = "X" if label == PLAY_X else "O"
                return
        move = self.layout.move_at(point)
        if move and self.match.board.variant.has_gravity:  # a click anywhere in a column drops a stone into it
            move = next((legal for legal in self.match.state.legal_moves if legal[1] == move[1]), None)
        if move and not self.is_choosing and self.match.is_humans_turn and move in self.match.state.legal_moves:
            self.match.play(move)

    def step(self) -> None:
        """Run one frame. Clicks come first, so that one made while the agent thought is never played after its move."""
        has_clicked = False
        for event in pygame.event.get():
            self._is_stale |= event.type != pygame.MOUSEMOTION
            if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
                self.is_open = False
            elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT and not has_clicked:
                has_clicked = True  # a second one in this frame was aimed at a picture that is gone
                self._click(event.pos)
        if self._answer and self._answer.done():
            self.match.take_answer(self._answer)
            self._answer, self._is_stale = None, True
            if self.match.fault:
                print(f"{self.match.opponent} forfeits: {self.match.fault}\n{self.match.fault.trace}", file=sys.stderr)
        elif not (self._answer or self.is_choosing or self.match.result or self.match.is_humans_turn):
            self._answer = self.match.ask_opponent()
        if self._is_stale:
            self._painter.paint(self.surface, self.match.state, self.title, self.match.score_line, self.labels)
            pygame.display.flip()
            self._is_stale = False


@contextlib.contextmanager
def display() -> Iterator[None]:
    try:
        # Asked without any of these, SDL prints complaints of its own.
        if sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))):
            with contextlib.suppress(pygame.error):
                pygame.display.init()
        driver = pygame.display.get_driver() if pygame.display.get_init() else None
        if driver is None or (driver in UNSEEN_DRIVERS and os.environ.get("SDL_VIDEODRIVER") != driver):
            raise RunError("there is no display for a window; run this on a desktop, or play in the terminal: mnk-play")
        pygame.font.init()
        yield
    finally:
        pygame.quit()


def play_in_window(match: Match, first: str | None) -> None:
    with display():
        window, clock = Window(match, first), pygame.time.Clock()
        while window.is_open:
            window.step()
            clock.tick(FRAMES_A_SECOND)
