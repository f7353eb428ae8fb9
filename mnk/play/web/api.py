"""What the page asks of the server.

The server keeps no game. Each request carries the page's link, which holds the board, the position that the game
began from, its moves, the opponent and the person's side. An opponent is only ever looked up among those on offer.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mnk.agents.base import Agent
from mnk.agents.expert import Expert
from mnk.analysis.move_values import MoveValues
from mnk.analysis.review import review
from mnk.play.match import HUMAN, Match
from mnk.play.saving import as_sgf
from mnk.play.typed_moves import read_move
from mnk.play.web.page import game_json, review_json, review_page, values_json
from mnk.play.web.pictures import Json
from mnk.players.base import Limits
from mnk.rules.board import Board, State
from mnk.rules.drawing import name_move, show_line
from mnk.rules.game_files import parse_game
from mnk.support import values
from mnk.support.background import BackgroundThread
from mnk.support.errors import InputError

Link = Mapping[str, str]
VALUES_SECONDS = 0.25  # of work for each request; the page asks again until they are done

_review = functools.lru_cache(maxsize=8)(review)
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


def _states(link: Link) -> list[State]:
    board = Board(link.get("board", ""))
    states = [board.parse(link["position"]) if link.get("position") else board.start()]
    for word in link.get("moves", "").split():
        try:
            states.append(states[-1].play(read_move(states[-1], word)))
        except InputError as error:
            raise InputError(f"move {states[-1].ply + 1} of this link cannot be played: {error}") from None
    return states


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
        states, name = _states(link), link.get("opponent", HUMAN)
        if name != HUMAN and name not in self.opponents:
            raise InputError(f'"{name[:40]}" is not on offer here; start mnk-play --web with that --opponent')
        seed = None if self.seed is None else self.seed + states[-1].ply
        match = Match(states[0].board, self.opponents.get(name), seed, self.limits, thread or self._playing)
        match.begin_from(states, is_every_game=False)
        match.human = values.choice("side", link.get("side", "x"), ("x", "o")).upper()
        return match

    def _described(self, match: Match) -> Json:
        return game_json(match.history) | {
            "link": link_of(match.history, match.opponent, match.human),
            "players": match.names,
            "status": match.status,
            "fault": match.fault and f"{match.fault}\n{match.fault.trace}".strip(),
            "is_opponents_turn": not (match.result or match.is_humans_turn),
        }

    def game(self, link: Link) -> Json:
        return self._described(self._match(link))

    def play(self, link: Link) -> Json:
        """The link also has the `cell` that was chosen. With gravity any cell of the column will do."""
        match = self._match(link)
        board = match.board
        move = board.cells[values.whole("cell", link.get("cell"), 0, board.size - 1)]
        match.play(read_move(match.state, show_line(board, [move])))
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
        return {"cell": match.board.numbers[move], "text": f"Hint: {name_move(match.board, move)} ({reason})"}

    def values(self, link: Link) -> Json:
        state = _states(link)[-1]

        def deepened() -> Json:
            found = _move_values(state)
            found.deepen(VALUES_SECONDS)
            return {"moves": values_json(state.board, found.values), "is_done": found.is_done}

        return self._solving.submit(deepened).result()

    def review(self, link: Link) -> Json:
        return review_json(self._reviewing.submit(lambda: _review(tuple(_states(link)))).result())

    def save(self, link: Link) -> Json:
        return {"name": "game.sgf", "content": as_sgf(self._match(link))}

    def save_review(self, link: Link) -> Json:
        match = self._match(link)
        found = self._reviewing.submit(lambda: _review(tuple(match.history))).result()
        return {"name": "review.html", "content": review_page(found, match.names)}

    def open(self, link: Link) -> Json:
        """The link also has the `text` of a file, a list of moves or a position.

        The person keeps the opponent, and takes the side that the file gives to "you", or else the one to move.
        """
        saved = parse_game(link.get("text", ""), None, Board(link.get("board", "")))
        side = "XO"[saved.names.index("you")] if "you" in saved.names else saved.states[-1].to_move
        return self.game(link_of(saved.states, link.get("opponent", HUMAN), side))
