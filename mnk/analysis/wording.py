"""Verdicts, notes and values in words that a beginner can act on, with the names that the reader sees."""

from dataclasses import dataclass

from mnk.agents.faults import Fault
from mnk.analysis.review import Kind, Note
from mnk.analysis.verdicts import Mistake, Verdict, forks
from mnk.rules.board import State
from mnk.rules.drawing import name_move
from mnk.rules.grid import Move
from mnk.solver.solution import Solution

VALUES = {1: "a win", 0: "a draw", -1: "a loss"}
YOU = "you"


def value_change(verdict: Verdict) -> str:
    """What a mistake that is a legal move does."""
    if verdict.before is not None and verdict.after is not None and verdict.before != verdict.after:
        return f"turns {VALUES[verdict.before]} into {VALUES[verdict.after]}"
    return "passes over a win" if verdict.mistake == Mistake.MISSED_WIN else "loses at once"


def value_in_words(value: Solution) -> str:
    """A move's value. The number counts the winner's moves."""
    if value.value is None:
        return f"a guess: {value.score:.0%}"
    if not value.value:
        return "draw"
    if value.within == 1:
        return "wins at once"
    verb = "wins" if value.value > 0 else "loses"
    return f"{verb} {'in' if value.is_exact else 'within'} {value.winners_moves}" if value.within else verb


def _sound_move(verdict: Verdict) -> str:
    before, after = verdict.before, verdict.after
    if before == -1:
        return "already lost"
    if after is None or (before is None and after < 1):
        return "the only move that does not lose at once"
    return f"keeps {VALUES[after]}"


def _unjudged_move(verdict: Verdict) -> str:
    before, after = verdict.before, verdict.after
    if after == -1:
        return "loses against best play, but the game may have been lost before it"
    if after is not None:
        return f"unknown before it, and {VALUES[after]} after it"
    return "unknown" if before is None else f"{VALUES[before]} before it, and unknown after it"


@dataclass(frozen=True)
class Wording:
    players: tuple[str, str] | None = None  # of X and O. Without them, the reader is the one who moved.
    sides: tuple[str, str] = ("X", "O")
    first: int = 1  # the number of the first row and column

    def side(self, mark: str) -> str:
        return self.sides["XO".index(mark)]

    def player(self, mark: str) -> str:
        """Two with one name are told apart by their sides."""
        if not self.players:
            return YOU
        return self.players["XO".index(mark)] if self.players[0] != self.players[1] else self.side(mark)

    def _move(self, state: State, moves: tuple[Move, ...]) -> str:
        return name_move(state.board, moves[0], self.first)

    def reason(self, verdict: Verdict) -> str:
        """Why it is a mistake."""
        state, answer = verdict.state, verdict.answer
        if isinstance(answer, Fault):
            return answer.cause
        mover, other = self.player(state.to_move), self.side(state.waiting)
        place, after = "in" if state.board.variant.has_gravity else "at", state.play(answer)
        match verdict.mistake:
            case Mistake.MISSED_WIN:
                return f"{mover} could have won {place} {self._move(state, state.winning_moves(state.to_move))}"
            case Mistake.MISSED_BLOCK:
                return f"{mover} did not block {self._move(state, state.winning_moves(state.waiting))}"
            case Mistake.GAVE_WIN:
                return f"this lets {other} win {place} {self._move(state, after.winning_moves(state.waiting))}"
            case Mistake.ALLOWED_FORK:
                return f"this lets {other} make two threats, by playing {self._move(state, forks(after))}"
            case Mistake.MISSED_FORK:
                return f"{mover} could have made two threats, by playing {self._move(state, forks(state))}"
        if verdict.after == -1:
            return f"{other} can now force a win"
        return f"{self.side(state.to_move)} could have forced a win"

    def note(self, note: Note) -> str:
        """What the move does. For a marked move it is a sentence without its subject."""
        verdict = note.verdict
        match note.kind:
            case Kind.MISTAKE:
                return f"{value_change(verdict)}."
            case Kind.BLUNDER if verdict.mistake == Mistake.MISSED_WIN:
                return "passes over a win at once."
            case Kind.BLUNDER:
                return f"lets {self.side(verdict.state.waiting)} win at once, in a game that was already lost."
            case Kind.LOSING:
                return "loses against best play."
            case Kind.DOUBTFUL:
                return f"lowers the chances from {note.chances[0]:.0%} to {note.chances[1]:.0%}, by expert's guess."
        return _sound_move(verdict) if note.kind == Kind.SOUND else _unjudged_move(verdict)

    def better(self, note: Note) -> str:
        if not note.line:
            return ""
        move = self._move(note.verdict.state, note.line)
        if note.kind in (Kind.LOSING, Kind.DOUBTFUL):
            return f"By expert's guess, {move} is better; that is not proved."
        if note.verdict.mistake != Mistake.MISSED_WIN and note.verdict.before in (None, -1):
            return f"It takes {move} to hold out longer."
        return f"Better: {move}."

    def why(self, note: Note) -> str:
        if not note.verdict.mistake:
            return ""
        text = self.reason(note.verdict)
        if note.verdict.mistake == Mistake.DEEP and note.reply:
            text += f", starting with {self._move(note.verdict.state, (note.reply,))}"
        starts_with_a_name = self.players and text.startswith(self.players) and not text.startswith(f"{YOU} ")
        return f"{text}." if starts_with_a_name else f"{text[0].upper()}{text[1:]}."

    def attempt(self, note: Note, is_right: bool, found: Solution) -> str:
        """What to say to someone who tries another move in place of a marked one."""
        assert found.move
        move = self._move(note.verdict.state, (found.move,))
        if note.verdict.state.play(found.move).winner:
            result = "wins at once"
        elif is_right and found.value == -1:
            result = "holds out longer"
        elif found.value is None:
            result = f"is not proved either way, and expert guesses a score of {found.score:.0%}"
        else:
            result = f"leads to {VALUES[found.value]} with best play"
        return f"Yes: {move} {result}." if is_right else f"Not yet: {move} {result}. Try another move."
