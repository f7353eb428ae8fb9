"""What the benchmarks share."""

import time
from collections.abc import Callable, Sequence


def print_table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """In Markdown, as the docs hold it."""
    for cells in (heads, ["---"] * len(heads), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def rate_of(play: Callable[[int], object], seconds: float = 0.5) -> float:
    """Units a second, the best of three runs that each last about `seconds`, less what a call costs in itself."""
    first = min(seconds_of(lambda: play(1)) for _ in range(3))

    def seconds_for(count: int) -> float:
        return seconds_of(lambda: play(1 + count)) - first

    count = 1
    while (taken := seconds_for(count)) < seconds / 4:
        count *= 4
    count = max(round(count * seconds / taken), 1)
    return count / min(seconds_for(count) for _ in range(3))


def short(rate: float) -> str:
    size, unit = (1e6, " M") if rate >= 1e6 else (1e3, " k") if rate >= 1e3 else (1, "")
    return f"{rate / size:.3g}{unit}"
