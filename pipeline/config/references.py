"""A user's agent may take a setting from the environment. What is stored or shown holds the reference in its place."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from mnk.support.errors import InputError
from mnk.support.sharing import reference_to, without_secrets
from pipeline.config.arguments import parse_value

Secrets = Mapping[str, str]  # values, by their variable
REFERENCE = re.compile(r"\$\{oc\.env:(\w+)\}")
DECODED = re.compile(rf"\$\{{oc\.decode:{REFERENCE.pattern}\}}")  # for a value that is no text


def secrets_in(plain: object) -> dict[str, str]:
    """The variables of the environment that are set, and that some unresolved keys mention."""
    names = re.findall(r"oc\.env:\s*(\w+)", str(plain))
    return {name: os.environ[name] for name in names if os.environ.get(name)}


def masked(plain: Any, secrets: Secrets) -> Any:
    if isinstance(plain, dict):
        return {key: masked(value, secrets) for key, value in plain.items()}
    if isinstance(plain, list | tuple):
        return [masked(item, secrets) for item in plain]
    for name, value in secrets.items():
        if plain == value:
            return reference_to(name)
        if type(plain) in (int, float) and str(plain) == value:
            return f"${{oc.decode:{reference_to(name)}}}"
    return without_secrets(plain, secrets) if isinstance(plain, str) else plain


def masked_agents(agents: Mapping[str, dict[str, Any]], secrets: Secrets) -> dict[str, dict[str, Any]]:
    """Their keys or their identities. A built-in agent has no secrets, and its numbers are needed to read a run."""
    found = {}
    for name, keys in agents.items():
        found[name] = keys if "kind" in keys or not secrets else masked(keys, secrets)
        if secrets and isinstance(settings := keys.get("settings"), str):  # an identity holds them as JSON
            found[name]["settings"] = json.dumps(masked(json.loads(settings), secrets), sort_keys=True)
    return found


def _value(match: re.Match[str]) -> str:
    if match[1] not in os.environ:
        raise InputError(f"the run takes a setting from the environment variable {match[1]}; set it as it was")
    return os.environ[match[1]]


def unmasked(plain: Any) -> Any:
    match plain:
        case dict():
            return {key: unmasked(value) for key, value in plain.items()}
        case list():
            return [unmasked(item) for item in plain]
        case str() if decoded := DECODED.fullmatch(plain):
            return parse_value(_value(decoded)).value()
        case str():
            return REFERENCE.sub(_value, plain)
    return plain
