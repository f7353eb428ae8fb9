"""Answers that took time or money, kept as they arrive in a file of JSON lines, so that none is asked for twice."""

import json
import threading
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mnk.players.randomness import Place
from mnk.support.errors import RunError

FOLDER = "answers"
AUDIT_INDEX = "index.json"  # in that of an audit: for each board and agent, the name of its file
Question = tuple[int | None, str, int]  # the game's number, if it has one; the position; and its random number


@dataclass
class KeptAnswer:
    game: int | None
    position: str
    dice: int
    cell: int  # -1 for one that is off the board, or no move at all
    refusal: str = ""  # why it is illegal
    seconds: float = 0.0
    note: str = ""
    cost: float = 0.0
    place: Place | None = None


def records_in(path: Path) -> Iterator[dict[str, Any]]:
    """A line that a kill cut short is passed over."""
    for line in path.read_bytes().splitlines() if path.is_file() else ():
        try:
            yield dict(json.loads(line))
        except (ValueError, TypeError):
            continue


def answers_in(path: Path) -> Iterator[KeptAnswer]:
    return (KeptAnswer(**record) for record in records_in(path) if "position" in record)


class KeptAnswers:
    """One agent's stored answers. Each from an earlier run is given back once. Any thread may use it."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._earlier: defaultdict[Question, deque[KeptAnswer]] = defaultdict(deque)
        for answer in answers_in(path):
            self._earlier[answer.game, answer.position, answer.dice].append(answer)

    def take(self, question: Question) -> KeptAnswer | None:
        with self._lock:
            return self._earlier[question].popleft() if self._earlier.get(question) else None

    def add(self, answer: KeptAnswer) -> None:
        self.append({key: value for key, value in vars(answer).items() if value or key in ("game", "dice", "cell")})

    def append(self, record: dict[str, Any]) -> None:
        """Each starts a new line, so one that was cut short spoils no other."""
        try:
            self._path.parent.mkdir(exist_ok=True)
            with self._lock, self._path.open("a", encoding="ascii") as file:
                file.write(f"\n{json.dumps(record)}")
        except OSError as error:
            raise RunError(f'cannot keep answers in "{self._path}" ({error.strerror}); make room') from None
