"""A submission: an agent that is to be assessed, with a digest of all that decides how it plays."""

import hashlib
import importlib.machinery
import sys
from dataclasses import dataclass
from functools import cached_property

from mnk.agents.base import Agent
from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.sources import modules_and_strings, read_python

AGENT_NAME = "submission"  # the same for all, so that no result can depend on a name


def digest_of(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()[:20]


@dataclass(frozen=True)
class Submission:
    """Two with one `key` are played once."""

    agent: Agent
    version: str  # a digest of its files and settings

    @classmethod
    def of(cls, agent: Agent) -> "Submission":
        contents = agent.files.content_digest() if isinstance(agent, ExternalAgent) else ""
        return cls(agent, digest_of(agent.identity(), contents))

    @cached_property
    def libraries(self) -> dict[str, str | None]:
        """Where each library that it imports is installed; None for one that is missing."""
        if not isinstance(self.agent, ExternalAgent):
            return {}
        code = [self.agent.files.path(name) for name in self.agent.files.deciding]
        code = [path for path in code if path.suffix.lower() in (".py", ".ipynb")]
        imported = {name for path in code for name in modules_and_strings(read_python(path))[0]}
        local = {name for path in code for name in (path.stem, *path.parent.parts)}
        names = sorted(imported - local - sys.stdlib_module_names - {"mnk"})
        specs = map(importlib.machinery.PathFinder.find_spec, names)
        return {name: str(spec.origin) if spec else None for name, spec in zip(names, specs, strict=True)}

    @cached_property
    def key(self) -> str:
        """A digest of the submission's version, and of what this machine gives it."""
        if not isinstance(self.agent, ExternalAgent):
            return self.version
        software = sys.version, self.libraries, self.agent.installed_files()
        return digest_of(self.version, self.agent.files.is_confined, software)
