"""Text that is safe to pass on: without the environment's secrets, and without paths above the working folder."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

SECRET_NAMES = re.compile("KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
LEAST_SECRET = 6  # letters; a shorter value turns up in other words by chance
FOLDERS = re.compile(r"""(?<![^\s"'(\[=,])(?:[A-Za-z]:)?(?:[/\\][^\s/\\"']+)+(?=[/\\][^\s/\\"'])""")


def reference_to(variable: str) -> str:
    return f"${{oc.env:{variable}}}"


def without_secrets(text: str, secrets: Mapping[str, str] | None = None) -> str:
    """`secrets` are by their variable. By default they are those of this process that are named like one."""
    if secrets is None:
        secrets = {name: value for name, value in os.environ.items() if SECRET_NAMES.search(name)}
    for name, value in sorted(secrets.items(), key=lambda item: -len(item[1])):
        if len(value) >= LEAST_SECRET:
            text = text.replace(value, reference_to(name))
    return text


def without_paths(text: str) -> str:
    """A path is given from the working folder if the two share a folder, and otherwise by its last name alone."""
    if os.sep not in text:
        return text
    here = Path.cwd()
    for levels, folder in enumerate([here, *here.parents][:-1]):
        way_up = f"..{os.sep}" * levels
        text = re.sub(rf"(?<![\w.]){re.escape(f'{folder}{os.sep}')}", lambda _: way_up, text)  # noqa: B023
    return FOLDERS.sub("...", text)
