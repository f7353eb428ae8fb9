"""Runs a compiler on a user's files, under the limits and in the sandbox that their agent will have."""

import os
import time
from dataclasses import dataclass, replace
from pathlib import Path

from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.files import Files
from mnk.agents.faults import Fault
from mnk.players.base import Limits
from mnk.players.process import AgentProcess
from mnk.rules.games import FaultKind

LEAST_SECONDS, SHOWN_BYTES = 60.0, 3500


@dataclass(frozen=True)
class _Build(ExternalAgent):
    line: str

    def command(self) -> list[str]:
        """Compilers put the error that matters first, so their output is read from its start."""
        return (
            ["cmd", "/c", f"({self.line}) 2>&1"]
            if os.name == "nt"
            else ["sh", "-c", f"exec 2>&1 </dev/null\n{self.line}"]
        )


def build(line: str, folder: Path, limits: Limits, hidden: tuple[str, ...], is_confined: bool) -> Fault | None:
    """Run a line of the shell in `folder`, which keeps what it makes."""
    files = replace(
        Files.of((), (), (), folder),
        working_folder=str(folder),
        hidden=hidden,
        is_confined=is_confined,
        is_private=True,
    )
    seconds, output = max(limits.load_timeout, LEAST_SECONDS), bytearray()
    process = AgentProcess(_Build("build", files, line, extra_files=(), cpus=1, gpus=0), limits)
    cause, deadline = f"it took over {seconds:g} s", time.monotonic() + seconds
    try:
        while time.monotonic() < deadline and (printed := process.receive(deadline)):
            output += printed + b"\n" if len(output) < SHOWN_BYTES else b""
    except Fault as ending:
        cause = f"status {process.status}" if ending.kind == FaultKind.CRASH else ending.cause
    finally:
        process.close()
    for link in [path for path in folder.rglob("*") if path.is_symlink()]:  # which could lead to another's files
        link.unlink()
    if process.status == 0:
        return None
    text = output[:SHOWN_BYTES].decode(errors="replace")
    first_error = next((f": {line}" for line in text.splitlines() if "error" in line.lower()), "")
    return Fault(FaultKind.DOES_NOT_LOAD, f"the build failed ({cause}){first_error}", text)
