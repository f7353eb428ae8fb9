"""A position as a picture, for notebooks."""

from mnk.rules.grid import Grid, Move

COLOURS = ("#2166ac", "#e08214")  # of X and O
MOST_PIXELS, CELL_PIXELS = 480, 36


def svg(grid: Grid, marks: tuple[int, int], last_move: Move | None) -> str:
    """Rows and columns are labelled from 0, as in code."""
    parts = [f'<text x="{col + 1.5}" y=".7">{col}</text>' for col in range(grid.cols)]
    parts += [f'<text x=".5" y="{row + 1.65}">{row}</text>' for row in range(grid.rows)]
    for row, col in grid.cells:
        fill = "#ffe79e" if (row, col) == last_move else "#f7f8f9"
        parts.append(f'<rect x="{col + 1}" y="{row + 1}" width="1" height="1" fill="{fill}" stroke="#aab3bb"/>')
    for mark, stones, colour in zip("XO", marks, COLOURS, strict=True):
        for row, col in grid.moves(stones):
            parts.append(f'<text x="{col + 1.5}" y="{row + 1.78}" font-size=".8" fill="{colour}">{mark}</text>')
    pixels = min(CELL_PIXELS, MOST_PIXELS // max(grid.rows, grid.cols))
    size = f'width="{pixels * (grid.cols + 1.1):.0f}" viewBox="0 0 {grid.cols + 1.1} {grid.rows + 1.1}"'
    style = 'font-family="sans-serif" font-size=".4" text-anchor="middle" fill="#888" stroke-width=".03"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>{"".join(parts)}</svg>'
