"""What the kinds of users' agents that live in files share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from mnk.agents.base import Agent, Keys
from mnk.agents.external.files import Files, listed_files
from mnk.support import values

COMMON_KEYS = ["files", "cpus", "gpus", "concurrency"]
MOST_CONCURRENCY = 256


@dataclass(frozen=True)
class ExternalAgent(Agent):
    """A user's agent, whose `chooser` is called only in a process of its own."""

    is_external = True
    files: Files
    extra_files: tuple[str, ...] = field(kw_only=True)  # those named by its `files` key
    cpus: int = field(kw_only=True)
    gpus: float = field(kw_only=True)
    concurrency: int = field(default=0, kw_only=True)
    environment: tuple[tuple[str, str], ...] = field(default=(), kw_only=True, repr=False)

    def command(self) -> list[str] | None:
        """What to run, if it is a program."""
        return None

    def installed_files(self) -> list[Path]:
        """The files beside the agent's own that it needs in a sandbox."""
        return []

    @property
    def main_file(self) -> Path | None:
        """The file that the user or a pattern named, unless it is installed."""
        return None

    def starting_folder(self) -> Path:
        return Path(self.files.working_folder)

    def isolated(self, own_folder: str, hidden: tuple[str, ...], is_confined: bool) -> Agent:
        return replace(self, files=replace(self.files, own_folder=own_folder, hidden=hidden, is_confined=is_confined))

    def with_environment(self, variables: Mapping[str, str]) -> Agent:
        return replace(self, environment=tuple(variables.items()))

    def working_in(self, folder: Path) -> Self:
        return self if self.files.own_folder else replace(self, files=replace(self.files, working_folder=str(folder)))

    def config(self) -> Keys:
        keys = {"files": list(self.extra_files), "cpus": self.cpus if self.cpus > 1 else None, "gpus": self.gpus}
        keys |= {"concurrency": self.concurrency}
        return {key: value for key, value in keys.items() if value}


def common_fields(name: str, config: Keys) -> tuple[list[Path], Keys]:
    """The files that `files` names, and the keyword arguments of an `ExternalAgent`."""
    extras, gpus = listed_files(f"agents.{name}.files", config.get("files", [])), config.get("gpus", 0)
    gpus = gpus and values.real(f"agents.{name}.gpus", gpus, 0, 1000, "1 or 0.25")
    return extras, {
        "extra_files": tuple(map(str, extras)),
        "cpus": values.whole(f"agents.{name}.cpus", config.get("cpus", 1), 1, 1000),
        "gpus": gpus if gpus < 1 else values.whole(f"agents.{name}.gpus (above 1)", gpus, 1, 1000),
        "concurrency": values.whole(f"agents.{name}.concurrency", config.get("concurrency", 0), 0, MOST_CONCURRENCY),
    }
