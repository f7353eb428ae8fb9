"""Reads a proof file of either form, and hands it to its checker."""

import gzip
import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from mnk.rules import win_trees
from mnk.rules.board import State, as_board
from mnk.rules.proofs import check_proof
from mnk.rules.win_trees import WORD, Refuted
from mnk.support.arrays import Indices
from mnk.support.errors import InputError
from mnk.support.text import read_bytes, read_text

GZIP_START = b"\x1f\x8b"
MAX_TEXT_BYTES, MAX_CLAIM_BYTES, CHUNK_BYTES = 1 << 30, 1 << 16, 1 << 20
CheckTree = Callable[[State, bool, Iterable[Indices]], object]


def _claim(line: bytes) -> tuple[State, int]:
    try:
        claim = json.loads(line)
        start, value = as_board(claim["board"]).parse(claim["position"]), claim["value"]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError("line 1 is no claim of a proof; write the proof again") from None
    if value not in (1, -1) or start.is_over or not (start.board.is_free and start.board.lines):
        raise Refuted("a tree can only prove a win, under the free rule, of a game that can still be won")
    return start, int(value)


def _chunks(file: gzip.GzipFile) -> Iterator[Indices]:
    while chunk := file.read(CHUNK_BYTES):
        if len(chunk) % WORD.itemsize:
            raise EOFError
        yield np.frombuffer(chunk, WORD)


def check_file(path: Path | str, check_tree: CheckTree = win_trees.check_tree) -> tuple[State, int]:
    """The position and its value, if the proof holds. Else Refuted, or InputError if it cannot be read."""
    if read_bytes(Path(path), len(GZIP_START)) != GZIP_START:
        return check_proof(read_text(Path(path), MAX_TEXT_BYTES).splitlines())
    try:
        with gzip.GzipFile(path) as file:
            start, value = _claim(file.readline(MAX_CLAIM_BYTES))
            check_tree(start, value == 1, _chunks(file))
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError("it is cut short or damaged; write the proof again") from None
    return start, value
