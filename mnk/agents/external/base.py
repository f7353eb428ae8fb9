"""What the three kinds of users' agents share."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mnk.agents.base import Agent
from mnk.agents.external.files import Files, listed_files


@dataclass(frozen=True)
class ExternalAgent(Agent):
    is_external = True
    files: Files
    extra_files: tuple[str, ...]  # those named by its `files` key

    def check_loads(self) -> None:
        """Raise if its code is unusable. Like `player`, this is called only in the supervised process."""

    def warm_up(self) -> None:
        pass

    def config(self) -> dict[str, Any]:
        return {"files": list(self.extra_files)} if self.extra_files else {}


def extra_files(name: str, config: Mapping[str, Any]) -> list[Path]:
    return listed_files(f"agents.{name}.files", config.get("files", []))
