"""Where was a game lost? Each move's value before and after it, as far as that can be proved in the time."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from mnk.analysis.judge import VALUES, Judge
from mnk.rules.board import State
from mnk.rules.drawing import show_move
from mnk.rules.grid import Move

DEFAULT_SECONDS = 20.0
FIRST_SHARE, SHARE_GROWTH = 0.01, 5  # seconds for a position, in the first round and from each round to the next
FRONTIER = 2  # later rounds try only this many unknown positions in a row before a known one
LINE_SECONDS = 0.1  # for each move of a better line


@dataclass(frozen=True)
class Verdict:
    state: State
    move: Move
    before: int | None  # the value for the side that moves; None if unknown
    after: int | None

    @property
    def is_mistake(self) -> bool:
        return self.before is not None and self.after is not None and self.after < self.before

    @property
    def is_sound(self) -> bool:
        return self.before == -1 or self.after == 1 or (self.after is not None and self.after == self.before)


def review(states: Sequence[State], judge: Judge, seconds: float) -> list[Verdict]:
    """Work back from the end, where proofs are short, and give what stays unknown more time in each round."""
    known: list[int | None] = [None] * len(states)
    known[-1] = judge.best(states[-1], FIRST_SHARE)[0]  # also compiles, before the clock starts
    judge.best(states[0], 1e-9)
    deadline, share = time.monotonic() + seconds, FIRST_SHARE
    while None in known and time.monotonic() < deadline:
        unknown_in_a_row = 0
        for index in reversed(range(len(states))):
            move, left = states[index + 1].last_move if index + 1 < len(states) else None, deadline - time.monotonic()
            if move and known[index + 1] == -1:
                judge.learn(states[index], 1, move)
            is_worth_a_try = left > 0 and (share == FIRST_SHARE or unknown_in_a_row < FRONTIER)
            if known[index] is None and (is_worth_a_try or (move and known[index + 1] == -1)):
                known[index] = judge.best(states[index], min(share, max(left, 0)))[0]
            unknown_in_a_row = unknown_in_a_row + 1 if known[index] is None else 0
        share *= SHARE_GROWTH
    return [
        Verdict(state, after.last_move, before, None if value is None else -value)
        for state, after, before, value in zip(states, states[1:], known, known[1:], strict=False)
        if after.last_move
    ]


def better_line(verdict: Verdict, judge: Judge) -> tuple[Move, ...]:
    return judge.line(verdict.state, judge.best(verdict.state, LINE_SECONDS)[1][0], LINE_SECONDS)


def _in_words(verdict: Verdict, judge: Judge) -> str:
    before, after = verdict.before, verdict.after
    if verdict.is_mistake and before is not None and after is not None:
        line = [show_move(move) for move in better_line(verdict, judge)]
        return f"MISTAKE: turns {VALUES[before]} into {VALUES[after]}. Better: {line[0]}. Line: {', '.join(line)}"
    if verdict.is_sound:
        return "already lost" if before == -1 else f"keeps {VALUES[after or 0]}"
    if after is not None:
        return f"unknown before it, and {VALUES[after]} after it"
    return "unknown" if before is None else f"{VALUES[before]} before it, and unknown after it"


def analysis_text(states: Sequence[State], names: Sequence[str], seconds: float = DEFAULT_SECONDS) -> str:
    """A line for each move, or for each run of unknown ones. `names` are those of X and O."""
    judge = Judge(states[0].board)
    verdicts, lines, unknown_from = review(states, judge, seconds), list[str](), 0
    for verdict in verdicts:
        number, words = verdict.state.ply + 1, _in_words(verdict, judge)
        unknown_from = (unknown_from or number) if words == "unknown" else 0
        if 0 < unknown_from < number:
            lines[-1] = f"{unknown_from:>3}-{number}. unknown"
        else:
            who = f"{verdict.state.to_move} ({names[verdict.state.ply % 2]})"
            lines.append(f"{number:>3}. {who} {show_move(verdict.move)}: {words}")
    mistakes, sound = (sum(getattr(v, name) for v in verdicts) for name in ("is_mistake", "is_sound"))
    counts = f"{mistakes} provably gave up game value, {sound} did not, and {len(verdicts) - mistakes - sound} unknown"
    return "\n".join(["Moves are row and column, from 1.", *lines, f"Of {len(verdicts)} moves: {counts}."])
