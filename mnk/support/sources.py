"""Tells one version of mnk's own code from another, for files that only the same code may use again."""

import functools
import hashlib
from pathlib import Path


@functools.cache
def digest_of_layers(*layers: str) -> str:
    sources = sorted(path for layer in layers for path in (Path(__file__).parents[1] / layer).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
