"""Where was a game lost? A note on each move, and who stood better, as far as a budget can tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from mnk.agents.faults import Fault
from mnk.analysis.estimates import Estimate, estimate, likely_line
from mnk.analysis.judge import Judge
from mnk.analysis.verdicts import VALUES, Mistake, Verdict, reason, surviving_moves, value_change
from mnk.rules.board import State
from mnk.rules.drawing import name_move
from mnk.rules.grid import Move

# Times here are those of a usual machine, which the judge turns into nodes.
DEFAULT_SECONDS = 15.0
FIRST_SECONDS, GROWTH = 0.004, 5  # for a position in the first round, and from each round to the next
FRONTIER = 2  # later rounds try only this many unknown positions in a row before a known one
LINE_SECONDS = 0.05  # for each move of a better line
ESCAPE_SHARE = 0.4  # of a review, for looking for moves that do not lose
ESCAPE_TRIES = 8  # moves that such a search can afford to leave unproved
GUESS_NODES, GUESSED_MOVES = 50_000, 6  # for each of expert's guesses, and in a line of them
DOUBTFUL_LOSS = 0.25  # of the score that expert expects


class Kind(StrEnum):
    MISTAKE = "mistake"  # proved to give up value
    LOSING = "losing"  # proved to lose, in a position of unknown value
    DOUBTFUL = "doubtful"  # by expert's guess
    SOUND = "sound"
    UNKNOWN = "unknown"


class Note(NamedTuple):
    kind: Kind
    text: str
    line: tuple[Move, ...] = ()  # a better one, from the position before the move


class Outlook(NamedTuple):
    score: float  # X's, with a draw as a half
    is_proved: bool


@dataclass(frozen=True)
class Review:
    states: Sequence[State]
    outlooks: list[Outlook]  # for each of the states
    notes: list[Note]  # for each move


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


def judge_moves(states: Sequence[State], judge: Judge, nodes: int) -> list[Verdict]:
    prove_values(states, judge, nodes)
    moves = [state.last_move for state in states[1:]]
    return [judge.verdict(state, move, 0) for state, move in zip(states, moves, strict=False) if move]


def escape(state: State, judge: Judge, nodes: int) -> tuple[Move | None, bool]:
    """A move that could not be proved to lose, if one is found, and whether every move was proved to lose."""
    first = estimate(state, GUESS_NODES).move
    limit, moves = judge.spent + nodes, surviving_moves(state)
    for move in sorted(moves, key=lambda move: max(abs(move[0] - first[0]), abs(move[1] - first[1]))):
        if limit - judge.spent < nodes // ESCAPE_TRIES:
            return None, False
        if judge.move_value(state, move, nodes // ESCAPE_TRIES) != -1:
            return move, False
    return None, True


def _why(verdict: Verdict, judge: Judge, nodes: int) -> str:
    state, move = verdict.state, verdict.answer
    if verdict.mistake != Mistake.DEEP or isinstance(move, Fault):
        return reason(verdict, 1)
    if verdict.after != -1:
        return f"{state.to_move} could have forced a win"
    replies = judge.best(state.play(move), nodes)[1]
    start = f", starting with {name_move(judge.board, replies[0])}" if replies else ""
    return f"{state.waiting} can now force a win{start}"


def _on_mistake(verdict: Verdict, judge: Judge) -> Note:
    nodes = judge.nodes_in(LINE_SECONDS)
    line, why = judge.line(verdict.state, verdict.better[0], nodes), _why(verdict, judge, nodes)
    text = f"MISTAKE: {value_change(verdict)}. Better: {name_move(judge.board, line[0])}. {why[0].upper()}{why[1:]}."
    return Note(Kind.MISTAKE, text, line)


def _on_losing_move(state: State, judge: Judge, nodes: int) -> Note:
    move, is_lost = escape(state, judge, nodes)
    if move:
        text = f"LOSES against best play. Better: {name_move(state.board, move)}, which was not proved to lose."
        return Note(Kind.LOSING, text, likely_line(state, move, GUESSED_MOVES, GUESS_NODES))
    if is_lost:
        judge.learn(state, -1, {})
        return Note(Kind.SOUND, "already lost")
    return Note(Kind.LOSING, "LOSES against best play, and no move that does not was found.")


def _proved_note(verdict: Verdict, judge: Judge, escape_nodes: int) -> Note:
    before, after = verdict.before, verdict.after
    if verdict.mistake:
        return _on_mistake(verdict, judge)
    if before == -1:
        return Note(Kind.SOUND, "already lost")
    if verdict.is_sound:
        if after is None or (before is None and after < 1):
            return Note(Kind.SOUND, "the only move that does not lose at once")
        return Note(Kind.SOUND, f"keeps {VALUES[after]}")
    if after == -1:
        return _on_losing_move(verdict.state, judge, escape_nodes)
    if after is not None:
        return Note(Kind.UNKNOWN, f"unknown before it, and {VALUES[after]} after it")
    return Note(Kind.UNKNOWN, "unknown" if before is None else f"{VALUES[before]} before it, and unknown after it")


def _doubt(verdict: Verdict, before: Estimate, after: Estimate) -> Note | None:
    if verdict.answer == before.move or before.score - (1 - after.score) < DOUBTFUL_LOSS:
        return None
    text = (
        f"DOUBTFUL: by expert's guess, the chances fall from {before.score:.0%} to {1 - after.score:.0%}. "
        f"It prefers {name_move(verdict.state.board, before.move)}."
    )
    return Note(Kind.DOUBTFUL, text, likely_line(verdict.state, before.move, GUESSED_MOVES, GUESS_NODES))


def review(states: Sequence[State], seconds: float = DEFAULT_SECONDS) -> Review:
    judge = Judge(states[0].board)
    verdicts = judge_moves(states, judge, judge.nodes_in((1 - ESCAPE_SHARE) * seconds))
    losing = [verdict for verdict in verdicts if verdict.after == -1 and not (verdict.mistake or verdict.is_sound)]
    escape_nodes = judge.nodes_in(ESCAPE_SHARE * seconds / max(len(losing), 1))
    notes = [_proved_note(verdict, judge, escape_nodes) for verdict in verdicts]

    outlooks, guesses = list[Outlook](), dict[int, Estimate]()
    for index, state in enumerate(states):
        value = judge.best(state, 0)[0]
        if value is None:
            guesses[index] = estimate(state, GUESS_NODES)
        score = guesses[index].score if value is None else (value + 1) / 2
        outlooks.append(Outlook(score if state.to_move == "X" else 1 - score, value is not None))
    for index, verdict in enumerate(verdicts):
        if notes[index].kind == Kind.UNKNOWN and index in guesses and index + 1 in guesses:
            notes[index] = _doubt(verdict, guesses[index], guesses[index + 1]) or notes[index]
    return Review(states, outlooks, notes)
