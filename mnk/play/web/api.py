"""What the page asks of the server.

The server keeps no game. Each request carries the page's link, which holds the board, the position that the game
began from, its moves, the opponent and the person's side. An opponent is only ever looked up among those on offer.
"""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mnk.agents.base import Agent
from mnk.agents.expert import Expert
from mnk.analysis.move_values import MoveValues
from mnk.analysis.review import DEFAULT_SECONDS, Review
from mnk.analysis.wording import YOU
from mnk.play.match import HUMAN, Match
from mnk.play.saving import as_file
from mnk.play.typed_moves import read_move
from mnk.play.web import page
from mnk.play.web.pictures import Json
from mnk.players.base import Limits
from mnk.rules.board import Board, State, fields_of_link, game_of_link, show_move
from mnk.rules.drawing import name_move, result_of, show_line
from mnk.rules.game_files import parse_game
from mnk.rules.grid import Move
from mnk.support import values
from mnk.support.background import BackgroundThread
from mnk.support.errors import InputError

Link = Mapping[str, str]
STEP_SECONDS = 0.25  # of work for each request; the page asks again until the work is done
MOST_NAME_LETTERS = 60

_review = functools.lru_cache(maxsize=4)(Review)
_move_values = functools.lru_cache(maxsize=256)(MoveValues)


def link_of(states: Sequence[State], opponent: str, side: str) -> dict[str, str]:
    board = states[0].board
    return {
        "board": str(board),
        "position": str(states[0]) if states[0].ply else "",
        "moves": show_line(board, (board.cells[state.last_cell] for state in states[1:])),
        "opponent": opponent,
        "side": side,
    }


@functools.lru_cache(maxsize=4)
def _game(board_name: str, position: str, moves: str) -> tuple[State, ...]:
    board = Board(board_name)
    try:
        return tuple(game_of_link(board, {"position": position, "moves": moves}))
    except InputError as error:
        text = re.sub(r'^position "[^"]*"', "this position", str(error))
        raise InputError(page.with_side_names(text, board)) from None


def _states(link: Link) -> tuple[State, ...]:
    return _game(link.get("board", ""), link.get("position", ""), link.get("moves", ""))


def _chosen_move(state: State, link: Link) -> Move:
    """The link's `cell`. With gravity any cell of the column will do."""
    board = state.board
    cell = values.whole("cell", link.get("cell"), 0, board.size - 1)
    try:
        return read_move(state, show_move(board, board.cells[cell]))
    except InputError as error:
        raise InputError(page.with_side_names(str(error), board)) from None


def _status(match: Match) -> str:
    wording = page.wording_for(match.board, match.names)
    if match.is_humans_turn:
        side = wording.side(match.state.to_move)
        return f"Your move as {side}" if match.has_agent else f"{side} to move"
    return match.status if match.has_agent else result_of(match.state, [wording.player(mark) for mark in "XO"])


@dataclass
class Api:
    """Each public method answers the request of its name."""

    opponents: Mapping[str, Agent]
    seed: int | None
    limits: Limits
    # A thread each, so that no kind of thinking waits for another.
    _playing: BackgroundThread = field(default_factory=BackgroundThread)
    _solving: BackgroundThread = field(default_factory=BackgroundThread)
    _reviewing: BackgroundThread = field(default_factory=BackgroundThread)

    def __post_init__(self) -> None:
        self._solving.submit(Expert("expert").warm_up)  # while the person is still at the first screen

    def _match(self, link: Link, thread: BackgroundThread | None = None) -> Match:
        states, name = _states(link), link.get("opponent") or HUMAN
        if name != HUMAN and name not in self.opponents:
            raise InputError(f'"{name[:40]}" is not on offer here; start mnk-play --web with that --opponent')
        seed = None if self.seed is None else self.seed + states[-1].ply
        match = Match(states[0].board, self.opponents.get(name), seed, self.limits, thread or self._playing)
        match.begin_from(states, is_every_game=False)
        match.human = values.choice("side", link.get("side") or "x", ("x", "o")).upper()
        match.people = link.get("x_name") or HUMAN, link.get("o_name") or HUMAN
        return match

    def _described(self, match: Match) -> Json:
        return page.game_json(match.history, match.names) | {
            "link": link_of(match.history, match.opponent, match.human),
            "status": _status(match),
            "fault": match.fault and f"{match.fault}\n{match.fault.trace}".strip(),
            "own_side": "XO".index(match.human) if match.has_agent else None,
            "is_opponents_turn": not (match.result or match.is_humans_turn),
        }

    def game(self, link: Link) -> Json:
        return self._described(self._match(link))

    def play(self, link: Link) -> Json:
        match = self._match(link)
        match.play(_chosen_move(match.state, link))
        return self._described(match)

    def undo(self, link: Link) -> Json:
        if not (match := self._match(link)).undo():
            raise InputError("there is nothing to undo")
        return self._described(match)

    def reply(self, link: Link) -> Json:
        match = self._match(link)
        if not (match.result or match.is_humans_turn):
            self.opponents[match.opponent].check(match.board)
            match.take_answer(match.ask_opponent())
        return self._described(match)

    def hint(self, link: Link) -> Json:
        match = self._match(link, self._solving)
        move, reason = match.ask_hint().result()
        wording, mark = page.wording_for(match.board, match.names), match.state.to_move
        whose = ", ".join(dict.fromkeys([wording.player(mark), wording.side(mark)]))
        return {
            "cell": match.board.numbers[move],
            "text": f"Hint for {whose}: {name_move(match.board, move)} ({reason})",
        }

    def values(self, link: Link) -> Json:
        state = _states(link)[-1]
        return self._solving.submit(
            lambda: page.values_json(state, _move_values(state).work_for(STEP_SECONDS))
        ).result()

    def review(self, link: Link) -> Json:
        states, names = _states(link), self._match(link).names
        return self._reviewing.submit(lambda: page.review_json(_review(states).work_for(STEP_SECONDS), names)).result()

    def attempt(self, link: Link) -> Json:
        """The link also has a `cell` to try in place of the marked move with the index `at`."""
        states, names = _states(link), self._match(link).names
        index = values.whole("at", link.get("at"), 0, len(states) - 2)
        move = _chosen_move(states[index], link)

        def judged() -> Json:
            review = _review(states)
            is_right, found = review.attempt(index, move)
            text = page.wording_for(states[0].board, names).attempt(review.notes[index], is_right, found)
            return {"is_right": is_right, "text": text, "line": page.line_json(states[index], [move])}

        return self._reviewing.submit(judged).result()

    def save(self, link: Link) -> Json:
        suffix, content = as_file(self._match(link))
        return {"name": f"game{suffix}", "content": content}

    def save_review(self, link: Link) -> Json:
        states, names = _states(link), self._match(link).names
        found = self._reviewing.submit(lambda: page.review_page(_review(states).work_for(DEFAULT_SECONDS), names))
        return {"name": "review.html", "content": found.result()}

    def open(self, link: Link) -> Json:
        """The link also has the `text` of a file, a list of moves, a position or a link. The answer is a new link.

        A game of other people, or one that is over, has no opponent. Otherwise the person keeps theirs, and takes the
        side that the file gives to "you", or else the one to move.
        """
        saved = parse_game(link.get("text", ""), None, Board(link.get("board", "")))
        pasted, end = fields_of_link(link.get("text", "")), saved.states[-1]
        opponent, side = pasted.get("opponent") or link.get("opponent") or HUMAN, pasted.get("side") or end.to_move
        names = dict.fromkeys(("x_name", "o_name"), "")
        if YOU in saved.names:
            side, other = "XO"[saved.names.index(YOU)], saved.names[saved.names[0] == YOU]
            opponent = other if other in self.opponents else opponent
        elif any(saved.names) or (end.is_over and not pasted):
            opponent = HUMAN
            names = {key: name[:MOST_NAME_LETTERS] for key, name in zip(names, saved.names, strict=True)}
        return link_of(saved.states, opponent, side) | names
