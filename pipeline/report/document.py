"""The pieces of a report. They hold plain text; each template escapes it for its own format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mnk.rules.board import Board

Cell = str | tuple[str, ...]  # several lines: the first is the main one


def lines_of(cell: "Cell | Opens") -> Sequence[str]:
    if isinstance(cell, Opens):
        return [cell.text]
    return [cell] if isinstance(cell, str) else cell


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str
    on_the_page: str = ""  # more, about what only the HTML shows


@dataclass(frozen=True)
class Notice:
    title: str
    texts: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Replay:
    """A game for the viewer that all pages share."""

    title: str
    board: Board
    moves: Sequence[int]
    opening: int = 0  # how many of the moves were given
    first_label: int = 1
    wrong: int = -1  # a cell to cross out in the last position
    right: Sequence[int] = ()  # cells to ring there
    key_line: Sequence[int] = ()  # cells to draw a band through
    sequel: Sequence[int] = ()  # moves that follow that position
    notes: Mapping[str, str] = field(default_factory=dict)  # the agents' own, by the index of the move
    opens_at_end: bool = False  # of `moves`
    text: str = ""  # the same game without graphics


@dataclass(frozen=True)
class Opens:
    """A cell that opens some of its table's `games`."""

    text: str
    key: str


@dataclass(frozen=True)
class Table:
    heads: Sequence[str]
    rows: Sequence[Sequence[Cell | Opens]]  # each begins with its name
    text_columns: tuple[int, ...] = (0,)  # the rest are numbers, and stand to the right
    is_grid: bool = False  # its columns are alike, so on a narrow screen it scrolls, where others become cards
    games: Mapping[str, Sequence[Replay]] = field(default_factory=dict)


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    png: bytes
    canvas: Any  # Matplotlib's figure
    data: list[dict[str, object]]  # what it shows, as the rows of a table


@dataclass(frozen=True)
class Drawing:
    """Figures that are drawn only if they are wanted, since each takes longer than all the text."""

    make: Callable[[], Sequence[Figure]]


@dataclass(frozen=True)
class Links:
    targets: Mapping[str, str]  # by their text


@dataclass(frozen=True)
class Folded:
    title: str
    blocks: Sequence["Block"]
    is_open: bool = False


Block = Heading | Paragraph | Notice | Code | Table | Figure | Drawing | Replay | Links | Folded


def with_texts(piece: Any, change: Callable[[str], str]) -> Any:
    """Blocks, or any part of them, with every text changed."""
    match piece:
        case str():
            return change(piece)
        case list() | tuple() if piece and not isinstance(piece[0], int):
            return type(piece)(with_texts(item, change) for item in piece)
        case dict():
            return {key: with_texts(value, change) for key, value in piece.items()}
        case Heading() | Paragraph() | Notice() | Code() | Table() | Figure() | Replay() | Folded() | Opens():
            return replace(piece, **with_texts(vars(piece), change))
    return piece
