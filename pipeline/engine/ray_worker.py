"""What a Ray worker runs. Tasks and results pass through Ray as bytes, so its driver needs none of our imports."""

import os
import pickle
from collections.abc import Callable, Sequence
from typing import Any

HOME_VARIABLE, FOLDER_VARIABLE = "MNK_USER_HOME", "MNK_USER_FOLDER"
_unpacked: dict[str, object] = {}


def run(payload: bytes, references: Sequence[Any], fetch: Callable[[Any], object]) -> bytes:
    """`references` are Ray's to the task's packed files, if those travel."""
    if HOME_VARIABLE in os.environ:  # the private home was for Ray; users' agents expect the real one
        os.environ["HOME"] = os.environ["USERPROFILE"] = os.environ.pop(HOME_VARIABLE)
        os.chdir(os.environ.pop(FOLDER_VARIABLE))
    work, copies = pickle.loads(payload), {}
    for files, reference in zip(work.input_files, references, strict=False):
        if reference.hex() not in _unpacked:
            _unpacked[reference.hex()] = files.unpack(fetch(reference))
        copies[files] = _unpacked[reference.hex()]
    return pickle.dumps(work.run(copies), pickle.HIGHEST_PROTOCOL)
