"""What the three kinds of users' agents that live in files share."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from mnk.agents.base import Agent, Keys
from mnk.agents.external.files import Files, listed_files
from mnk.rules.board import Board
from mnk.support import values

COMMON_KEYS = ["files", "cpus", "gpus"]


@dataclass(frozen=True)
class ExternalAgent(Agent):
    """Its `player` and `check_loads` are called only in a process of its own."""

    is_external = True
    files: Files
    extra_files: tuple[str, ...] = field(kw_only=True)  # those named by its `files` key
    cpus: int = field(kw_only=True)
    gpus: float = field(kw_only=True)

    def check_loads(self, board: Board) -> None:
        """Raise if its code is unusable."""

    def working_in(self, folder: Path) -> Agent:
        return replace(self, files=replace(self.files, working_folder=str(folder)))

    def config(self) -> Keys:
        keys = {"files": list(self.extra_files), "cpus": self.cpus * (self.cpus > 1), "gpus": self.gpus}
        return {key: value for key, value in keys.items() if value}


def common_fields(name: str, config: Keys) -> tuple[list[Path], Keys]:
    """The files that `files` names, and the keyword arguments of an `ExternalAgent`."""
    extras, gpus = listed_files(f"agents.{name}.files", config.get("files", [])), config.get("gpus", 0)
    gpus = gpus and values.real(f"agents.{name}.gpus", gpus, 0, 1000, "1 or 0.25")
    return extras, {
        "extra_files": tuple(map(str, extras)),
        "cpus": values.whole(f"agents.{name}.cpus", config.get("cpus", 1), 1, 1000),
        "gpus": gpus if gpus < 1 else values.whole(f"agents.{name}.gpus (above 1)", gpus, 1, 1000),
    }
