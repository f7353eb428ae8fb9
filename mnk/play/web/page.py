"""The page, and games and reviews in the form that its scripts read, in the page's own words."""

import re
from collections.abc import Sequence

import jinja2

from mnk.analysis.move_values import MoveValues
from mnk.analysis.review import Kind, Note, Review
from mnk.analysis.wording import YOU, Wording, value_in_words
from mnk.play.web.pictures import TEMPLATES, Json, import_map, picture
from mnk.rules.board import Board, State, played, show_move
from mnk.rules.drawing import name_move, result_of, show_line
from mnk.rules.grid import Move

SIDE_NAMES = {"discs": ("Red", "Yellow"), "stones": ("Black", "White"), "marks": ("X", "O")}
MOST_MARKED_CELLS = 36  # larger boards get stones
LABELS = {Kind.MISTAKE: "a mistake", Kind.LOSING: "a losing move", Kind.BLUNDER: "careless", Kind.DOUBTFUL: "doubtful"}


def _look(board: Board) -> str:
    if board.variant.has_gravity:
        return "discs"
    return "marks" if board.size <= MOST_MARKED_CELLS else "stones"


def wording_for(board: Board, names: Sequence[str]) -> Wording:
    """`names` are those of X and O."""
    return Wording((names[0], names[1]), SIDE_NAMES[_look(board)])


def with_side_names(text: str, board: Board) -> str:
    """A sentence of the rules', with the page's names in place of X and O."""
    return re.sub(r"""(?<![\w./"])[XO](?![\w./"])""", lambda mark: SIDE_NAMES[_look(board)][mark[0] == "O"], text)


def game_json(states: Sequence[State], names: Sequence[str]) -> Json:
    board, cells = states[0].board, [state.last_cell for state in states[1:]]
    rule = "" if board.is_free else with_side_names(f"; {board.variant.summary}", board)
    return picture(board, cells, states[0].marks) | {
        "look": _look(board),
        "side_names": SIDE_NAMES[_look(board)],
        "players": list(names),
        "goal": f"{board.k} in a row on {board.rows}x{board.cols}{rule}",
        "move_names": [show_move(board, board.cells[cell]) for cell in cells],
        "forbidden": [board.numbers[move] for move in states[-1].forbidden_moves],
        "is_over": states[-1].is_over,
    }


def values_json(state: State, found: MoveValues) -> Json:
    """The best first."""
    board, (line, is_proved) = state.board, found.best_line()
    moves = [
        {
            "cell": board.numbers[move],
            "name": show_move(board, move),
            "text": value_in_words(value),
            "value": value.value,
            "moves": value.winners_moves,
            "is_exact": value.is_exact,
            "guess": value.score,
        }
        for move, value in found.values.items()
    ]
    title = "Best line" if is_proved else "Best line, by expert's guess"
    return {"moves": moves, "line": f"{title}: {show_line(board, line)}" if line else "", "is_done": found.is_done}


def line_json(state: State, line: Sequence[Move]) -> Json:
    """Moves that branch off a game at `state`."""
    board, end = state.board, played(state, line)[-1]
    return {
        "moves": [board.numbers[move] for move in line],
        "move_names": [show_move(board, move) for move in line],
        "winning": [board.numbers[move] for move in end.winning_line],
    }


def _note_json(note: Note, wording: Wording, side: str | None) -> Json:
    state, move = note.verdict.state, note.verdict.answer
    assert isinstance(move, tuple)
    player, colour = wording.player(state.to_move), wording.side(state.to_move)
    who = colour if player == colour else f"{player} ({colour})"
    text = f"Move {state.ply + 1}, by {who}, {name_move(state.board, move)}: "
    text += (
        f"{LABELS[note.kind]}. It {wording.note(note)} {wording.why(note)}" if note.line else f"{wording.note(note)}."
    )
    return {
        "kind": note.kind,
        "text": text.strip(),
        "better": wording.better(note),
        "line": line_json(state, note.line) if note.line else None,
        "is_own": side in (None, state.to_move),
    }


def _summary(review: Review, side: str | None) -> str:
    if not review.is_done:
        return "Reviewing. This takes up to 20 seconds..."
    notes = [note for note in review.notes if side in (None, note.verdict.state.to_move)]
    marked, unknown = sum(bool(note.line) for note in notes), sum(note.kind == Kind.UNKNOWN for note in notes)
    whose = "of your moves" if side else "of the moves"
    if marked:
        return f"{marked} {whose} {'is' if marked == 1 else 'are'} marked."
    if unknown:
        return f"No mistake{' of yours' if side else ''} was found, but {unknown} {whose} could not be judged."
    return "You made no mistake." if side else "Neither side made a mistake."


def review_json(review: Review, names: Sequence[str]) -> Json:
    """A review for the page. It takes the side of the player who is called "you", if one is."""
    wording = wording_for(review.states[0].board, names)
    side = "XO"[names.index(YOU)] if YOU in names else None
    return {
        "notes": [_note_json(note, wording, side) for note in review.notes],
        "outlooks": [
            {"score": outlook.score_for("X"), "is_proved": outlook.value is not None} for outlook in review.outlooks
        ],
        "summary": _summary(review, side),
        "decisive": review.decisive(side) if review.is_done else None,
        "is_done": review.is_done,
    }


def render(title: str, facts: Json) -> str:
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=jinja2.select_autoescape())
    modules = import_map(*sorted(TEMPLATES.glob("*.js")))
    return environment.get_template("page.html").render(title=title, facts=facts, modules=modules)


def review_page(review: Review, names: Sequence[str]) -> str:
    """A review as one file that needs no server. `names` are those of X and O."""
    game = game_json(review.states, names) | {"status": result_of(review.states[-1], names)}
    return render(f"{names[0]} against {names[1]}", {"game": game, "review": review_json(review, names)})
