"""What `render` does in the adapters."""

from mnk.rules.board import State
from mnk.rules.drawing import draw_board

RENDER_MODES = ["ansi", "human"]


def rendered(state: State, mode: str) -> str | None:
    if mode == "ansi":
        return draw_board(state)
    print(f"{draw_board(state)}\n")
    return None
