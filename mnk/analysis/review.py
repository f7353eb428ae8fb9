"""Where was a game lost? A note on each move, and who stood better, as far as a budget can tell."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from mnk.analysis.judge import Judge
from mnk.analysis.verdicts import Mistake, Verdict, kind_of, loses_at_once, surviving_moves
from mnk.rules.board import State
from mnk.rules.grid import Move
from mnk.solver.solution import Solution
from mnk.support.background import Stepwise

# Times here are those of a usual machine, which the judge turns into nodes.
DEFAULT_SECONDS = 15.0
LINE_SECONDS = 0.05  # for each move of a better line
ESCAPE_SHARE = 0.4  # of a review, for looking for moves that do not lose
ESCAPE_TRIES = 8  # moves that such a search can afford to leave unproved
ATTEMPT_SECONDS = 2.0
GUESS_NODES, GUESSED_MOVES = 50_000, 6  # for each of expert's guesses, and in a line of them
FULL_LENGTH = 100  # in a longer game, each move gets less of the work
DOUBTFUL_LOSS = 0.25  # of the score that expert expects


class Kind(StrEnum):
    MISTAKE = "mistake"  # proved to give up value
    LOSING = "losing"  # proved to lose, where expert guesses that another move holds
    BLUNDER = "blunder"  # it passes over a win or loses at once, though the value stays
    DOUBTFUL = "doubtful"  # by expert's guess
    SOUND = "sound"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Note:
    kind: Kind
    verdict: Verdict
    line: tuple[Move, ...] = ()  # a better one, from the position before the move; only marked moves have one
    reply: Move | None = None  # with which the other side's win begins
    chances: tuple[float, float] = (0.5, 0.5)  # of a doubtful move's side, before it and after it


def _plain_blunder(verdict: Verdict) -> Verdict | None:
    state, move = verdict.state, verdict.answer
    assert isinstance(move, tuple)
    wins = state.winning_moves(state.to_move)
    if move in wins or not (wins or loses_at_once(state, move)) or not (better := surviving_moves(state)):
        return None
    return replace(verdict, better=better, mistake=kind_of(state, move, verdict.before))


class Review(Stepwise):
    """The review of a game. Its notes can be read at any time, and get better until it is done."""

    def __init__(self, states: Sequence[State], seconds: float = DEFAULT_SECONDS) -> None:
        super().__init__()
        self.states, self._seconds, self._judge = states, seconds, Judge(states[0].board)
        self._share = min(FULL_LENGTH / len(states), 1)
        self._guess_nodes = math.ceil(GUESS_NODES * self._share)
        self.notes = [self._first_note(index) for index in range(len(states) - 1)]

    @property
    def outlooks(self) -> list[Solution]:
        return list(map(self._judge.analyser.known, self.states))

    def decisive(self, side: str | None) -> int | None:
        """The index of the note to learn from first: the move by which `side` last went wrong for good."""
        marked = {index: note for index, note in enumerate(self.notes) if note.line}
        marked = {index: note for index, note in marked.items() if side in (None, note.verdict.state.to_move)}

        def weight(index: int) -> tuple[bool, int, int]:
            note = marked[index]
            loses = note.kind in (Kind.MISTAKE, Kind.LOSING) and note.verdict.after == -1
            return (True, 0, index) if loses else (False, -list(Kind).index(note.kind), index)

        return max(marked, key=weight, default=None)

    def _first_note(self, index: int) -> Note:
        """A move's note from what the judge knows now."""
        move = self.states[index + 1].last_move
        assert move
        verdict = self._judge.verdict(self.states[index], move, 0)
        if verdict.mistake:
            return Note(Kind.MISTAKE, verdict, verdict.better[:1])
        if blunder := _plain_blunder(verdict):
            return Note(Kind.BLUNDER, blunder, blunder.better[:1])
        return Note(Kind.SOUND if verdict.is_sound else Kind.UNKNOWN, verdict)

    def steps(self) -> Iterator[object]:
        judge, indices = self._judge, range(len(self.notes))[::-1]
        yield from judge.prove_game(self.states, judge.nodes_in((1 - ESCAPE_SHARE) * self._seconds))
        self.notes = [self._first_note(index) for index in indices[::-1]]
        losing = sum(note.kind == Kind.UNKNOWN and note.verdict.after == -1 for note in self.notes)
        for index in indices:
            if (note := self.notes[index]).kind == Kind.MISTAKE:
                self.notes[index] = self._with_line(note)
            elif note.kind == Kind.UNKNOWN and note.verdict.after == -1:
                self.notes[index] = self._with_escape(note, judge.nodes_in(ESCAPE_SHARE * self._seconds / losing))
            yield index
        for state in reversed(self.states):
            if judge.value(state, 0) is None:
                yield judge.analyser.guess(state, self._guess_nodes)
        outlooks = self.outlooks
        for index in indices:
            if self.notes[index].kind == Kind.UNKNOWN:
                self.notes[index] = self._with_doubt(self.notes[index], *outlooks[index : index + 2])
                yield index

    def _with_line(self, note: Note) -> Note:
        judge, verdict = self._judge, note.verdict
        assert isinstance(verdict.answer, tuple)
        nodes = judge.nodes_in(LINE_SECONDS * self._share)
        replies = judge.best_moves(verdict.state.play(verdict.answer)) if verdict.after == -1 else ()
        if verdict.mistake == Mistake.MISSED_WIN or verdict.before is None:
            return note
        return replace(note, line=judge.line(verdict.state, note.line[0], nodes), reply=replies[0] if replies else None)

    def _with_escape(self, note: Note, nodes: int) -> Note:
        """The move loses, but the position may have been lost before it. Only expert's own choice is called better."""
        judge, state = self._judge, note.verdict.state
        limit, choice = judge.analyser.nodes + nodes, judge.analyser.guess(state, self._guess_nodes)
        first = choice.move or state.legal_moves[0]
        for move in sorted(surviving_moves(state), key=lambda move: math.dist(move, first)):
            if limit - judge.analyser.nodes < nodes // ESCAPE_TRIES:
                return note
            if judge.move_value(state, move, nodes // ESCAPE_TRIES) != -1:
                return replace(note, kind=Kind.LOSING, line=self._guessed_line(state, move)) if move == first else note
        judge.learn(state, -1, {})
        return Note(Kind.SOUND, replace(note.verdict, before=-1))

    def _with_doubt(self, note: Note, before: Solution, after: Solution) -> Note:
        chances = before.score, after.score_for(before.side)
        is_guessed = before.value is None and after.value is None
        if not (is_guessed and before.move) or before.move == note.verdict.answer:
            return note
        if chances[0] - chances[1] < DOUBTFUL_LOSS:
            return note
        return Note(Kind.DOUBTFUL, note.verdict, self._guessed_line(note.verdict.state, before.move), chances=chances)

    def _guessed_line(self, state: State, first: Move) -> tuple[Move, ...]:
        """An analyser of its own makes them, so that the guesses along the game stay as they are."""
        return Judge(state.board).analyser.likely_line(state, first, GUESSED_MOVES, self._guess_nodes)

    def attempt(self, index: int, move: Move) -> tuple[bool, Solution]:
        """Whether `move` mends a marked one, and what it leads to for its side."""
        judge, note = self._judge, self.notes[index]
        state, after = note.verdict.state, note.verdict.state.play(move)
        if (value := judge.move_value(state, move, judge.nodes_in(ATTEMPT_SECONDS))) is None:
            found = Judge(state.board).analyser.guess(after, self._guess_nodes).reached_by(move)
        else:
            found = Solution(state.to_move, value, move)
        if move in note.line[:1] or move in note.verdict.better:
            return True, found
        if note.kind == Kind.BLUNDER or move == note.verdict.answer:
            return False, found
        if note.verdict.before is not None:
            return value == note.verdict.before, found
        return value != -1 and found.score > judge.analyser.known(state).score - DOUBTFUL_LOSS / 2, found


def review(states: Sequence[State], seconds: float = DEFAULT_SECONDS) -> Review:
    return Review(states, seconds).work_for(math.inf)
