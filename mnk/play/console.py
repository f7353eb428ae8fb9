"""The game at the console."""

from concurrent.futures import Future
from typing import TypeVar

from mnk.play import saving
from mnk.play.match import Match
from mnk.play.prompts import ask, read_yes
from mnk.play.typed_moves import read_move
from mnk.rules.drawing import FORBIDDEN, draw_board, name_move, wants_colour
from mnk.rules.grid import Move
from mnk.support import values
from mnk.support.errors import InputError

HELP = """\
Type a cell, such as c2, or its row and column, such as 2 3. The top left cell is a1. If stones fall, type the column.
  hint         suggest a move, and say why
  undo, redo   take back your last move, or make it again
  analyse      show who stood better, and the mistakes so far
  retry N      try again from before move N, on the side that made it
  save [FILE]  write the game, for mnk-play --load FILE
  help         show this
  quit         leave
The last move is shown as (X), and a winning line as [X]."""
COMMANDS = ("hint", "undo", "redo", "analyse", "analyze", "retry", "save", "help", "?")
Value = TypeVar("Value")


def _patiently(answer: Future[Value], words: str) -> Future[Value]:
    try:
        answer.exception(timeout=1)
    except TimeoutError:
        print(words, flush=True)
    return answer


class Console:
    def __init__(self, match: Match) -> None:
        self._match = match

    def _show(self) -> None:
        print(f"\n{draw_board(self._match.state, wants_colour())}\n")

    def _analyse(self) -> None:
        from mnk.analysis.review import review
        from mnk.analysis.review_text import review_text

        match = self._match
        found = _patiently(match.thread.submit(lambda: review(match.history)), "Analysing...").result()
        print(review_text(found, match.names))
        if (index := found.decisive(match.human if match.has_agent else None)) is not None:
            print(f"To try again from before a move, type its number, as in: retry {found.states[index].ply + 1}")

    def _obey(self, line: str) -> bool:
        """Carry out `line` if it is a command."""
        match, (word, _, rest) = self._match, line.partition(" ")
        if (word := word.lower()) in ("undo", "redo"):
            if not (match.undo() if word == "undo" else match.redo()):
                raise InputError(f"there is nothing to {word}")
            self._show()
        elif word == "hint":
            move, reason = _patiently(match.ask_hint(), "Thinking...").result()
            print(f"Hint: {name_move(match.board, move)} ({reason})", flush=True)
        elif word in ("analyse", "analyze"):
            self._analyse()
        elif word == "retry":
            match.retry(values.whole("the number after retry", rest.strip(), 0, match.board.size))
            self._show()
        elif word == "save":
            print(f"Saved to {saving.save(match, rest.strip())}")
        elif word in COMMANDS:
            print(HELP)
        return word in COMMANDS

    def _humans_turn(self) -> None:
        def read(line: str) -> Move | None:
            return None if self._obey(line) else read_move(match.state, line)

        match, form = self._match, "column" if self._match.board.variant.has_gravity else "cell, or row column"
        self._show()
        while match.is_humans_turn:
            if move := ask(f"Your move as {match.state.to_move} ({form}): ", read):
                return match.play(move)

    def _opponents_turn(self) -> None:
        match = self._match
        match.take_answer(_patiently(match.ask_opponent(), f"{match.opponent} is thinking..."))
        if match.fault:
            print(f"{match.opponent} forfeits: {match.fault}\n{match.fault.trace}".rstrip())
        elif match.state.last_move:
            print(f"{match.opponent} plays {name_move(match.board, match.state.last_move)}.")

    def _wants_another(self) -> bool | None:
        """Whether the person wants another game; None if this one was taken up again with undo or retry."""
        while self._match.result:
            answer = ask("Play again? (y/n): ", lambda line: None if self._obey(line) else read_yes(line))
            if answer is not None:
                return answer
        return None

    def _game(self) -> bool:
        match, again = self._match, None
        if match.has_agent:
            print(f"You are {match.human}. {'You move' if match.is_humans_turn else f'{match.opponent} moves'} first.")
        while again is None:
            while not match.result:
                (self._humans_turn if match.is_humans_turn else self._opponents_turn)()
            self._show()
            print(f"{match.result}.\n{match.score_line}")
            again = self._wants_another()
        return again

    def run(self, first: str, human: str | None) -> None:
        """`human` is the person's mark in the first game, if that is settled."""
        match, board = self._match, self._match.board
        rule = "" if board.is_free else f" Rule: {board.variant.summary}."
        rule += f" Forbidden cells are shown as {FORBIDDEN}." if board.variant.has_forbidden_cells else ""
        print(f"Get {board.k} in a row.{rule} Commands: hint, undo, redo, analyse, save, help, quit.")
        if match.has_agent:
            summary = f", which {match.opponent_summary}" if match.opponent_summary else ""
            print(f"Your opponent is {match.opponent_word}{summary}.")
        match.take_sides(first)
        match.human = human or match.human
        while self._game():
            match.new_game()
            match.take_sides(first)
