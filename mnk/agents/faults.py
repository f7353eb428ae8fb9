"""What an agent did to forfeit a game."""

import os
import traceback
from pathlib import Path

from mnk.rules.games import FaultKind
from mnk.support.errors import printable
from mnk.support.sharing import without_secrets

MAX_CAUSE, MAX_TRACE = 500, 4000  # characters
PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"


class Fault(Exception):
    """Code decides by its `kind`. The `cause`, in one line, and the `trace` are for people."""

    def __init__(self, kind: FaultKind, cause: str, trace: str = "", cell: int = -1) -> None:
        self.kind, self.cell = kind, cell  # the cell of an illegal move, if that was on the board
        self.cause = " ".join(printable(without_secrets(cause)[:MAX_CAUSE]).split())
        self.trace = printable(without_secrets(trace)[-MAX_TRACE:])
        super().__init__(kind, self.cause, self.trace, cell)

    def __str__(self) -> str:
        return self.cause


def illegal_move(reason: object, cell: int = -1) -> Fault:
    return Fault(FaultKind.ILLEGAL_MOVE, f"illegal move: {reason}", cell=cell)


def too_slow(limit: float) -> Fault:
    return Fault(FaultKind.TIMEOUT, f"timeout: no move within move_timeout ({limit:g} s)")


def slow_to_load(limit: float) -> Fault:
    mends = "If it starts a game when it is imported, put that under if __name__ == '__main__'; else raise move_timeout"
    return Fault(FaultKind.TIMEOUT, f"timeout: not ready to play within {limit:g} s. {mends}")


def does_not_load(cause: str) -> Fault:
    return Fault(FaultKind.DOES_NOT_LOAD, cause)


def fault_of(error: BaseException, kind: FaultKind = FaultKind.EXCEPTION) -> Fault:
    """Any exception as a fault, with a traceback of the user's own frames."""
    if isinstance(error, Fault):
        return error
    story = traceback.TracebackException.from_exception(error)
    story.stack[:] = [frame for frame in story.stack if not frame.filename.startswith((PACKAGE, "<frozen"))]
    cause = next(line for line in story.format_exception_only() if not line.startswith(" "))
    match error:
        case SystemExit():
            cause = f"it called sys.exit({error.code!r})"
        case SyntaxError():
            cause += f" (line {error.lineno})"
        case OSError() if str(error.filename).startswith("/kaggle"):
            name = Path(error.filename).name
            cause += f'; that folder exists only on Kaggle, so open "{name}" beside the agent\'s file'
    return Fault(FaultKind.MEMORY if isinstance(error, MemoryError) else kind, cause, "".join(story.format()))
