"""Names for the arrays that cross layers and enter kernels."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Flags: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Planes: TypeAlias = NDArray[np.int8]  # stones, one to a cell
Log: TypeAlias = NDArray[np.int16]  # games, as mnk.rules.games lays them out
Indices: TypeAlias = NDArray[np.integer[Any]]  # cell, line or track numbers
Counts: TypeAlias = NDArray[np.int64]
Words: TypeAlias = NDArray[np.uint64]  # bit sets, hashes and keys
Floats: TypeAlias = NDArray[np.float64]
Numbers: TypeAlias = NDArray[Any]  # counts or shares, whole or not
Records: TypeAlias = NDArray[np.void]

# Values inside compiled code, whose arithmetic is Numba's and not Python's.
Word: TypeAlias = Any  # 64 unsigned bits
Record: TypeAlias = Any  # one item of `Records`, with its fields as attributes
