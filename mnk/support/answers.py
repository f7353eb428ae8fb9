"""What an agent may say beside its move: a note and a cost, or that its service cannot answer now."""

import contextlib
from dataclasses import dataclass
from typing import Any

MOST_NOTE_LETTERS = 4000


@dataclass(frozen=True)
class Answer:
    """A move with a text and a number, such as a model's reply and its tokens. A `move` of None is illegal."""

    move: Any
    note: str = ""
    cost: float = 0


class Unavailable(Exception):
    """The question is put again later, and nothing is forfeited. `retry_after` is in seconds."""

    def __init__(self, retry_after: float | str | None = None) -> None:
        super().__init__(retry_after)
        self.retry_after = 0.0
        with contextlib.suppress(TypeError, ValueError):  # a header may be absent, or hold a date
            self.retry_after = max(0.0, float(retry_after or 0))
