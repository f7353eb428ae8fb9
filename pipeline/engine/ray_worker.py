"""What a Ray worker runs. Tasks and results pass through Ray as bytes, so its driver needs none of our imports."""

import os
import pickle
from collections.abc import Callable, Sequence
from typing import Any

HOME_VARIABLE, FOLDER_VARIABLE = "MNK_USER_HOME", "MNK_USER_FOLDER"
_unpacked: dict[str, object] = {}


def run(payload: bytes, parcels: Sequence[Any], fetch: Callable[[Any], object]) -> bytes:
    """`parcels` are Ray's references to the task's packed cargo, if that travels."""
    if HOME_VARIABLE in os.environ:  # the private home was for Ray; users' agents expect the real one
        os.environ["HOME"] = os.environ["USERPROFILE"] = os.environ.pop(HOME_VARIABLE)
        os.chdir(os.environ.pop(FOLDER_VARIABLE))
    work, copies = pickle.loads(payload), {}
    for cargo, parcel in zip(work.cargo, parcels, strict=False):
        if parcel.hex() not in _unpacked:
            _unpacked[parcel.hex()] = cargo.unpack(fetch(parcel))
        copies[cargo] = _unpacked[parcel.hex()]
    return pickle.dumps(work.run(copies), pickle.HIGHEST_PROTOCOL)
