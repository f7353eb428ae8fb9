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
    text: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    heads: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    text_columns: int = 1  # the rest are numbers, and stand to the right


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
    line: Sequence[int]
    text: str  # the same game without scripts


@dataclass(frozen=True)
class Folded:
    title: str
    blocks: Sequence["Block"]
    is_open: bool = False


Block = Heading | Paragraph | Notice | Code | Table | Figure | Replay | Folded
