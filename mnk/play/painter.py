"""Where things are in the window, and how they look."""

import functools
from dataclasses import dataclass
from pathlib import Path

import pygame

from mnk.rules.board import Board, State
from mnk.rules.grid import Move

FONT = Path(__file__).with_name("fonts") / "OpenSans-Regular.ttf"
PAPER, GRID, INK, FAINT = "#f7f8f9", "#aab3bb", "#1c2329", "#55606a"
CELL, LAST_CELL, WINNING_CELL = "#ffffff", "#e3e9ee", "#ffe79e"
FORBIDDEN = "#c62828"
MARKS = {"X": "#2166ac", "O": "#c96a00"}
HEADER, FOOTER, MARGIN = 84, 72, 16


@dataclass(frozen=True)
class Layout:
    board: Board
    width: int
    height: int

    @property
    def side(self) -> int:
        """The side of one cell, in pixels."""
        return max(
            min((self.width - 2 * MARGIN) // self.board.cols, (self.height - HEADER - FOOTER) // self.board.rows), 2
        )

    @property
    def grid(self) -> pygame.Rect:
        grid = pygame.Rect(0, 0, self.side * self.board.cols, self.side * self.board.rows)
        grid.center = (self.width // 2, (self.height + HEADER - FOOTER) // 2)
        return grid

    def cell(self, move: Move) -> pygame.Rect:
        return pygame.Rect(self.grid.x + move[1] * self.side, self.grid.y + move[0] * self.side, self.side, self.side)

    def move_at(self, point: tuple[int, int]) -> Move | None:
        if not self.grid.collidepoint(point):
            return None
        return (point[1] - self.grid.y) // self.side, (point[0] - self.grid.x) // self.side

    def buttons(self, labels: list[str]) -> dict[str, pygame.Rect]:
        width = min(170, (self.width - MARGIN) // max(len(labels), 1) - MARGIN)
        left = (self.width - len(labels) * (width + MARGIN) + MARGIN) // 2
        top = self.height - FOOTER + 14
        return {
            label: pygame.Rect(left + index * (width + MARGIN), top, width, 44) for index, label in enumerate(labels)
        }


class Painter:
    def __init__(self) -> None:
        self._font = functools.cache(lambda size: pygame.font.Font(FONT, size))
        self._mark = functools.lru_cache(maxsize=8)(_mark)

    def _text(self, surface: pygame.Surface, text: str, size: int, colour: str, box: pygame.Rect) -> None:
        while size > 8 and self._font(size).size(text)[0] > box.width - 8:
            size -= 1
        image = self._font(size).render(text, True, colour)
        surface.blit(image, image.get_rect(center=box.center))

    def paint(self, surface: pygame.Surface, state: State, title: str, subtitle: str, labels: list[str]) -> None:
        layout = Layout(state.board, *surface.get_size())
        colours = {state.last_move: LAST_CELL} | dict.fromkeys(state.winning_line, WINNING_CELL)
        surface.fill(PAPER)
        self._text(surface, title, 28, INK, pygame.Rect(0, 8, layout.width, 40))
        self._text(surface, subtitle, 16, FAINT, pygame.Rect(0, 50, layout.width, 24))
        surface.fill(GRID, layout.grid.inflate(1, 1).move(-1, -1))
        for move in state.board.cells:
            box = layout.cell(move)
            inside = pygame.Rect(box.topleft, (box.width - 1, box.height - 1))
            surface.fill(colours.get(move, CELL), inside)
            if mark := state[move]:
                surface.blit(self._mark(mark, layout.side), box)
        for box in map(layout.cell, state.forbidden_moves):
            pygame.draw.rect(surface, FORBIDDEN, box.scale_by(0.6, 0.16))  # a bar, as on a no-entry sign
        for label, box in layout.buttons(labels).items():
            pygame.draw.rect(surface, MARKS["X"], box, border_radius=8)
            self._text(surface, label, 20, CELL, box)


def _mark(mark: str, side: int) -> pygame.Surface:
    """Drawn large and scaled down, which smooths its edges."""
    image = pygame.Surface((600, 600), pygame.SRCALPHA)
    image.fill((*pygame.Color(MARKS[mark])[:3], 0))
    if mark == "O":
        pygame.draw.circle(image, MARKS[mark], (300, 300), 195, width=56)
    else:
        stroke = [(120, 160), (160, 120), (480, 440), (440, 480)]
        pygame.draw.polygon(image, MARKS[mark], stroke)
        pygame.draw.polygon(image, MARKS[mark], [(600 - x, y) for x, y in stroke])
    return pygame.transform.smoothscale(image, (side, side))
