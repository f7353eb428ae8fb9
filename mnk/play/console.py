"""The game at the console."""

from mnk.play.match import Match
from mnk.play.prompts import ask, read_move, read_yes
from mnk.rules.board import Move
from mnk.rules.drawing import draw_board, show_move, wants_colour

COMMANDS = ("hint", "undo", "help", "?")
HELP = """\
Type a row and then a column, such as 2 3. The top left cell is 1 1.
  hint  suggest a move
  undo  take back your last move
  help  show this
  quit  leave
The last move is shown as (X), and a winning line as [X]."""


def _show(match: Match) -> None:
    print(f"\n{draw_board(match.state, wants_colour())}\n")


def _humans_turn(match: Match) -> None:
    def read(line: str) -> Move | str:
        return line.lower() if line.lower() in COMMANDS else read_move(match.state, line)

    _show(match)
    while isinstance(answer := ask(f"Your move as {match.human} (row column): ", read), str):
        if answer == "hint":
            print(f"Hint: {show_move(match.hint())}", flush=True)
        elif answer != "undo":
            print(HELP)
        elif match.undo():
            _show(match)
        else:
            print("There is nothing to undo.")
    match.play(answer)


def _opponents_turn(match: Match) -> None:
    answer = match.ask_opponent()
    try:
        answer.exception(timeout=1)
    except TimeoutError:
        print(f"{match.opponent} is thinking...", flush=True)
    match.take_answer(answer)
    if match.fault:
        print(f"{match.opponent} forfeits: {match.fault}\n{match.fault.trace}".rstrip())
    elif match.state.last_move:
        print(f"{match.opponent} plays {show_move(match.state.last_move)}.")


def play_at_console(match: Match, first: str) -> None:
    print(f"Get {match.board.k} in a row. Commands: hint, undo, help, quit.")
    while True:
        match.new_game(first)
        print(f"You are {match.human}. {'You move' if match.is_humans_turn else f'{match.opponent} moves'} first.")
        while not match.result:
            (_humans_turn if match.is_humans_turn else _opponents_turn)(match)
        _show(match)
        print(f"{match.result}.\n{match.score_line}")
        if not ask("Play again? (y/n): ", read_yes):
            return
