"""Lists of moves, as people and opening books write them.

The column comes first, and rows count from the top: "h8" is row 8 of the eighth column.
"""

import re
import string
from collections import Counter
from collections.abc import Callable, Iterator

from mnk.rules.grid import Grid, Move
from mnk.support.errors import InputError

LETTERED = r"([a-z])\s*(\d{1,3})"
SEPARATORS = re.compile("(?:[\\s,;.()\\[\\]\"'\u2018\u2019\u201c\u201d\u200b\x1a>\u2192]|(?<=\\w)-|-(?!\\d))+")
MOVE_NUMBER = re.compile(r"(?<![\w,+-])(\d{1,4})(?:\.+|:|\)\.?)")
CELLS, NUMBER = re.compile(r"(?:[a-z]\d{1,3})+"), re.compile(r"[-+]?\d+")
MOST_QUOTED = 40
DASHES = str.maketrans("−–", "--")


def quoted(text: str) -> str:
    return f'"{text[:MOST_QUOTED]}..."' if len(text) > MOST_QUOTED else f'"{text}"'


def lettered_move(letter: str, number: str) -> Move:
    return int(number) - 1, ord(letter) - ord("a")


def has_letters(grid: Grid) -> bool:
    return grid.cols <= len(string.ascii_lowercase)


def cell_name(grid: Grid, move: Move) -> str:
    """A cell's name, as in "h8". Where the letters run out, it is the row and the column from 1."""
    row, col = move
    if has_letters(grid) and row >= 0 and 0 <= col < len(string.ascii_lowercase):
        return f"{string.ascii_lowercase[col]}{row + 1}"
    return f"{row + 1},{col + 1}"


def _words(text: str) -> list[str]:
    return list(filter(None, SEPARATORS.split(re.sub(r"\b([a-z])[ \t]+(?=\d)", r"\1", text))))


def _without_move_numbers(text: str) -> list[str]:
    """The ways to read the text once they are gone: two for "1.4.2.4", where any dot may be a separator."""
    text = text.rstrip(" \t\r\n.,;\x1a")
    plain = re.sub(r"\(([^()]*)\)", r"[\1]", text)
    marks = list(MOVE_NUMBER.finditer(plain))
    if not marks or re.search("[a-z]", text):
        return [MOVE_NUMBER.sub(" ", plain)]
    all_dotted = [text] if re.fullmatch(r"\d+(\.\s*\d+)+", text) else []
    labels: list[re.Match[str]] = []
    for mark in marks:
        if not labels or re.search(r"\d", plain[labels[-1].end() : mark.start()]):
            labels.append(mark)
    for earlier, later in zip([None, *labels], labels, strict=False):
        is_in_order = int(later[1]) - int(earlier[1]) in (1, 2) if earlier else not plain[: later.start()].strip()
        if not is_in_order or (all_dotted and labels[0][1] != "1"):
            if all_dotted:
                return all_dotted
            raise InputError(f'"{later[0]}" is no move number that follows from those before it; mend or remove it')
    ends = [*(label.start() for label in labels[1:]), len(plain)]
    parts = [plain[label.end() : end] for label, end in zip(labels, ends, strict=True)]
    return [" ".join(parts), *all_dotted]


def _checked_words(text: str, has_gravity: bool) -> list[str]:
    """All of them are cells, or all are numbers."""
    words = _words(text)
    form = NUMBER if words and NUMBER.fullmatch(words[0]) else CELLS
    for place, word in enumerate(words or [text.strip()], 1):
        if not form.fullmatch(word):
            example = "4453" if has_gravity else "h8 i9 j7"
            raise InputError(f'word {place}, {quoted(word)}, is no move; write them as in "{example}"')
    return words


def _pairs(words: list[str]) -> list[tuple[int, int]]:
    if len(words) % 2:
        raise InputError(f'word {len(words)}, {quoted(words[-1])}, lacks a second number; write moves as in "h8 i9 j7"')
    numbers = [int(word[:9]) for word in words]
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _offsets(grid: Grid, words: list[str]) -> list[Move]:
    return [(grid.rows // 2 + y, grid.cols // 2 + x) for x, y in _pairs(words)]


def _columns(grid: Grid, words: list[str], stones: int) -> list[Move]:
    """The moves in the named columns, which fall onto the bit set `stones`.

    Spaces can be left out only where no column has two digits.
    """
    are_digits = grid.cols < 10 or (len(words) == 1 and "0" not in words[0] and int(words[0][:9]) > grid.cols)
    moves, heights = list[Move](), Counter(col + 1 for _, col in grid.moves(stones))
    for number, word in enumerate("".join(words) if are_digits else words, stones.bit_count() + 1):
        heights[column := int(word[:9])] += 1
        if not 1 <= column <= grid.cols:
            raise InputError(f"move {number} is in column {column}, and the columns are 1 to {grid.cols}")
        if heights[column] > grid.rows:
            raise InputError(f"move {number} is in column {column}, which is full")
        moves.append((grid.rows - heights[column], column - 1))
    return moves


def _readings(grid: Grid, text: str, has_gravity: bool, stones: int) -> Iterator[tuple[str, Callable[[], list[Move]]]]:
    words = _checked_words(text, has_gravity)
    if CELLS.fullmatch(words[0]):
        moves = [lettered_move(*found) for found in re.findall(LETTERED, " ".join(words))]
        if has_gravity and not moves[0][0]:  # the first stone lies at the bottom, so the writer's row 1 is there
            moves = [(grid.rows - 1 - row, col) for row, col in moves]
        yield "cells", lambda: moves
        return
    could_count_from_1 = all(word.isdecimal() for word in words) and (len(words) == 1 or "0" not in words)
    if could_count_from_1 and has_gravity:
        yield "columns", lambda: _columns(grid, words, stones)
        return
    if could_count_from_1:
        yield "rows and columns from 1", lambda: [(row - 1, col - 1) for row, col in _pairs(words)]
    is_as_we_write = not has_letters(grid) and re.fullmatch(r"(\s*\d+,\d+(?!,))+\s*", text)
    if not (could_count_from_1 and is_as_we_write):
        yield "offsets from the centre", lambda: _offsets(grid, words)


def read_offsets(grid: Grid, text: str) -> list[Move]:
    """Moves that are written as offsets from the centre, as in "8,-3, 6,-4"."""
    words = _words(text.translate(DASHES))
    if not words or not all(map(NUMBER.fullmatch, words)) or re.search(r"\(\s*\d+\s*\)|[.:]|^\s*\d+\)", text):
        raise InputError(f'{quoted(text)} is no list of offsets, such as "8,-3, 6,-4"')
    return _offsets(grid, words)


def readings(
    grid: Grid, text: str, has_gravity: bool, stones: int = 0
) -> Iterator[tuple[str, Callable[[], list[Move]]]]:
    """Each way to read a list of moves that follow `stones`: its name, and a function that may raise InputError."""
    if found := re.search(r"\(\s*\d+\s*\)", text):
        mend = "write it with a minus, or without brackets"
        raise InputError(f'"{found[0]}" may be a spreadsheet\'s negative number; {mend}')
    for place, moves in enumerate(_without_move_numbers(text.lower().translate(DASHES).lstrip("\ufeff"))):
        for name, read in _readings(grid, moves, has_gravity, stones):
            yield f"{name} without move numbers" if place else name, read
