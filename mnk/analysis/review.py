"""Where was a game lost? A verdict on each move, as far as that can be proved within a budget."""

from collections.abc import Sequence

import numpy as np

from mnk.agents.expert import Expert
from mnk.analysis.judge import Judge
from mnk.analysis.verdicts import VALUES, Verdict, reason, surviving_moves, value_change
from mnk.players.local import chooser_of
from mnk.rules.board import State
from mnk.rules.drawing import counting_note, name_move
from mnk.rules.grid import Move

# Times here are those of a usual machine, which the judge turns into nodes.
DEFAULT_SECONDS = 20.0
FIRST_SECONDS, GROWTH = 0.004, 5  # for a position in the first round, and from each round to the next
FRONTIER = 2  # later rounds try only this many unknown positions in a row before a known one
LINE_SECONDS = 0.05  # for each move of a better line
ESCAPE_SHARE = 0.4  # of a review, for looking for moves that do not lose
ESCAPE_TRIES = 8  # moves that such a search can afford to leave unproved
ESCAPE_NODES = 50_000  # for expert's choice of the first move to try


def prove_values(states: Sequence[State], judge: Judge, nodes: int) -> None:
    """Work back from the end, where proofs are short, and give what stays unknown a larger share in each round."""
    limit, share, is_first_round = judge.spent + nodes, judge.nodes_in(FIRST_SECONDS), True
    while share <= GROWTH * nodes and any(judge.best(state, 0)[0] is None for state in states):
        unknown_in_a_row, later = 0, None
        for state in reversed(states):
            if later and later.last_move and judge.best(later, 0)[0] == -1:
                judge.learn(state, 1, {later.last_move: 1})
            is_worth_a_try = is_first_round or unknown_in_a_row < FRONTIER
            value = judge.best(state, min(share, limit - judge.spent) if is_worth_a_try else 0)[0]
            unknown_in_a_row, later = unknown_in_a_row + 1 if value is None else 0, state
        share, is_first_round = share * GROWTH, False


def review(states: Sequence[State], judge: Judge, nodes: int) -> list[Verdict]:
    prove_values(states, judge, nodes)
    moves = [state.last_move for state in states[1:]]
    return [judge.verdict(state, move, 0) for state, move in zip(states, moves, strict=False) if move]


def escape(state: State, judge: Judge, nodes: int) -> tuple[Move | None, bool]:
    """A move that could not be proved to lose, if one is found, and whether every move was proved to lose."""
    first = chooser_of(Expert("expert", ESCAPE_NODES), state.board)(state, np.random.default_rng(0))
    limit, moves = judge.spent + nodes, surviving_moves(state)
    for move in sorted(moves, key=lambda move: max(abs(move[0] - first[0]), abs(move[1] - first[1]))):
        if limit - judge.spent < nodes // ESCAPE_TRIES:
            return None, False
        if judge.move_value(state, move, nodes // ESCAPE_TRIES) != -1:
            return move, False
    return None, True


def _in_words(verdict: Verdict, judge: Judge, escape_nodes: int) -> str:
    state, before, after = verdict.state, verdict.before, verdict.after
    if verdict.mistake:
        line = [
            name_move(state.board, move, 1)
            for move in judge.line(state, verdict.better[0], judge.nodes_in(LINE_SECONDS))
        ]
        why = reason(verdict, 1)
        return (
            f"MISTAKE: {value_change(verdict)}. Better: {line[0]}. {why[0].upper()}{why[1:]}. Line: {', '.join(line)}"
        )
    if before == -1:
        return "already lost"
    if verdict.is_sound:
        return (
            "the only move that does not lose at once"
            if after is None or (before is None and after < 1)
            else f"keeps {VALUES[after]}"
        )
    if after == -1:
        move, is_lost = escape(state, judge, escape_nodes)
        if move:
            return f"LOSES against best play. Better: {name_move(state.board, move, 1)}, which was not proved to lose."
        return "already lost" if is_lost else "LOSES against best play, and no move that does not was found."
    if after is not None:
        return f"unknown before it, and {VALUES[after]} after it"
    return "unknown" if before is None else f"{VALUES[before]} before it, and unknown after it"


def analysis_text(states: Sequence[State], names: Sequence[str], seconds: float = DEFAULT_SECONDS) -> str:
    """A line for each move, or for each run of unknown ones. `names` are those of X and O."""
    board, judge = states[0].board, Judge(states[0].board)
    verdicts = review(states, judge, judge.nodes_in((1 - ESCAPE_SHARE) * seconds))
    losing = [verdict for verdict in verdicts if verdict.after == -1 and not (verdict.mistake or verdict.is_sound)]
    lines, unknown_from = list[str](), 0
    for verdict, after in zip(verdicts, states[1:], strict=True):
        words = _in_words(verdict, judge, judge.nodes_in(ESCAPE_SHARE * seconds / max(len(losing), 1)))
        unknown_from = (unknown_from or after.ply) if words == "unknown" else 0
        if 0 < unknown_from < after.ply:
            lines[-1] = f"{unknown_from:>3}-{after.ply}. unknown"
        else:
            who = f"{verdict.state.to_move} ({names[verdict.state.ply % 2]})"
            lines.append(f"{after.ply:>3}. {who} {name_move(board, board.cells[after.last_cell], 1)}: {words}")
    counts = {
        "mistaken": sum(bool(verdict.mistake) for verdict in verdicts),
        "losing, in a position of unknown value": len(losing),
        "sound": sum(verdict.is_sound for verdict in verdicts),
    }
    counts["unknown"] = len(verdicts) - sum(counts.values())
    total = "; ".join(f"{count} {name}" for name, count in counts.items() if count) or "none"
    return "\n".join([counting_note(board, 1), *lines, f"Of {len(verdicts)} moves: {total}."])
