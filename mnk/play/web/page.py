"""The page, and games and reviews in the form that its scripts read."""

from collections.abc import Mapping, Sequence

import jinja2

from mnk.analysis.move_values import MoveValue
from mnk.analysis.review import Review
from mnk.play.web.pictures import TEMPLATES, Json, picture
from mnk.rules.board import Board, State, played
from mnk.rules.drawing import result_of, show_move
from mnk.rules.grid import Move

SIDE_NAMES = {"discs": ("Red", "Yellow"), "stones": ("Black", "White"), "marks": ("X", "O")}
MOST_MARKED_CELLS = 36  # larger boards get stones


def _look(board: Board) -> str:
    return "discs" if board.variant.has_gravity else "marks" if board.size <= MOST_MARKED_CELLS else "stones"


def game_json(states: Sequence[State]) -> Json:
    board, cells = states[0].board, [state.last_cell for state in states[1:]]
    return picture(board, cells, states[0].marks) | {
        "look": _look(board),
        "side_names": SIDE_NAMES[_look(board)],
        "goal": f"{board.k} in a row on {board.rows}x{board.cols}"
        + ("" if board.is_free else f"; {board.variant.summary}"),
        "move_names": [show_move(board, board.cells[cell]) for cell in cells],
        "forbidden": [board.numbers[move] for move in states[-1].forbidden_moves],
        "is_over": states[-1].is_over,
    }


def values_json(board: Board, values: Mapping[Move, MoveValue]) -> list[Json]:
    """The best first."""
    return [
        {"cell": board.numbers[move], "name": show_move(board, move), "text": str(own), **vars(own)}
        for move, own in sorted(values.items(), key=lambda item: item[1].rank, reverse=True)
    ]


def review_json(review: Review) -> Json:
    notes = []
    for index, note in enumerate(review.notes):
        better = [*review.states[:index], *played(review.states[index], note.line)]
        notes.append({"kind": note.kind, "text": note.text, "line": game_json(better) if note.line else None})
    return {"notes": notes, "outlooks": [outlook._asdict() for outlook in review.outlooks]}


def render(title: str, facts: Json) -> str:
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=jinja2.select_autoescape())
    return environment.get_template("page.html").render(title=title, facts=facts)


def review_page(review: Review, names: Sequence[str]) -> str:
    """One file that needs no server. `names` are those of X and O."""
    game = game_json(review.states) | {"players": list(names), "status": result_of(review.states[-1], names)}
    return render(f"{names[0]} against {names[1]}", {"game": game, "review": review_json(review)})
