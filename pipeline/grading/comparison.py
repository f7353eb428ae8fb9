"""The difference between two audits, on the positions that both were asked about."""

from collections import Counter

from mnk.analysis.auditing import RIGHT, WRONG, Auditor
from mnk.analysis.feedback import position_word
from mnk.support.text import counted, some
from pipeline.stats.margins import Estimate

SHOWN_POSITIONS = 10


def comparison(auditor: Auditor, names: tuple[str, str], old: str, new: str) -> str:
    """`old` and `new` are the `by_position` of two audits on the auditor's set. Empty if they share no position."""
    pairs = list(zip(old, new, strict=False))
    counts = Counter(pairs)
    worse, better = counts[RIGHT, WRONG], counts[WRONG, RIGHT]
    same = counts[RIGHT, RIGHT] + counts[WRONG, WRONG]
    if not worse + same + better:
        return ""
    gap, low, high = (200 * share - 100 for share in Estimate.of_trials([worse, same, better]))
    text = (
        f"The accuracy of {names[1]} less that of {names[0]} is {gap:+.1f} points ({low:+.1f} to {high:+.1f}), on the "
        f"same {counted(worse + same + better, 'position')}. It is better in {better:,} and worse in {worse:,}."
    )
    positions = zip(auditor.accuracy_set.positions, pairs, strict=False)
    lines = sorted((position.line for position, pair in positions if pair == (RIGHT, WRONG)), key=len)
    words = [position_word(auditor.board, line) for line in lines]
    return f"{text}\nWorse, for --position: {some(words, SHOWN_POSITIONS)}" if words else text
