"""Many boards in one name."""

import itertools
import re

from mnk.support.errors import InputError

MAX_BOARDS = 10_000


def names_in_ranges(name: str) -> list[str]:
    """The boards that a name such as 3-8x3-8x3-5 stands for."""
    size = r"(\d{1,9})(?:\s*[-–]\s*(\d{1,9}))?"
    if not (match := re.fullmatch(r"\s*[xX×*]\s*".join([size] * 3) + r"(\D.*)?", name)):
        return [name]
    ends = [(int(low), int(high or low)) for low, high in zip(match.groups()[:6:2], match.groups()[1::2], strict=True)]
    ranges = [range(low, high + 1)[: MAX_BOARDS + 1] for low, high in ends]
    sizes = list(itertools.islice(itertools.product(*ranges), MAX_BOARDS + 1))
    if not 0 < len(sizes) <= MAX_BOARDS:
        raise InputError(
            f'boards "{name}" must be 1 to {MAX_BOARDS:,} boards, each range from low to high, as in 3-8x3-8x3'
        )
    return [f"{rows}x{cols}x{k}{match[7] or ''}" for rows, cols, k in sizes]
