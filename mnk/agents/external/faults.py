"""How an agent's failure is told."""

import os
import traceback
from pathlib import Path

from mnk.support.errors import printable

MAX_CAUSE, MAX_TRACE, MAX_OUTPUT = 300, 4000, 1000  # characters
ILLEGAL, TIMEOUT = "illegal move: ", "timeout: "  # how those causes begin
PACKAGE = f"{Path(__file__).parents[2]}{os.sep}"


class AgentFault(Exception):
    """A user's agent did something that forfeits the game."""

    def __init__(self, cause: str, trace: str = "") -> None:
        self.cause = " ".join(printable(cause[:MAX_CAUSE]).split())
        self.trace = printable(trace[-MAX_TRACE:])
        super().__init__(self.cause, self.trace)

    def __str__(self) -> str:
        return self.cause

    def with_output(self, output: str) -> "AgentFault":
        if not output.strip():
            return self
        return AgentFault(self.cause, f"{self.trace.rstrip()}\n\nIts last output:\n{output.rstrip()}".lstrip())


def too_slow(limit: float, trace: str = "") -> AgentFault:
    return AgentFault(f"{TIMEOUT}no move within move_timeout ({limit:g} s)", trace)


def slow_set_up(limit: float, trace: str = "") -> AgentFault:
    return AgentFault(f"{TIMEOUT}not ready to play within {limit:g} s; raise move_timeout to allow more", trace)


def illegal(error: ValueError) -> AgentFault:
    return AgentFault(f"{ILLEGAL}{error}")


def describe(error: BaseException) -> AgentFault:
    """Any exception as a fault, with a traceback of the user's own frames."""
    if isinstance(error, AgentFault):
        return error
    story = traceback.TracebackException.from_exception(error)
    story.stack[:] = [frame for frame in story.stack if not frame.filename.startswith((PACKAGE, "<frozen"))]
    told = [line for line in story.format_exception_only() if not line.startswith(" ")]
    cause = f"it called sys.exit({error.code!r})" if isinstance(error, SystemExit) else told[0]
    if isinstance(error, SyntaxError):
        cause += f" (line {error.lineno})"
    return AgentFault(cause, "".join(story.format()))
