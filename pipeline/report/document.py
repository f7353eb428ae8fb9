"""The pieces of a report. They hold plain text; each template escapes it for its own format."""

from collections.abc import Sequence
from dataclasses import dataclass

Cell = str | tuple[str, ...]  # several lines: the first is the main one


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Notice:
    title: str
    texts: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    heads: Sequence[str]
    rows: Sequence[Sequence[Cell]]  # each begins with its name
    text_columns: tuple[int, ...] = (0,)  # the rest are numbers, and stand to the right
    is_grid: bool = False  # its columns are alike, so on a narrow screen it scrolls, where others become cards


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    png: bytes


@dataclass(frozen=True)
class Replay:
    title: str
    rows: int
    cols: int
    moves: Sequence[int]
    opening: int  # how many of the moves were given
    line: Sequence[int]
    first_label: int
    text: str  # the same game without graphics


@dataclass(frozen=True)
class Folded:
    title: str
    blocks: Sequence["Block"]
    is_open: bool = False


Block = Heading | Paragraph | Notice | Code | Table | Figure | Replay | Folded
